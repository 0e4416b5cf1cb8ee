// Runs the file `calls` on `module.wasm`, whose exports are the arguments, and writes `outcomes`.
// src/standalone/wire.rs has the format.
import { readFileSync, writeFileSync } from "node:fs";

/** A call is repeated until it has taken this long, and its best time counts. */
const [LEAST_TIMED_SECONDS, ENOUGH_SECONDS, MAX_RUNS] = [0.001, 0.5, 5];

const names = process.argv.slice(2);
const { instance } = await WebAssembly.instantiate(readFileSync("module.wasm"), { math: Math });
const { memory, __allocate, __release } = instance.exports;
const input = readFileSync("calls");
const output = [];
let at = 0;

const word = () => input.readBigInt64LE((at += 8) - 8);
const list = (item) => Array.from({ length: Number(word()) }, item);
const padded = (length) => Math.ceil(length / 8) * 8;
const asNumber = (bits) => new Float64Array(BigInt64Array.of(bits).buffer)[0];
const asWord = (value) =>
  new Uint8Array((typeof value === "bigint" ? BigInt64Array : Float64Array).of(value).buffer);

function bytes() {
  const length = Number(word());
  at += padded(length);
  return input.subarray(at - padded(length)).subarray(0, length);
}

function putBytes(data) {
  output.push(asWord(BigInt(data.length)), data, new Uint8Array(padded(data.length) - data.length));
}

function processorSeconds() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}

while (at < input.length) {
  const run = instance.exports[names[Number(word())]];
  const arrays = list(bytes);
  const first = __allocate(0);
  const addresses = arrays.map((array) => __allocate(array.length) >>> 0);
  const view = (i) => new Uint8Array(memory.buffer, addresses[i], arrays[i].length);
  const values = list(() => {
    const [kind, value, offset] = [word(), word(), word()];
    return kind === 2n ? addresses[value] + Number(offset) : kind === 1n ? value : asNumber(value);
  });
  let [result, message, times] = [0, "", []];
  try {
    do {
      arrays.forEach((array, i) => view(i).set(array));
      const start = processorSeconds();
      result = run(...values) ?? 0;
      times.push(processorSeconds() - start);
    } while (
      times[0] > LEAST_TIMED_SECONDS &&
      times.length < MAX_RUNS &&
      (times.length < 2 || times.length * times[0] < ENOUGH_SECONDS)
    );
  } catch (error) {
    message = String(error);
  }
  output.push(asWord(result), asWord(Math.min(...times)), asWord(BigInt(arrays.length)));
  arrays.forEach((_, i) => putBytes(view(i).slice()));
  putBytes(Buffer.from(message));
  __release(first);
}
writeFileSync("outcomes", Buffer.concat(output));
