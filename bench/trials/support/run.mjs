// Runs the file `calls` on `module.wasm`, whose exports are the arguments, and writes `outcomes`.
// src/standalone/wire.rs has the format.
import { readFileSync, writeFileSync } from "node:fs";

/** A call is repeated until it has taken this long, and its best time counts. */
const [LEAST_TIMED_SECONDS, ENOUGH_SECONDS, MAX_RUNS] = [0.001, 0.5, 5];

/** The kinds of argument, apart from a number. */
const [LONG, POINTER] = [1n, 2n];

const names = process.argv.slice(2);
const imports = { math: /** @type {WebAssembly.ModuleImports} */ (Object(Math)) };
const { instance } = await WebAssembly.instantiate(readFileSync("module.wasm"), imports);
const memory = /** @type {WebAssembly.Memory} */ (instance.exports.memory);
const [allocate, release] = [exported("__allocate"), exported("__release")];
const input = readFileSync("calls");
/** @type {Uint8Array[]} */
const output = [];
let at = 0;

while (at < input.length) answer();
writeFileSync("outcomes", Buffer.concat(output));

/** Reads one call, runs it, and writes its outcome. */
function answer() {
  const run = exported(names[Number(word())] ?? "");
  const first = allocate(0);
  const arrays = list(bytes).map((data) => ({ data, address: allocate(data.length) >>> 0 }));
  const values = list(() => argument(arrays.map((it) => it.address)));
  /** @param {{ data: Uint8Array, address: number }} array */
  const view = ({ data, address }) => new Uint8Array(memory.buffer, address, data.length);
  let [result, message] = [0, ""];
  const times = [];
  try {
    do {
      for (const array of arrays) view(array).set(array.data);
      const start = processorSeconds();
      result = run(...values) ?? 0;
      times.push(processorSeconds() - start);
    } while (needsAnotherRun(times));
  } catch (error) {
    message = String(error);
  }
  output.push(asWord(result), asWord(Math.min(...times)), asWord(BigInt(arrays.length)));
  for (const array of arrays) putBytes(view(array).slice());
  putBytes(Buffer.from(message));
  release(first);
}

/** @param {string} name */
function exported(name) {
  const found = instance.exports[name];
  if (typeof found !== "function") throw new Error(`the module has no function ${name}`);
  return found;
}

/** @param {number[]} times */
function needsAnotherRun(times) {
  const [length, first] = [times.length, times[0] ?? 0];
  const isShort = length < 2 || length * first < ENOUGH_SECONDS;
  return first > LEAST_TIMED_SECONDS && length < MAX_RUNS && isShort;
}

function processorSeconds() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}

function word() {
  at += 8;
  return input.readBigInt64LE(at - 8);
}

/**
 * @template T
 * @param {() => T} item
 */
function list(item) {
  return Array.from({ length: Number(word()) }, item);
}

function bytes() {
  const length = Number(word());
  const data = input.subarray(at, at + length);
  at += length + padding(length);
  return data;
}

/** @param {number[]} addresses */
function argument(addresses) {
  const [kind, value, offset] = [word(), word(), word()];
  if (kind === POINTER) return Number(addresses[Number(value)]) + Number(offset);
  return kind === LONG ? value : new Float64Array(BigInt64Array.of(value).buffer)[0];
}

/** @param {number} length */
function padding(length) {
  return (8 - (length % 8)) % 8;
}

/** @param {number | bigint} value */
function asWord(value) {
  const array = typeof value === "bigint" ? BigInt64Array.of(value) : Float64Array.of(value);
  return new Uint8Array(array.buffer);
}

/** @param {Uint8Array} data */
function putBytes(data) {
  output.push(asWord(BigInt(data.length)), data, new Uint8Array(padding(data.length)));
}
