// The package as a user gets it: packed, and installed in an empty folder.

import assert from "node:assert/strict";
import { execFileSync, execSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";

const web = fileURLToPath(new URL("..", import.meta.url));
const folder = mkdtempSync(join(tmpdir(), "motzkin-"));
after(() => rmSync(folder, { recursive: true }));

const npm = (command, cwd) =>
  execSync(`npm ${command} --ignore-scripts --silent`, { cwd, encoding: "utf8" });
const node = (...args) => execFileSync(process.execPath, args, { cwd: folder, encoding: "utf8" });
const installed = (file) => readFileSync(join(folder, "node_modules/motzkin", file));

const archive = npm(`pack --pack-destination "${folder}"`, web).trim();
npm(`install --prefix . --offline --no-audit ./${archive}`, folder);

test("the README's examples print what their comments say", () => {
  const examples = [...String(installed("README.md")).matchAll(/```js\n(.*?)```/gs)];
  assert.equal(examples.length, 2);
  for (const [, example] of examples) {
    writeFileSync(join(folder, "example.mjs"), example);
    const promised = [...example.matchAll(/console\.log\(.*\); \/\/ (.*)/g)].map(
      ([, line]) => line,
    );
    assert.deepEqual(node("example.mjs").trimEnd().split("\n"), promised);
  }
});

test("the types accept right uses and refuse wrong ones", () => {
  const program = `
    import { computeSchedule, generateAst, IntMap, IntSet, optimize, UnionMap } from "motzkin";
    import * as small from "motzkin/sets";
    const map: IntMap = new IntMap("{ [i] -> [i] }").reverse().coalesce().transitiveClosure().map;
    const set: IntSet = map.domain().intersect("{ [0] }");
    export const points: bigint[][] = [...set, ...new small.IntSet("{ [0] }")];
    export const union: UnionMap = new UnionMap(map).applyRange(map);
    export const kind: string = generateAst(computeSchedule({ domain: set })).root.kind;
    // @ts-expect-error: a map is no set
    set.union(map);
    // @ts-expect-error: a set is no map
    set.apply(set);
    // @ts-expect-error: there is no such machine
    optimize("", { machine: "z80" });
  `;
  writeFileSync(join(folder, "use.mts"), program);
  const flags = ["--strict", "--noEmit", "--module", "nodenext", "--target", "es2022"];
  assert.equal(node(join(web, "node_modules/typescript/bin/tsc"), ...flags, "use.mts"), "");
});

const isQuick = process.env.MOTZKIN_PROFILE === "quick";
test("the modules stay small", { skip: isQuick }, () => {
  for (const [entry, limit] of Object.entries({ index: 1_000_000, sets: 250_000 })) {
    const { length } = gzipSync(installed(`dist/${entry}.wasm`));
    assert.ok(length < limit, `${entry}.wasm has ${length} bytes gzipped`);
  }
});
