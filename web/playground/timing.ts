// The Run button, and its result.

import { byId, element, fill, sentence } from "./dom.js";
import type { AnalystCalls, RaceResult, RacerCalls, Reply } from "./messages.js";
import type { OptimizeOptions } from "./motzkin.js";
import { Thread } from "./thread.js";

const PATIENCE_SECONDS = 30;

export class Timing {
  readonly #compiler = new Thread<AnalystCalls>("analyst.js");
  readonly #racer = new Thread<RacerCalls>("racer.js");
  #isRunning = false;

  /** Times both versions of a function. While that is under way, it stops it instead. */
  async toggle(source: string, options: OptimizeOptions, name: string | undefined): Promise<void> {
    if (this.#isRunning) return this.#stop("stopped");
    if (!name) return this.#say("there is no loop to run");
    const size = byId<HTMLInputElement>("size");
    if (!size.reportValidity()) return;

    this.#isRunning = true;
    fill(byId("run"), "Stop");
    fill(byId("timing"), element("p", {}, "Timing ", element("code", {}, name), "…"));
    const tooLong = `it did not finish in ${PATIENCE_SECONDS} seconds`;
    const timer = setTimeout(() => this.#stop(tooLong), 1000 * PATIENCE_SECONDS);
    const reply = await this.#race(source, options, name, size.valueAsNumber || undefined);
    clearTimeout(timer);
    // Its memory goes with it.
    this.#racer.stop("done");
    this.#isRunning = false;
    fill(byId("run"), "Run");
    if ("answer" in reply) this.#show(name, reply.answer, !!options.reassociate);
    else
      this.#say((reply.problem.line ? `line ${reply.problem.line}: ` : "") + reply.problem.reason);
  }

  /** Forgets the last result, which is of another source. */
  reset(): void {
    if (this.#isRunning) this.#stop("stopped, since the source has changed");
    else fill(byId("timing"));
  }

  async #race(...args: Parameters<AnalystCalls["prepare"]>): Promise<Reply<RaceResult>> {
    const race = await this.#compiler.call("prepare", ...args);
    return "answer" in race ? this.#racer.call("race", race.answer) : race;
  }

  #stop(reason: string): void {
    this.#compiler.stop(reason);
    this.#racer.stop(reason);
  }

  #say(message: string): void {
    fill(byId("timing"), element("p", {}, ...sentence(message)));
  }

  #show(name: string, result: RaceResult, mayRound: boolean): void {
    const { integers, original, optimized, difference } = result;
    const bar = (label: string, time: number) => {
      const shape = element("div", { className: `fill ${label.toLowerCase()}` });
      shape.style.width = `${(100 * time) / Math.max(original, optimized)}%`;
      const figure = element("span", { className: "time" }, `${Number(time.toPrecision(3))} ms`);
      return [element("span", {}, label), shape, figure];
    };
    const excuse = mayRound ? ", as regrouped sums may" : "";
    const agreement = difference
      ? `Results differ at ${difference}${excuse}`
      : "Same bits in every result";
    const ratio = `${(original / optimized).toFixed(1)}×`;
    fill(
      byId("timing"),
      element("strong", { className: "ratio" }, ratio),
      element(
        "div",
        { className: "bars" },
        ...bar("Original", original),
        ...bar("Optimised", optimized),
      ),
      element(
        "p",
        {},
        element("span", { className: difference ? "differ" : "agree" }, `${agreement}. `),
        element("code", {}, name),
        ` as WebAssembly${integers.length ? `, with ${integers.join(", ")}` : ""}.`,
      ),
    );
  }
}
