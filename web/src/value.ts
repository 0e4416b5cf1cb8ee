// Values that the garbage collector owns.
//
// Finalisers do not run during a synchronous loop, so they could not keep the module's memory flat.
// Instead the module keeps only the latest few hundred values, and each object knows how to put its
// value back: from packed bytes, or by repeating the call that made it. Most results are dropped
// before they are evicted, so a cheap call is not worth packing for.

import * as wasm from "#bindings";
import { describe } from "./arguments.js";
import { generation, isResident, note, packed, repeat, run } from "./engine.js";

/** Small values share buffers of this size, which are much cheaper than one each. */
const SLAB_BYTES = 8192;
/** A call that takes more steps is not repeated. */
const MAX_RECIPE_STEPS = 5000;
/** A recipe keeps its operands alive, so a chain of recipes is no longer than this. */
const MAX_RECIPE_DEPTH = 2;

let slab = new Uint8Array(0);
let slabUsed = 0;
/** The longest chain of recipes behind the operands of the present call. */
let operandDepth = 0;

/** Where a value is in the module's table, and how to put it there again. */
export class Handle {
  generation = generation;
  depth = 0;
  /** A recipe, or the packed bytes. */
  source: (() => number) | Uint8Array;

  constructor(
    public slot: number,
    recipe?: () => number,
  ) {
    note(slot);
    this.source = recipe ?? bytesOf(slot);
    if (recipe) this.depth = operandDepth + 1;
  }

  resident(kind: number): number {
    if (!isResident(this.slot, this.generation)) {
      if (typeof this.source === "function") {
        const slot = note(repeat(this.source));
        [this.source, this.slot, this.depth] = [bytesOf(slot), slot, 0];
      } else this.slot = note(wasm.unpack(kind, this.source));
      this.generation = generation;
    }
    operandDepth = Math.max(operandDepth, this.depth);
    return this.slot;
  }
}

function bytesOf(slot: number): Uint8Array {
  const bytes = packed(slot);
  if (slabUsed + bytes.length > slab.length) {
    slab = new Uint8Array(Math.max(SLAB_BYTES, bytes.length));
    slabUsed = 0;
  }
  slab.set(bytes, slabUsed);
  slabUsed += bytes.length;
  return slab.subarray(slabUsed - bytes.length, slabUsed);
}

export type Class<T> = new (text: string) => T;

/** An immutable value. It needs no freeing. */
export abstract class Value {
  readonly #kind: wasm.Kind;
  readonly #handle: Handle;

  /** @internal */
  constructor(kind: wasm.Kind, source: string | Handle | Value) {
    this.#kind = kind;
    if (source instanceof Handle) this.#handle = source;
    else if (typeof source === "string") {
      this.#handle = new Handle(run(() => wasm.parse(kind, source)));
    } else if (source instanceof Value && source.#kind === kind) this.#handle = source.#handle;
    else {
      const { name } = new.target;
      const isTwin = (source as object | undefined)?.constructor?.name === name;
      const given = isTwin ? "one from another entry point" : describe(source);
      throw new TypeError(`expected ${name} or its text, not ${given}`);
    }
  }

  /** @internal Where the value is in the module's table. Use it only inside `run`. */
  get slot(): number {
    return this.#handle.resident(this.#kind);
  }

  /** The value in isl's notation, which its constructor reads. */
  toString(): string {
    return run(() => wasm.print(this.slot));
  }

  /** The same as `toString`. */
  toJSON(): string {
    return this.toString();
  }

  /** @internal */
  [Symbol.for("nodejs.util.inspect.custom")](): string {
    return `${this.constructor.name} ${this}`;
  }
}

/** @internal The object for a value that has just entered the module's table. */
export function adopt<T extends Value>(type: Class<T>, slot: number, recipe?: () => number): T {
  return new type(new Handle(slot, recipe) as unknown as string);
}

/** @internal The object for the result of `call`, which must depend on immutable values only. */
export function produce<T extends Value>(type: Class<T>, call: () => number): T {
  operandDepth = 0;
  const slot = run(call);
  const isRecipe = operandDepth < MAX_RECIPE_DEPTH && wasm.latest_steps() <= MAX_RECIPE_STEPS;
  return adopt(type, slot, isRecipe ? call : undefined);
}

/** @internal The operand itself if it has the type, and otherwise what its constructor makes. */
export function coerce<T extends Value>(type: Class<T>, operand: unknown): T {
  return operand instanceof type ? operand : new type(operand as string);
}
