// Dataflow, scheduling, generated loops, and C files.

import assert from "node:assert/strict";
import { test } from "node:test";
import * as motzkin from "../dist/index.js";
import { compile, inspect, inspectNotation } from "../site/motzkin.js";

const { computeFlow, computeSchedule, generateAst, optimize } = motzkin;

const OPERATORS = {
  add: (a, b) => a + b,
  sub: (a, b) => a - b,
  mul: (a, b) => a * b,
  div: (a, b) => a / b,
  rem: (a, b) => a % b,
  floordiv: (a, b) => (a - (((a % b) + b) % b)) / b,
  min: (a, b) => BigInt(Math.min(Number(a), Number(b))),
  max: (a, b) => BigInt(Math.max(Number(a), Number(b))),
};

/** The calls that the loops make, in order. */
function* calls(node, values) {
  const of = (it) => {
    if (it.kind === "binary") return OPERATORS[it.operator](of(it.left), of(it.right));
    return it.kind === "negation" ? -of(it.operand) : (it.value ?? values[it.name]);
  };
  if (node.kind === "call") yield `${node.statement}[${node.arguments.map(of)}]`;
  else {
    assert.equal(node.kind, "for");
    for (let at = of(node.first); at <= of(node.last); at += node.step) {
      yield* calls(node.body, { ...values, [node.counter]: at });
    }
  }
}

const MATMUL = `void matmul(int n, const double *a, const double *b, double *c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i * n + j] += a[i * n + k] * b[k * n + j];
}`;

test("tiled loops run each instance once, after its sources", () => {
  const domain = new motzkin.IntSet("[n] -> { S[t, i] : 0 <= t, i < n }");
  const flow = computeFlow({
    sink: "{ S[t, i] -> A[t - 1, i + 1]; S[t, i] -> A[t, i - 1] }",
    mustSource: "{ S[t, i] -> A[t, i] }",
    schedule: domain.identity(),
  });
  assert.ok(flow.dependences.deltas().isEqual("[n] -> { S[1, -1] : n > 1; S[0, 1] : n > 1 }"));
  const tree = computeSchedule({ domain, validity: flow.dependences }).tile([3, 3]);
  assert.equal(tree.findViolation(flow.dependences), undefined);
  assert.ok(tree.domain().isEqual(domain) && tree.toMap().isInjective());

  const order = [...calls(generateAst(tree).root, { n: 7n })];
  assert.deepEqual([order.length, new Set(order).size], [49, 49]);
  const pairs = [...flow.dependences.members[0].fix({ n: 7 }).wrap()];
  assert.equal(pairs.length, 36 + 42);
  for (const [, t, i, ...sink] of pairs) {
    assert.ok(order.indexOf(`S[${t},${i}]`) < order.indexOf(`S[${sink}]`));
  }
});

test("an illegal transformation is found, and a skew makes it legal", () => {
  const pairs = "{ S[t, i] -> S[t + 1, i - 1] }";
  const tree = new motzkin.Schedule(`
domain: "{ S[t, i] : 0 <= t, i < 9 }"
child:
  schedule: "[{ S[t, i] -> [(t)] }, { S[t, i] -> [(i)] }]"`);
  assert.match(tree.interchange([1, 0]).findViolation(pairs), /before its source/);
  assert.equal(tree.skew(1, 0).interchange([1, 0]).findViolation(pairs), undefined);
  assert.throws(() => tree.tile([0, 4]), { kind: "invalid" });
  assert.throws(() => tree.tile([4], [5, 5]), { kind: "invalid" });
});

test("scheduling fails in words, and on a budget", () => {
  const cycle = { domain: "{ A[]; B[] }", validity: "{ A[] -> B[]; B[] -> A[] }" };
  assert.throws(() => computeSchedule(cycle), { kind: "unschedulable" });
  assert.throws(() => computeSchedule({ ...cycle, valid: "{ }" }), /no option "valid"/);
  const chain = { domain: "{ S[i] : 0 <= i < 9 }", validity: "{ S[i] -> S[i + 1] }" };
  assert.throws(() => motzkin.withBudget(3, () => computeSchedule(chain)), { kind: "budget" });
  assert.match(String(generateAst(computeSchedule(chain))), /c0 <= 8/);
});

