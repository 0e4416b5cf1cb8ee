// The worker that runs the user's code, which may never end.

import { isInteger, type Race, type RacerCalls, type Workload } from "./messages.js";
import type { Parameter, ScalarType } from "./motzkin.js";
import { serve } from "./thread.js";

/** The workload grows until a call of the original takes this many milliseconds. */
const LONG_ENOUGH = 80;
const N_ROUNDS = 5;
/** Browsers blur their clocks, so shorter calls are timed in batches. */
const SHORTEST_BATCH = 5;

const ARRAYS = {
  bool: Uint8Array,
  i8: Int8Array,
  u8: Uint8Array,
  i16: Int16Array,
  u16: Uint16Array,
  i32: Int32Array,
  u32: Uint32Array,
  i64: BigInt64Array,
  u64: BigUint64Array,
  f32: Float32Array,
  f64: Float64Array,
  pointer: BigUint64Array,
};

type Exports = {
  memory: WebAssembly.Memory;
  __allocate(bytes: number): number;
} & Record<string, (...args: (number | bigint)[]) => unknown>;

/** One version of the function, with arguments of its own. */
class Contender {
  readonly #exports: Exports;
  readonly #args: (number | bigint)[];
  result: unknown;

  constructor(
    module: WebAssembly.Module,
    readonly race: Race,
    readonly workload: Workload,
  ) {
    const math = Math as unknown as WebAssembly.ModuleImports;
    const missing = WebAssembly.Module.imports(module).find(({ name }) => !(name in math));
    if (missing) throw new Error(`it calls \`${missing.name}\`, which JavaScript's \`Math\` lacks`);
    this.#exports = new WebAssembly.Instance(module, { math }).exports as Exports;
    this.#args = race.signature.parameters.map(({ type }, position) => {
      if (type !== "pointer") return scalar(type, workload.size);
      const address = this.#exports.__allocate(workload.bytes[position] ?? 0) >>> 0;
      if (address === 0) throw new Error("there is not enough memory for the arrays");
      return address;
    });
  }

  /** The milliseconds that a call takes on fresh data, on average over `count` calls in a row. */
  time(count = 1): number {
    this.arrays().forEach(fill);
    const start = performance.now();
    try {
      for (let call = 0; call < count; call++) {
        this.result = this.#exports[this.race.signature.name]?.(...this.#args);
      }
    } catch (error) {
      const trap = (error as Error).message;
      throw new Error(`it stopped on the invented arguments, which may not suit it: ${trap}`);
    }
    return (performance.now() - start) / count;
  }

  /** The integer arguments, each as `n = 100`. */
  integers(): string[] {
    return this.race.signature.parameters.flatMap(({ name, type }, position) =>
      isInteger(type) ? [`${name} = ${this.#args[position]}`] : [],
    );
  }

  /** Like `time`, with as many calls as the clock needs. */
  steadyTime(): number {
    for (let count = 1; ; count *= 4) {
      const time = this.time(count);
      if (time * count >= SHORTEST_BATCH) return time;
    }
  }

  arrays() {
    const view = ({ type, element }: Parameter, position: number) => {
      const Type = ARRAYS[element ?? "u8"];
      const length = Math.floor((this.workload.bytes[position] ?? 0) / Type.BYTES_PER_ELEMENT);
      const address = type === "pointer" ? Number(this.#args[position]) : 0;
      return new Type(this.#exports.memory.buffer, address, length);
    };
    return this.race.signature.parameters.map(view);
  }
}

/** An integer is `size`, or the greatest of its type if that is less. */
function scalar(type: ScalarType, size: number): number | bigint {
  if (type === "f32" || type === "f64") return 0.25;
  if (type === "bool") return 1;
  if (type === "i64" || type === "u64") return BigInt(size);
  const bits = 8 * ARRAYS[type].BYTES_PER_ELEMENT - Number(type.startsWith("i"));
  return Math.min(size, 2 ** bits - 1);
}

/** Reals between 0 and 1, or integers that are small enough to be subscripts. */
function fill(array: ReturnType<Contender["arrays"]>[number], seed: number): void {
  const isReal = array instanceof Float32Array || array instanceof Float64Array;
  const isWide = array instanceof BigInt64Array || array instanceof BigUint64Array;
  for (let at = 0, state = seed + 1; at < array.length; at++) {
    // The linear congruential generator of Numerical Recipes.
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    array[at] = isWide ? BigInt(state >>> 29) : isReal ? state / 2 ** 32 : state >>> 29;
  }
}

/** Where the versions' results differ. Any NaN equals any other, as in C. */
function difference(original: Contender, optimized: Contender): string | undefined {
  const theirs = optimized.arrays();
  for (const [position, array] of original.arrays().entries()) {
    const other = theirs[position];
    const at = array.findIndex((value: unknown, at: number) => !Object.is(value, other?.[at]));
    if (at >= 0) return `${original.race.signature.parameters[position]?.name}[${at}]`;
  }
  return Object.is(original.result, optimized.result) ? undefined : "the returned value";
}

/** Engines compile hot code in the background, and switch to it between calls. */
function pause(): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, 10));
}

serve<RacerCalls>({
  async race(race) {
    const slow = await WebAssembly.compile(race.original);
    const fast = await WebAssembly.compile(race.optimized);
    let original: Contender | undefined;
    for (const workload of race.workloads) {
      original = new Contender(slow, race, workload);
      // A single slow call may have been held up, or have run before the engine's best code.
      if (original.time() >= LONG_ENOUGH && original.time() >= LONG_ENOUGH) break;
      await pause();
    }
    if (!original) throw new Error("there is no workload");
    const optimized = new Contender(fast, race, original.workload);
    original.time();
    optimized.time();
    const differs = difference(original, optimized);

    const best = { original: Infinity, optimized: Infinity };
    for (let round = 0; round < N_ROUNDS; round++) {
      await pause();
      best.original = Math.min(best.original, original.steadyTime());
      best.optimized = Math.min(best.optimized, optimized.steadyTime());
    }
    return { integers: original.integers(), ...best, difference: differs };
  },
});
