// Loops that scan a schedule.

import * as wasm from "#bindings";
import { noOthers } from "./arguments.js";
import { run } from "./engine.js";
import { IntSet, type SetLike, UnionMap, type UnionMapLike } from "./relations.js";
import { Schedule } from "./schedules.js";
import { coerce } from "./value.js";

/** A statement. A loop runs while its counter is at most `last`, or for ever if that is null. */
export type AstNode =
  | { kind: "block"; children: AstNode[] }
  | {
      kind: "for";
      counter: string;
      first: AstExpression;
      last: AstExpression | null;
      step: bigint;
      coincident: boolean;
      body: AstNode;
    }
  | { kind: "if"; condition: AstExpression; consequent: AstNode; alternate: AstNode | null }
  | { kind: "let"; name: string; value: AstExpression; body: AstNode }
  | { kind: "mark"; label: string; body: AstNode }
  | { kind: "call"; statement: string; arguments: AstExpression[] };

export type AstExpression =
  | { kind: "integer"; value: bigint }
  | { kind: "boolean"; value: boolean }
  | { kind: "name"; name: string }
  | { kind: "negation"; operand: AstExpression }
  | { kind: "binary"; operator: AstOperator; left: AstExpression; right: AstExpression }
  | {
      kind: "select";
      condition: AstExpression;
      consequent: AstExpression;
      alternate: AstExpression;
    };

/** Divisors are positive. `floordiv` rounds down; `div` and `rem` may round either way. */
export type AstOperator =
  | ("add" | "sub" | "mul" | "floordiv" | "div" | "rem" | "min" | "max")
  | ("eq" | "ne" | "lt" | "le" | "gt" | "ge" | "and" | "or");

export interface AstOptions {
  /** What is known of the parameters. */
  context?: SetLike;
  /** For a schedule that is a map: isl's AST options, such as `{ [i, j] -> unroll[1] }`. */
  options?: UnionMapLike;
}

/** Generated loops. */
export class Ast {
  readonly #code: string;
  #root: AstNode | string;

  /** @internal */
  constructor([code, json]: string[]) {
    this.#code = code as string;
    this.#root = json as string;
  }

  /** The loops as plain objects. */
  get root(): AstNode {
    if (typeof this.#root === "string") {
      const exact = (key: string, value: unknown) =>
        (key === "value" || key === "step") && typeof value === "string" ? BigInt(value) : value;
      this.#root = JSON.parse(this.#root, exact) as AstNode;
    }
    return this.#root;
  }

  /** The loops as C. */
  toString(): string {
    return this.#code;
  }
}

/** Loops that run each instance once, in the order of a tree or of a map to time vectors. */
export function generateAst(order: Schedule | UnionMapLike, settings: AstOptions = {}): Ast {
  const { context = "{ : }", options, ...rest } = settings;
  noOthers(rest);
  const known = coerce(IntSet, context);
  if (order instanceof Schedule) {
    if (options !== undefined) throw new TypeError("a tree holds its own `options`");
    return new Ast(run(() => wasm.loops_of_tree(order.slot, known.slot)));
  }
  const [map, wishes] = [coerce(UnionMap, order), coerce(UnionMap, options ?? "{ }")];
  return new Ast(run(() => wasm.loops_of_map(map.slot, known.slot, wishes.slot)));
}
