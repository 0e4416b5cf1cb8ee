// The no_std example.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

const module = new WebAssembly.Module(readFileSync(new URL("../build/bare.wasm", import.meta.url)));
const { exports } = new WebAssembly.Instance(module);

function optimise(...lines) {
  const buffer = (length) => new Uint8Array(exports.memory.buffer, exports.buffer(), length);
  const { written } = new TextEncoder().encodeInto(lines.join("\n"), buffer(1 << 16));
  const length = exports.optimise(written);
  const text = new TextDecoder().decode(buffer(Math.abs(length)));
  if (length < 0) throw new Error(text);
  return text;
}

test("it imports nothing", () => {
  assert.deepEqual(WebAssembly.Module.imports(module), []);
});

test("it fuses a producer with its consumer, shifted to keep the dependences", () => {
  const loops = optimise(
    "[n] -> { P[i] : 0 <= i < n; C[i] : 0 <= i < n - 1 }",
    "{ C[i] -> A[i + 1] }",
    "{ P[i] -> A[i]; C[i] -> B[i] }",
    "{ P[i] -> [0, i]; C[i] -> [1, i] }",
  );
  const calls = [];
  const call = (name) => (i) => calls.push(name + i);
  new Function("n", "P", "C", loops.replaceAll("int ", "let "))(4, call("P"), call("C"));
  assert.deepEqual(calls, ["P0", "P1", "C0", "P2", "C1", "P3", "C2"]);
});

test("it reports bad input, and carries on", () => {
  assert.throws(() => optimise("{ S[i] : i < n }", "{ }", "{ }", "{ }"), /^Error: 1:14: /);
  assert.throws(() => optimise("{ }"), /four lines/);
  assert.equal(optimise("{ S[] }", "{ }", "{ }", "{ S[] -> [] }"), "S();\n");
});