test("headers and macros are read, and a fault in them has a place", () => {
  const source =
    '#include <math.h>\n#include "size.h"\nvoid f(float a[N][M]) {\n  for (int j = 0; j < M; j++)\n    for (int i = 0; i < N; i++) a[i][j] = sqrtf(a[i][j]);\n}';
  const options = { fileName: "f.c", headers: { "size.h": "#define N 900" }, defines: ["M=800"] };
  const [nest] = optimize(source, options).nests;
  assert.deepEqual([nest.function, nest.verdict, nest.place.lastLine], ["f", "rewritten", 5]);
  assert.throws(() => optimize(source), {
    kind: "syntax",
    message: "input.c:2:1: the header `size.h` is neither built in nor given",
  });
  assert.throws(() => optimize(source, { headers: new Map([["size.h", ""]]) }), TypeError);
  assert.throws(() => optimize(source, () => options), TypeError);
  const broken = { ...options, headers: { "size.h": "\n\n#if 1" } };
  assert.throws(() => optimize(source, broken), { kind: "syntax", file: "size.h", line: 3 });
  assert.throws(() => optimize(source, { machine: "z80" }), { kind: "invalid", message: /avx2/ });
  assert.throws(() => optimize(source, { tilesizes: [4] }), {
    kind: "invalid",
    message: /tileSizes/,
  });
  assert.throws(() => optimize(Buffer.from(source)), TypeError);
});

test("C at the reader's limits fits the stack, and C beyond them is passed over", () => {
  const nest = (body) => `void f(int n, int *a) { for (int i = 0; i < n; i++) ${body} }`;
  const shapes = [
    (depth) => nest(`a[i] = ${"(".repeat(depth)}i${")".repeat(depth)};`),
    (depth) => nest(`${"if (a[i]) ".repeat(depth)}a[i] = 0;`),
    (depth) => nest(`a[i] = i${" + a[i]".repeat(3 * depth)};`),
  ];
  for (const shape of shapes) {
    assert.equal(optimize(shape(120), { always: true }).nests.length, 1);
    assert.ok(WebAssembly.validate(compile(shape(120), { always: true }).wasm));
    assert.match(optimize(shape(50_000)).nests[0].summary, /exceeds the limit/);
  }
  assert.equal(optimize(MATMUL).nests[0].verdict, "rewritten");
});

test("a byte order mark, CRLF and accents stay as they are", () => {
  const source = `\ufeff// café\n${MATMUL}`.replaceAll("\n", "\r\n");
  const { code, nests } = optimize(source);
  assert.ok(code.startsWith("\ufeff") && code.includes("// café\r\n"));
  assert.deepEqual([nests[0].verdict, nests[0].place.line], ["rewritten", 3]);
});

test("both compiled versions multiply matrices", async () => {
  const n = 75;
  const at = (array, i, j) => array[i * n + j];
  for (const optimize of [false, true]) {
    const { wasm, signatures } = compile(MATMUL, { optimize });
    assert.deepEqual(
      signatures[0].parameters.map((it) => it.isWritten),
      [false, false, false, true],
    );
    const { exports } = (await WebAssembly.instantiate(wasm, { math: Math })).instance;
    const addresses = [0, 1, 2].map(() => exports.__allocate(8 * n * n));
    const arrays = () => addresses.map((it) => new Float64Array(exports.memory.buffer, it, n * n));
    for (const [seed, array] of arrays().slice(0, 2).entries()) {
      array.set(array.map((_, position) => Math.sin(position + seed)));
    }
    exports.matmul(n, ...addresses);
    const [a, b, c] = arrays();
    const expected = c.map((_, position) => {
      const [i, j] = [Math.floor(position / n), position % n];
      return a.subarray(0, n).reduce((sum, _, k) => sum + at(a, i, k) * at(b, k, j), 0);
    });
    assert.deepEqual(c, expected);
  }
  const call = "void g(void);\nvoid f(void) {\n  g();\n}";
  assert.throws(() => compile(call), { kind: "unsupported", line: 3 });
  assert.throws(() => compile(call, { functions: ["h"] }), { kind: "invalid" });
});

test("the stages of a nest and of notation", () => {
  const [nest] = inspect(MATMUL, {}, { axes: ["i", "j"], values: { n: 3 } });
  assert.deepEqual([nest.line, nest.counters, nest.axes], [2, ["i", "j", "k"], ["i", "j"]]);
  assert.equal(nest.before.picture.match(/class="dot"/g).length, 9);
  assert.ok(new motzkin.Schedule(nest.after.schedule).toMap().isInjective());
  assert.ok(
    new motzkin.IntSet(nest.arrays[0].elements).isEqual("[n] -> { [i, j] : 0 <= i, j < n }"),
  );
  const points = inspectNotation("{ S[i] : 0 <= i < 5 }");
  assert.deepEqual([points.after, points.before.loops.includes("c0 <= 4")], [null, true]);
  assert.throws(() => inspectNotation("{ S[i] ->\n T[i + ] }"), { kind: "syntax", line: 2 });
});
