// The package's output is that of the native build, byte for byte.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath } from "node:url";
import { optimize } from "../dist/index.js";
import { compile, inspectNotation } from "../site/motzkin.js";

const root = fileURLToPath(new URL("../..", import.meta.url));
const output = (command, args, input) =>
  execFileSync(command, args, { cwd: root, input, encoding: "utf8", maxBuffer: 1 << 28 });

// With an example, dependencies get the features that they have in `cargo test`, whose build serves.
const targets = ["--workspace", "--bins", "--example", "tensor"];
const built = output("cargo", ["build", "-q", ...targets, "--message-format=json"]);
const executables = built
  .trim()
  .split("\n")
  .map(JSON.parse)
  .filter((it) => it.executable);
const native = (name, args, input) =>
  output(executables.find((it) => it.target.name === name).executable, args, input);

const kernels = readdirSync(join(root, "bench/kernels/speed")).map(
  (it) => `bench/kernels/speed/${it}`,
);
const source = (file) => readFileSync(join(root, file), "utf8");

const folder = mkdtempSync(join(tmpdir(), "motzkin-"));
after(() => rmSync(folder, { recursive: true }));

test("optimised C", () => {
  const machines = ["avx2", "sse2", "avx512", "neon"];
  assert.ok(kernels.length > 30);
  for (const [position, fileName] of kernels.entries()) {
    const [machine, parallel] = [machines[position % 4], position % 3 === 0];
    const flags = ["--machine", machine, ...(parallel ? ["--parallel"] : [])];
    const { code } = optimize(source(fileName), { fileName, machine, parallel });
    assert.ok(code === native("motzkin", ["opt", fileName, ...flags]), `${fileName} ${flags}`);
  }
});

test("compiled modules", () => {
  const module = join(folder, "kernel.wasm");
  for (const fileName of kernels.filter((_, position) => position % 6 === 0)) {
    native("motzkin", ["opt", fileName, "--machine", "sse2", "-o", module]);
    assert.ok(readFileSync(module).equals(compile(source(fileName), { fileName }).wasm), fileName);
  }
});

test("pictures", () => {
  const notation = "[n] -> { A[i, j] : 0 <= j <= i < n; B[i] : 0 <= 2i < n }";
  assert.equal(inspectNotation(notation).before.picture, native("motzkin", ["plot", notation]));
});

test("the answers to the sample cases", () => {
  const cases = source("bench/cases/sample.jsonl");
  const answers = (text) =>
    text
      .trim()
      .split("\n")
      .map(JSON.parse)
      .map(({ id, got }) => [id, got]);
  const expected = answers(native("case-runner", [], cases));
  assert.ok(expected.length > 300 && expected.every(([, got]) => got));
  assert.deepEqual(
    answers(output(process.execPath, ["web/scripts/case-runner.js"], cases)),
    expected,
  );
});
