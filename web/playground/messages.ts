// What the page and its workers say to each other.

import type { Inspection, Nest, OptimizeOptions, ScalarType, Signature, View } from "./motzkin.js";

/** The name of a C source in the places of failures. */
export const SOURCE_FILE = "input.c";

export type Language = "c" | "sets";

export interface Draft {
  language: Language;
  source: string;
}

export interface Problem {
  reason: string;
  /** The place, if it is in the source. */
  line?: number | undefined;
  column?: number | undefined;
}

export type Reply<T> = { answer: T } | { problem: Problem };

/** A nest of a C file, or all of a text in set notation. */
export interface Finding {
  nest?: Nest;
  stages?: Inspection & { model?: string };
}

export interface Analysis {
  findings: Finding[];
  /** The optimised C file. */
  code?: string;
}

/** Whether an argument of this type gets the size of a workload. */
export function isInteger(type: ScalarType): boolean {
  return /^[iu]\d/.test(type);
}

/** A size for all integer arguments, and the bytes that each pointer then needs. */
export interface Workload {
  size: number;
  bytes: number[];
}

/** Both versions of a function, and ever larger workloads to choose from. */
export interface Race {
  original: Uint8Array<ArrayBuffer>;
  optimized: Uint8Array<ArrayBuffer>;
  signature: Signature;
  workloads: Workload[];
}

export interface RaceResult {
  /** The integer arguments, each as `n = 100`. */
  integers: string[];
  /** The best times of a call, in milliseconds. */
  original: number;
  optimized: number;
  /** The array, or the returned value, in which the versions differ. */
  difference: string | undefined;
}

export interface AnalystCalls {
  analyse(draft: Draft, options: OptimizeOptions, view: View): Analysis;
  prepare(source: string, options: OptimizeOptions, name: string, size?: number): Race;
}

export interface RacerCalls {
  race(race: Race): Promise<RaceResult>;
}
