// C functions as WebAssembly modules.

import * as wasm from "#bindings";
import { run } from "../src/engine.js";
import { parse } from "../src/json.js";
import type { OptimizeOptions } from "../src/sources.js";

/** Here `machine` is `sse2` by default, which is the model of WebAssembly's vectors. */
export interface CompileOptions extends Omit<OptimizeOptions, "parallel"> {
  /** The functions to export; by default, all of the file. */
  functions?: string[];
  /** False keeps the loops as they are written. */
  optimize?: boolean;
}

/** `i64` and `u64` are passed as bigints, and all others as numbers. */
export type ScalarType =
  | ("bool" | "i8" | "u8" | "i16" | "u16" | "i32" | "u32" | "i64" | "u64")
  | ("f32" | "f64" | "pointer");

export interface Parameter {
  name: string;
  type: ScalarType;
  /** For a pointer: the type of all accesses through it, if they agree. */
  element: ScalarType | null;
  /** For a pointer: whether the function may store through it. */
  isWritten: boolean;
  /** For a pointer that stands for a global variable: its size, if that is known. */
  bytes: number | null;
}

/** How to call an exported function. */
export interface Signature {
  name: string;
  /** The source's parameters, and then one pointer for each global variable that it uses. */
  parameters: Parameter[];
  result: ScalarType | null;
}

export interface Compiled {
  /**
   * The module. Instantiate it with the imports `{ math: Math }`. It exports the functions,
   * `memory`, and `__allocate(bytes)`, from which all arrays must come.
   */
  wasm: Uint8Array<ArrayBuffer>;
  signatures: Signature[];
}

/** Compiles the functions of a C file to WebAssembly with SIMD, with their nests optimised. */
export function compile(source: string, options: CompileOptions = {}): Compiled {
  const { functions = [], optimize = true, ...rest } = options;
  const [bytes, json] = run(() => wasm.compile(source, JSON.stringify(rest), functions, optimize));
  return { wasm: bytes, signatures: parse(json) };
}
