// The WebAssembly instance, and the one door through which it is called.

import * as wasm from "#bindings";
import { MotzkinError, takeFailure } from "./error.js";

/** The module's file, beside this one. The build sets it. */
declare const MODULE_URL: URL;

/** WebAssembly memory never shrinks, so an instance that fails with more than this is replaced. */
const MAX_IDLE_BYTES = 256 << 20;

async function load(url: URL): Promise<WebAssembly.Module> {
  if (url.protocol === "file:") {
    // Not an `import`, which bundlers for browsers would try to resolve.
    return new WebAssembly.Module(process.getBuiltinModule("node:fs").readFileSync(url));
  }
  const response = await fetch(url);
  if (!response.ok) throw new Error(`cannot load ${url}: status ${response.status}`);
  return WebAssembly.compile(await response.arrayBuffer());
}

await wasm.default({ module_or_path: load(MODULE_URL) });

const N_SLOTS = wasm.n_slots();
/** More than the values that one call can put in the table to restore its operands. */
const MAX_OPERANDS = 64;
/** The instance is replaced long before its 32-bit count of slots could wrap round. */
const MAX_SLOT = 2 ** 30;

let memory = wasm.instance_memory() as WebAssembly.Memory;
let heap = new Uint8Array(0);
/** Whether the instance is to be replaced before the next call. */
let isSpent = false;
/** The number of the instance. Slots count from zero in each. */
export let generation = 0;
/** The slot of the latest value that entered the module's table. */
let latest = 0;
/** The steps left to the innermost `withBudget`. */
let steps: number | undefined;

/** Notes that a value has entered the module's table. */
export function note(slot: number): number {
  latest = slot;
  isSpent ||= slot > MAX_SLOT;
  return slot;
}

/** Whether the value that was put in `slot` will be there throughout the next call. */
export function isResident(slot: number, itsGeneration: number): boolean {
  return itsGeneration === generation && latest - slot < N_SLOTS - MAX_OPERANDS;
}

/** The packed form of a value, valid until the next call. */
export function packed(slot: number): Uint8Array {
  try {
    const length = wasm.pack(slot);
    const address = wasm.packed_at();
    // Growing the memory empties all views of it.
    if (heap.length === 0) heap = new Uint8Array(memory.buffer);
    return heap.subarray(address, address + length);
  } catch (error) {
    throw stopped(error);
  }
}

/** The size of the module's memory in bytes. */
export function memoryUsage(): number {
  return memory.buffer.byteLength;
}

/** Makes a call into the module on the present budget, and recovers if it traps. */
export function run<T>(call: () => T): T {
  if (isSpent) restart();
  let result: T;
  try {
    if (steps !== undefined) wasm.swap_steps(steps);
    result = call();
    if (steps !== undefined) steps = wasm.swap_steps(undefined);
  } catch (error) {
    throw stopped(error);
  }
  const failure = takeFailure();
  if (!failure) return result;
  if (memoryUsage() > MAX_IDLE_BYTES) restart();
  throw failure;
}

/** Inside `run`: repeats an earlier call, at no cost to the present budget. */
export function repeat(call: () => number): number {
  const left = wasm.swap_steps(undefined);
  const slot = call();
  wasm.swap_steps(left);
  return slot;
}

/** Gives up an instance that has trapped. The stack may be too full to replace it at once. */
function stopped(cause: unknown): MotzkinError {
  isSpent = true;
  takeFailure();
  return new MotzkinError("internal", `the module stopped: ${cause}`);
}

function restart(): void {
  isSpent = true;
  wasm.__wbg_reset_state();
  memory = wasm.instance_memory() as WebAssembly.Memory;
  heap = new Uint8Array(0);
  generation++;
  latest = 0;
  isSpent = false;
}

/**
 * Runs `work`, which must be synchronous, with one limit on the steps of all its operations. The
 * operation that exceeds the limit throws a `MotzkinError` of kind `budget`. A step takes about
 * 100 ns, and is counted alike on every machine. Budgets nest.
 *
 * Outside any budget, each operation may take 100 million steps.
 */
export function withBudget<T>(limit: number, work: () => T): T {
  if (!Number.isSafeInteger(limit) || limit < 0) {
    throw new RangeError(`a budget must be a whole number of steps, not ${limit}`);
  }
  const outer = steps;
  const granted = Math.min(limit, outer ?? limit);
  steps = granted;
  try {
    return work();
  } finally {
    steps = outer === undefined ? undefined : outer - (granted - steps);
  }
}
