// Sets and maps, in both builds.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { inspect } from "node:util";

test("the objects of one entry point are refused by the other", async () => {
  const [whole, small] = [await import("../dist/index.js"), await import("../dist/sets.js")];
  const mix = () => new whole.IntSet("{ [0] }").union(new small.IntSet("{ [1] }"));
  assert.throws(mix, { name: "TypeError", message: /not one from another entry point/ });
  for (const [name, exported] of Object.entries(whole)) assert.equal(exported.name, name);
});

for (const entry of ["index", "sets"]) {
  const { IntMap, IntSet, MotzkinError, PwAff, UnionMap, UnionSet, withBudget } = await import(
    `../dist/${entry}.js`
  );
  const same = (found, expected) =>
    assert.ok(found.isEqual(expected), `${found} is not ${expected}`);
  const hard = () => new IntSet("{ [i, j, k] : 0 <= 7i <= 5j <= 3k <= 1000 }").count();

  describe(entry, () => {
    test("operations agree with enumeration", () => {
      const [left, right] = [(i, j) => 2 * i >= j && i % 3 !== 1, (i, j) => i + j <= 7];
      const box = new IntSet("{ [i, j] : 0 <= i, j < 9 }");
      const a = box.intersect("{ [i, j] : 2i >= j and i mod 3 != 1 }");
      const b = box.intersect("{ [i, j] : i + j <= 7 }");
      const all = Array.from({ length: 81 }, (_, at) => [Math.floor(at / 9), at % 9]);
      const cases = [
        [a.intersect(b), (...at) => left(...at) && right(...at)],
        [a.union(b).coalesce(), (...at) => left(...at) || right(...at)],
        [a.subtract(b), (...at) => left(...at) && !right(...at)],
        [a.complement().intersect(box), (...at) => !left(...at)],
        [a.apply("{ [i, j] -> [j, i] }"), (i, j) => left(j, i)],
      ];
      for (const [set, holds] of cases) {
        const expected = all.filter((point) => holds(...point));
        assert.deepEqual(
          [...set],
          expected.map((point) => point.map(BigInt)),
        );
        assert.equal(set.count(), BigInt(expected.length));
        assert.deepEqual(
          all.filter((point) => set.has(point)),
          expected,
        );
      }
    });

    test("integers of any size are exact", () => {
      const huge = 10n ** 40n;
      const set = new IntSet("[n] -> { [i] : -n <= 3i <= n }").fix({ n: huge });
      assert.equal(set.max("{ [i] -> [(i)] }"), huge / 3n);
      assert.equal(new IntSet("{ [i] : i < 0 }").min("{ [i] -> [(i)] }"), -Infinity);
      assert.equal(new IntSet("{ [i] : 2i = 1 }").min("{ [i] -> [(i)] }"), undefined);
    });

    test("an endless set is iterated lazily", () => {
      const [first, second] = new IntSet("{ [i] : i > 0 and i mod 5 = 0 }");
      assert.deepEqual([first, second], [[5n], [10n]]);
    });

    test("maps, unions and functions have the right classes", () => {
      const step = new IntMap("[n] -> { S[i] -> S[i + 1] : 0 <= i < n }");
      if (entry === "sets") assert.throws(() => step.transitiveClosure(), { kind: "unsupported" });
      else {
        const { map, exact } = step.transitiveClosure();
        same(map, "[n] -> { S[i] -> S[j] : 0 <= i < j <= n }");
        assert.ok(exact && map instanceof IntMap);
      }
      assert.ok(step.deltas() instanceof IntSet);
      same(step.wrap().unwrap(), step);
      same(step.rangeProduct(step), "[n] -> { S[i] -> [S[i + 1] -> S[i + 1]] : 0 <= i < n }");
      same(step.gistRange(step.range()), "{ S[i] -> S[i + 1] }");
      assert.deepEqual([step.parameters, step.dimCount("in"), step.disjunctCount], [["n"], 1, 1]);
      assert.ok(step.range().dimMax(0) instanceof PwAff);
      same(step.range().dimMax(0).domain(), "[n] -> { : n > 0 }");

      const both = new UnionMap("{ T[] -> S[0] }").union(step);
      assert.ok(both.range() instanceof UnionSet && both.members[0] instanceof IntMap);
      same(new UnionSet(new IntSet("{ T[] }")).apply(both), "{ S[0] }");
      assert.equal(JSON.stringify([step]), `["${step}"]`);
      assert.equal(inspect(step), `IntMap ${step}`);
    });

    test("a failure has a kind and a place", () => {
      const text = "# é😀\r\n{ [i] :\n   i < m }";
      assert.throws(() => new IntSet(text), MotzkinError);
      assert.throws(() => new IntSet(text), {
        kind: "syntax",
        line: 3,
        column: 8,
        message: /^3:8: /,
      });
      const line = new IntSet("{ S[i] : i >= 0 }");
      assert.throws(() => line.union("{ T[i] }"), { kind: "space", line: undefined });
      assert.throws(() => line.lexmax(), { kind: "unbounded" });
      assert.throws(() => line.fix({ n: 1 }), { kind: "space" });
      assert.throws(() => line.has([1, 2]), { kind: "space" });
      assert.throws(() => line.dimMin(1), { kind: "space" });
      assert.throws(() => line.projectOut("in", 0, 0), { kind: "space" });
      assert.throws(() => line.eliminate("out", 2 ** 31 - 1, 2 ** 31 - 1), { kind: "space" });
      same(line.lexmin(), "{ S[0] }");
    });

    test("an argument of the wrong type is refused, never coerced", () => {
      const line = new IntSet("[n] -> { [i] : i < n }");
      assert.throws(() => new IntSet(), TypeError);
      assert.throws(() => line.union(line.identity()), /expected IntSet .* class IntMap/);
      assert.throws(() => line.fix({ n: 0.5 }), TypeError);
      assert.throws(() => line.fix(new Map([["n", 1]])), /must be a plain object/);
      assert.throws(() => line.has(new Array(2)), TypeError);
      assert.equal(line.has(Int32Array.of(5, 4)), true);
      same(new IntSet(line), line);
      assert.throws(() => line.projectOut("out", -1), RangeError);
      assert.throws(() => line.projectOut("set", 0), RangeError);
      assert.throws(() => withBudget(Number.NaN, hard), RangeError);
    });

    test("sets of parameters are no trouble for any operation", () => {
      const operands = [new IntSet("[n] -> { : n > 0 }"), new IntSet("{ [i] : 0 <= i < 3 }")];
      const unary = ["lexmin", "sample", "identity", "unwrap", "lexminFunction", "convexHull"];
      const binary = ["product", "gist", "intersectParams", "gistParams", "union", "isSubset"];
      const uses = operands.flatMap((x) => [
        ...unary.map((name) => () => x[name]()),
        ...binary.flatMap((name) => operands.map((y) => () => x[name](y))),
        ...binary.flatMap((name) => operands.map((y) => () => new UnionSet(x)[name](y))),
        () => x.apply("{ [i] -> [i] }"),
        () => x.min("{ [i, j] -> [(i)] }"),
        () => new IntMap("{ [i] -> [i] }").intersectDomain(x),
        () => new IntMap("{ [i] -> [i] }").gistRange(x),
      ]);
      for (const use of uses) {
        try {
          String(use());
        } catch (error) {
          assert.ok(error instanceof MotzkinError && error.kind !== "internal", error.message);
        }
      }
    });

    test("a budget is shared, nests, and ends with its scope", () => {
      const expected = hard();
      assert.throws(() => withBudget(50, hard), { kind: "budget" });
      assert.throws(() => withBudget(50, () => withBudget(1e9, hard)), { kind: "budget" });
      let rounds = 0;
      const forEver = () => {
        for (; ; rounds++) withBudget(1e9, hard);
      };
      assert.throws(() => withBudget(1e6, forEver), { kind: "budget" });
      assert.ok(rounds > 0);
      assert.equal(hard(), expected);
    });

    test("deep input is an error with a place", () => {
      const deep = (open, close) => `${open.repeat(1e5)}i${close.repeat(1e5)}`;
      for (const text of [`{ [i] : ${deep("(", ")")} > 0 }`, `{ ${deep("[", " -> [j]]")} }`]) {
        assert.throws(() => new IntSet(text), { kind: "syntax", line: 1 });
      }
    });

    test("values survive when the module runs out of stack", () => {
      const older = new IntSet("{ [i] : 0 <= i < 12 }").intersect("{ [i] : i < 10 }");
      let nested = new IntSet("{ [] }");
      for (let depth = 0; depth < 1000; depth++) nested = nested.product("{ [] }");
      const expected = String(nested);
      const kinds = new Set();
      // Tries the operation with ever more stack, until there is enough.
      const descend = () => {
        try {
          return descend();
        } catch (error) {
          kinds.add(error.kind);
          return String(nested);
        }
      };
      assert.equal(descend(), expected);
      assert.ok(kinds.has("internal"));
      assert.equal(older.count(), 10n);
    });
  });
}
