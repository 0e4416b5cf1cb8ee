// Memory stays flat with no `free`, and with no turn of the event loop for finalisers.

import assert from "node:assert/strict";
import { test } from "node:test";
import { generateAst, IntMap, IntSet, memoryUsage, Schedule, withBudget } from "../dist/index.js";

const MB = 1 << 20;

test("a million operations in one synchronous loop", () => {
  const box = new IntSet("[n] -> { S[i, j] : 0 <= i < n and 0 <= j < 100 }");
  const swap = new IntMap("{ S[i, j] -> S[j, i] }");
  const kept = [];
  const work = (from, to) => {
    for (let round = from; round < to; round++) {
      const image = box.fix({ n: round + 1 }).apply(swap);
      image.intersect(box).isEmpty();
      if (round % 5000 === 0) kept.push([round, image]);
      if (round % 100 === 0) assert.throws(() => image.union("{ S[i, "), { kind: "syntax" });
    }
    return { module: memoryUsage(), process: process.memoryUsage.rss() };
  };
  const [early, late] = [work(0, 50_000), work(50_000, 300_000)];
  assert.ok(late.module - early.module <= MB / 4, `${early.module} grew to ${late.module}`);
  assert.ok(late.process - early.process < 48 * MB, `${early.process} grew to ${late.process}`);
  for (const [round, image] of kept) assert.equal(image.count(), 100n * BigInt(round + 1));
});

test("a value behaves alike at every age", () => {
  const filler = new IntSet("{ [0] }");
  const tree = new Schedule(
    '{ domain: "{ S[i] : 0 <= i < 9 }", child: { schedule: "[{ S[i] -> [(-i)] }]" } }',
  );
  const loops = String(generateAst(tree));
  for (let age = 170; age < 280; age++) {
    const [a, b] = [new IntSet(`{ [i] : 0 <= i < ${age} }`), new IntSet("{ [i] : i mod 2 = 0 }")];
    const results = [a.subtract(b)];
    for (let link = 0; link < 4; link++) results.push(results.at(-1).apply("{ [i] -> [i + 1] }"));
    const expected = results.map(String);
    for (let count = 0; count < age; count++) filler.params();
    // Putting a value back costs the caller's budget nothing.
    assert.deepEqual(
      withBudget(0, () => results.toReversed().map(String)),
      expected.toReversed(),
    );
    assert.equal(String(a.subtract(b)), expected[0]);
    assert.equal(String(generateAst(tree)), loops);
  }
});

test("a long chain of results does not keep its links alive", () => {
  const step = new IntMap("{ [i] -> [i + 1] }");
  let point = new IntSet("{ [0] }");
  const before = process.memoryUsage().heapUsed;
  for (let link = 0; link < 300_000; link++) point = point.apply(step);
  assert.ok(process.memoryUsage().heapUsed - before < 40 * MB);
  assert.deepEqual([...point], [[300_000n]]);
});
