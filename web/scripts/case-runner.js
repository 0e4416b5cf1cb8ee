#!/usr/bin/env node
// Answers the cases of `bench/` through the package's public API, one JSON object per line.
// A time is that of the whole call from JavaScript, with the packing of its result.

import { createInterface } from "node:readline";
import * as motzkin from "motzkin";

/**
 * The types of an operation's operands are those that its case names.
 * @typedef {(...operands: any[]) => any} Operation
 */

const MIN_REPETITIONS = 3;
const MAX_REPETITIONS = 9;
/** Repeating stops once this many milliseconds have been measured, */
const ENOUGH = 50;
/** or after the least number of repetitions once this many have passed. */
const PATIENCE = 5;

/** @type {Record<string, (text: string) => unknown>} */
const READERS = {
  set: (text) => new motzkin.IntSet(text),
  map: (text) => new motzkin.IntMap(text),
  union_set: (text) => new motzkin.UnionSet(text),
  union_map: (text) => new motzkin.UnionMap(text),
  aff: (text) => new motzkin.Aff(text),
  schedule: (text) => new motzkin.Schedule(text),
  int: Number,
  dim_type: (text) => (text === "set" ? "out" : text),
  options: scheduleOptions,
};

/**
 * The operations that are no method of the same name.
 * @type {Record<string, Operation>}
 */
const CALLS = {
  lexmin_pw_multi_aff: (x) => x.lexminFunction(),
  lexmax_pw_multi_aff: (x) => x.lexmaxFunction(),
  min_val: (x, objective) => x.min(objective),
  max_val: (x, objective) => x.max(objective),
  compute_flow: (sink, mustSource, maySource, kill, schedule) =>
    motzkin.computeFlow({ sink, mustSource, maySource, kill, schedule }),
  compute_schedule: (domain, context, validity, coincidence, proximity, options) =>
    motzkin.computeSchedule({ domain, context, validity, coincidence, proximity }, options),
  generate_ast: (order, context, options) => motzkin.generateAst(order, { context, options }),
};

/** @param {bigint | number | undefined} value */
const optimum = (value) => String(value ?? "NaN").replace("Infinity", "infty");

/**
 * The answers that are not printed by `String`.
 * @type {Record<string, (answer: any) => string>}
 */
const WRITERS = {
  min_val: optimum,
  max_val: optimum,
  transitive_closure: ({ map, exact }) => `${exact ? "exact" : "approximate"}\n${map}`,
  compute_flow: (it) =>
    [it.mustDependence, it.mayDependence, it.mustNoSource, it.mayNoSource].join("\n"),
  compute_schedule: (tree) => tree.toLine(),
};

/**
 * The counterparts of isl's options. Those that ask for what the defaults do anyway are ignored.
 * @param {string} text
 */
function scheduleOptions(text) {
  const given = Object.fromEntries(text.split(/\s+/).map((setting) => setting.split("=")));
  /** @param {string | undefined} value */
  const limit = (value) => (value === undefined || value === "-1" ? undefined : Number(value));
  const algorithm = given.outer_coincidence === "1" ? "outer-coincidence" : "pluto";
  return {
    algorithm: given.algorithm === "feautrier" ? "feautrier" : algorithm,
    fusion: given.serialize_sccs === "1" ? "minimal" : "preserving",
    maxCoefficient: limit(given.max_coefficient),
    maxConstant: limit(given.max_constant_term),
  };
}

/** @param {{ type: string, text: string }} argument */
function read({ type, text }) {
  const reader = READERS[type];
  if (!reader) throw new Error(`unknown type ${type}`);
  return reader(text);
}

/**
 * The answer, and the best time of the call on newly parsed arguments.
 * @param {{ op: string, args: { type: string, text: string }[] }} request
 */
function measure({ op, args }) {
  const method = op.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
  /** @type {Operation} */
  const call = CALLS[op] ?? ((x, a, b, c) => x[method](a, b, c));
  const begun = performance.now();
  let [best, spent] = [Infinity, 0];
  for (let repetitions = 1; ; repetitions++) {
    const operands = args.map(read);
    const start = performance.now();
    const result = call(...operands);
    const end = performance.now();
    [best, spent] = [Math.min(best, end - start), spent + (end - start)];
    const isTired = repetitions >= MIN_REPETITIONS && end - begun > PATIENCE;
    if (repetitions === MAX_REPETITIONS || spent >= ENOUGH || isTired) {
      return { got: (WRITERS[op] ?? String)(result), ns: Math.ceil(best * 1e6) };
    }
  }
}

for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  let response;
  try {
    response = measure(request);
  } catch (error) {
    response = { error: error instanceof Error ? error.message : String(error) };
  }
  console.log(JSON.stringify({ id: request.id, ...response }));
}
