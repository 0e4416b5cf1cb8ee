// The stages of each nest, as text and pictures.

import * as wasm from "#bindings";
import { run } from "../src/engine.js";
import { parse } from "../src/json.js";
import type { OptimizeOptions } from "../src/sources.js";

/** What part of an iteration space to draw. */
export interface View {
  /** Values of parameters. The others get values that fill the picture. */
  values?: Readonly<Record<string, number>>;
  /** The counters of the loops that run down and across. A nest without them gets its default. */
  axes?: readonly [string, string];
  /** The most iterations to show of each loop: 10 by default, and up to 64. */
  size?: number;
}

/** One order of a nest's instances. */
export interface Order {
  /** The schedule tree, which `new Schedule` reads. */
  schedule: string;
  /** The loops, with a call for each statement; null if no loops can scan the instances. */
  loops: string | null;
  /** The iteration space, as an SVG document. */
  picture: string;
}

export interface Inspection {
  /** The counters of the loops around the deepest statement. */
  counters: string[];
  /** Those that run down and across in the pictures; empty where there is none. */
  axes: [string, string];
  dependences: { kind: "RAW" | "WAR" | "WAW"; pairs: string }[];
  before: Order;
  /** Null if there is no new order. */
  after: Order | null;
}

/** How a nest uses an array of the program. */
export interface ArrayUse {
  name: string;
  /** For each subscript, its stride in bytes, or null if that is not constant. */
  strides: (number | null)[];
  /** The subscripts of the elements that the nest may touch, as a set with no tuple name. */
  elements: string;
}

export interface NestInspection extends Inspection {
  function: string;
  arrays: ArrayUse[];
  /** Where the nest begins, as in its `Nest.place`. */
  line: number;
  column: number;
  /** The arrays, statements and run-time check, as `motzkin scops` prints them. */
  model: string;
}

/** The stages of each nest of a C file that could be modelled and analysed. */
export function inspect(
  source: string,
  options: OptimizeOptions = {},
  view: View = {},
): NestInspection[] {
  const [settings, window] = [JSON.stringify(options), JSON.stringify(view)];
  return parse(run(() => wasm.inspect(source, settings, window)));
}

/**
 * The stages of a set, a schedule tree, isl's schedule constraints, or a map of dependences. The
 * last two are scheduled and tiled.
 */
export function inspectNotation(notation: string, view: View = {}): Inspection {
  return parse(run(() => wasm.inspect_notation(notation, JSON.stringify(view))));
}
