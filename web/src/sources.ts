// Whole C files.

import * as wasm from "#bindings";
import { record, text } from "./arguments.js";
import { run } from "./engine.js";
import { parse } from "./json.js";

/** How to read and optimise a C file. Each option is also one of `motzkin opt`. */
export interface OptimizeOptions {
  /** The name in messages; `input.c` by default. */
  fileName?: string;
  /** The text of each header, by the name that includes it. The standard ones are built in. */
  headers?: Readonly<Record<string, string>>;
  /** Macros, each as `NAME` or `NAME=VALUE`. */
  defines?: readonly string[];
  /** The processor to tune for, which changes speed only; `avx2` by default. */
  machine?: "avx512" | "avx2" | "sse2" | "neon";
  /** Run loops on several threads, with OpenMP. */
  parallel?: boolean;
  /** Allow floating-point sums and products to be regrouped, which changes their rounding. */
  reassociate?: boolean;
  /** Tile the source's loops by these sizes, outermost first; 0 leaves a loop whole. */
  tileSizes?: readonly number[];
  /** For tests: transform every nest that can be, with tiny tiles and at all sizes. */
  always?: boolean;
}

/** A piece of source. Lines and columns count from 1, and columns count code points. */
export interface Place {
  file: string;
  line: number;
  column: number;
  lastLine: number;
  /** Its text, as far as that is on the first line. */
  text: string;
}

/** What became of one loop nest. */
export interface Nest {
  function: string;
  place: Place;
  verdict: "rewritten" | "left alone" | "refused" | "not read";
  /** A short name for the reason, such as `call` or `no-gain`. */
  code: string;
  /** What was done, or why nothing was. */
  summary: string;
  steps: { what: string; why: string }[];
  /** The cost model's estimate of the speed-up on large inputs. */
  estimatedGain: number | null;
  /** What must hold at run time for the new loops to run. */
  checks: string[];
  /** The expressions that stopped it. */
  causes: { place: Place; label: string }[];
  notes: string[];
  /** What could be changed in the source. */
  advice: string | null;
}

export interface Optimized {
  /** The new C file. */
  code: string;
  nests: Nest[];
}

/** Rewrites the loop nests of a C file to give the same bits sooner. */
export function optimize(source: string, options: OptimizeOptions = {}): Optimized {
  record(record(options, "the options").headers ?? {}, "headers");
  const [code, settings] = [text(source, "the source"), JSON.stringify(options)];
  return parse(run(() => wasm.optimise(code, settings)));
}
