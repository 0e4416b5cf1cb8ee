// Calls to a worker, from both ends.

import { type Problem, type Reply, SOURCE_FILE } from "./messages.js";
import type { MotzkinError } from "./motzkin.js";

type Calls<T> = { [Name in keyof T]: (...args: never[]) => unknown };

/** In a worker: answers the page's calls. */
export function serve<T extends Calls<T>>(calls: T): void {
  self.onmessage = async ({ data }: MessageEvent<{ name: keyof T; args: never[] }>) => {
    try {
      postMessage({ answer: await calls[data.name](...data.args) });
    } catch (error) {
      postMessage({ problem: problemOf(error as Error) });
    }
  };
  // Messages that arrive while a module loads are lost, so the page waits for this one.
  postMessage({ answer: "ready" });
}

/** A fault in a built-in header has no place in the source, so its reason names the header. */
function problemOf(error: Error & Partial<Pick<MotzkinError, keyof Problem | "file">>): Problem {
  const { message, reason = message, file = SOURCE_FILE, line, column } = error;
  return file === SOURCE_FILE ? { reason, line, column } : { reason: `in \`${file}\`: ${reason}` };
}

/** In the page: a worker that takes one call at a time, and is started when it is needed. */
export class Thread<T extends Calls<T>> {
  #worker: Worker | undefined;
  #settle: ((reply: Reply<never>) => void) | undefined;

  constructor(readonly script: string) {}

  async call<Name extends keyof T>(
    name: Name,
    ...args: Parameters<T[Name]>
  ): Promise<Reply<Awaited<ReturnType<T[Name]>>>> {
    if (!this.#worker) {
      const started = await this.#start();
      if ("problem" in started) return started;
    }
    this.#worker?.postMessage({ name, args });
    return this.#nextReply();
  }

  /** Ends the worker. A call that is under way fails for `reason`. */
  stop(reason: string): void {
    this.#worker?.terminate();
    this.#worker = undefined;
    this.#settle?.({ problem: { reason } });
  }

  #start(): Promise<Reply<never>> {
    this.#worker = new Worker(this.script, { type: "module" });
    this.#worker.onmessage = ({ data }) => this.#settle?.(data);
    this.#worker.onerror = ({ message }) => this.stop(message ?? `cannot load ${this.script}`);
    return this.#nextReply();
  }

  #nextReply(): Promise<Reply<never>> {
    return new Promise((resolve) => {
      this.#settle = resolve;
    });
  }
}
