// usage: node package.mjs MODULE WORKLOAD FILE
// One feature of the npm package at MODULE, on the text of FILE.

import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const [module = "", workload = "", file = ""] = process.argv.slice(2);
/** @type {typeof import("motzkin")} */
const motzkin = await import(pathToFileURL(module).href);
const text = readFileSync(file, "utf8");

/** The values of a file whose lines are `key: "value"`. */
const values = () => Array.from(text.matchAll(/"(.*)"/g), ([, value]) => value);

/** @type {Record<string, () => unknown>} */
const WORKLOADS = {
  optimize: () => motzkin.optimize(text),
  flow() {
    const [sink = "", mustSource = "", schedule = ""] = values();
    return `${motzkin.computeFlow({ sink, mustSource, schedule }).dependences}`;
  },
  schedule() {
    const [domain = "", validity = ""] = values();
    return `${motzkin.computeSchedule({ domain, validity })}`;
  },
  ast: () => motzkin.generateAst(new motzkin.Schedule(text)).root,
  points: () => [...new motzkin.IntSet(`{ [i] : 0 <= i < ${text} }`)],
  operations() {
    const half = new motzkin.IntSet("{ [i, j] : i <= j }");
    for (let k = 0; k < Number(text); k++) half.intersect(`{ [i, j] : i >= ${k} }`).lexmin();
  },
  union() {
    let all = new motzkin.IntSet("{ [i] : false }");
    for (let k = 0; k < Number(text); k++) {
      all = all.union(`{ [i] : ${3 * k} <= i <= ${3 * k + 1} }`);
    }
    return all.count();
  },
};

const run = WORKLOADS[workload];
if (!run) throw new Error(`no workload is called ${workload}`);
run();
