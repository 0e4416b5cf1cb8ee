// Sets, maps, their unions and functions. The classes refer to each other, so they share a file.

import * as wasm from "#bindings";
import { choice, digits, type Integer, list, record, small } from "./arguments.js";
import { run } from "./engine.js";
import { adopt, type Class, coerce, Handle, produce, Value } from "./value.js";

/** A set, or its text. */
export type SetLike = IntSet | string;
/** A map, or its text. */
export type MapLike = IntMap | string;
/** Sets in one space or several, or their text. */
export type UnionSetLike = UnionSet | SetLike;
/** Maps in one space or several, or their text. */
export type UnionMapLike = UnionMap | MapLike;

const DIM_KINDS = ["param", "in", "out"] as const;
/** Parameters, a map's inputs, or its outputs. The dimensions of a set are `out`. */
export type DimKind = (typeof DIM_KINDS)[number];

/** A transitive closure. If it is not exact, it holds the exact one. */
export interface Closure<T> {
  map: T;
  exact: boolean;
}

/** What sets, maps and their unions share. Operations match parameters by name. */
export abstract class Relation<Like> extends Value {
  /** @internal */
  get type(): Class<this> {
    return this.constructor as Class<this>;
  }

  /** @internal The result of an operation on this and an operand of type `type`. */
  with<T extends Value, R>(type: Class<T>, operand: unknown, call: (x: number, y: number) => R): R {
    const other = coerce(type, operand);
    return run(() => call(this.slot, other.slot));
  }

  /** @internal */
  unary<T extends Value>(type: Class<T>, call: (x: number) => number): T {
    return produce(type, () => call(this.slot));
  }

  /** @internal A result of this type. */
  binary(type: Class<Value>, operand: unknown, call: (x: number, y: number) => number): this {
    const other = coerce(type, operand);
    return produce(this.type, () => call(this.slot, other.slot));
  }

  /** The names of the parameters. */
  get parameters(): string[] {
    return run(() => wasm.parameter_names(this.slot));
  }

  /** How many conjunctions it is written as. */
  get disjunctCount(): number {
    return run(() => wasm.n_disjuncts(this.slot));
  }

  isEmpty(): boolean {
    return run(() => wasm.is_empty(this.slot));
  }

  isSubset(other: Like): boolean {
    return this.with(this.type, other, wasm.is_subset);
  }

  /** Whether both have the same points, however they are written. */
  isEqual(other: Like): boolean {
    return this.with(this.type, other, wasm.is_equal);
  }

  isDisjoint(other: Like): boolean {
    return this.with(this.type, other, wasm.is_disjoint);
  }

  /** The number of points, over all values of the parameters. It does not visit them. */
  count(): bigint {
    return BigInt(run(() => wasm.count(this.slot)));
  }

  intersect(other: Like): this {
    return this.binary(this.type, other, wasm.intersect);
  }

  union(other: Like): this {
    return this.binary(this.type, other, wasm.union);
  }

  subtract(other: Like): this {
    return this.binary(this.type, other, wasm.subtract);
  }

  /** The pairs `[a -> b]` of a point of each. */
  product(other: Like): this {
    return this.binary(this.type, other, wasm.product);
  }

  /** A simpler form that agrees with this one within `context`. */
  gist(context: Like): this {
    return this.binary(this.type, context, wasm.gist);
  }

  /** The parameter values for which it has points. */
  params(): IntSet {
    return this.unary(IntSet, wasm.params);
  }

  intersectParams(values: SetLike): this {
    return this.binary(IntSet, values, wasm.intersect_params);
  }

  gistParams(context: SetLike): this {
    return this.binary(IntSet, context, wasm.gist_params);
  }

  /** The lexicographically least point; of a map, the least output for each input. */
  lexmin(): this {
    return this.unary(this.type, wasm.lexmin);
  }

  /** The lexicographically greatest point; of a map, the greatest output for each input. */
  lexmax(): this {
    return this.unary(this.type, wasm.lexmax);
  }

  /** The same points in fewer disjuncts, where that is possible. */
  coalesce(): this {
    return this.unary(this.type, wasm.coalesce);
  }

  /** The same points, with floor divisions in place of `exists`. */
  computeDivs(): this {
    return this.unary(this.type, wasm.compute_divs);
  }

  /** The same points, with every implied equality written as one. */
  detectEqualities(): this {
    return this.unary(this.type, wasm.detect_equalities);
  }

  /** The same points, without the constraints that the others imply. */
  removeRedundancies(): this {
    return this.unary(this.type, wasm.remove_redundancies);
  }

  /** The same points, in disjuncts that do not overlap. */
  makeDisjoint(): this {
    return this.unary(this.type, wasm.make_disjoint);
  }
}

/** What sets and maps in a single space share. */
export abstract class SingleRelation<Like> extends Relation<Like> {
  /** The number of dimensions of a kind. */
  dimCount(kind: DimKind = "out"): number {
    const which = choice(kind, DIM_KINDS, "the kind");
    return run(() => wasm.n_dims(this.slot, which));
  }

  complement(): this {
    return this.unary(this.type, wasm.complement);
  }

  /** One of the points, with its parameters fixed; empty only if there is none. */
  sample(): this {
    return this.unary(this.type, wasm.sample);
  }

  affineHull(): this {
    return this.unary(this.type, wasm.affine_hull);
  }

  /** One conjunction that holds all points, made of shifted constraints of the disjuncts. */
  simpleHull(): this {
    return this.unary(this.type, wasm.simple_hull);
  }

  /** Not in `motzkin/sets`. */
  convexHull(): this {
    return this.unary(this.type, wasm.convex_hull);
  }

  /** `lexmin`, as a function of the parameters and inputs. */
  lexminFunction(): PwMultiAff {
    return this.unary(PwMultiAff, wasm.lexmin_function);
  }

  /** `lexmax`, as a function of the parameters and inputs. */
  lexmaxFunction(): PwMultiAff {
    return this.unary(PwMultiAff, wasm.lexmax_function);
  }

  /** The least value of an output dimension, as a function of the parameters and inputs. */
  dimMin(position: number): PwAff {
    small(position, "the position");
    return this.unary(PwAff, (x) => wasm.dim_min(x, position));
  }

  /** The greatest value of an output dimension, as a function of the parameters and inputs. */
  dimMax(position: number): PwAff {
    small(position, "the position");
    return this.unary(PwAff, (x) => wasm.dim_max(x, position));
  }

  /** The shadow without `count` dimensions from position `first` on. */
  projectOut(kind: DimKind, first: number, count = 1): this {
    return this.#onDims(wasm.project_out, kind, first, count);
  }

  /** Like `projectOut`, but the dimensions stay, with no constraints. */
  eliminate(kind: DimKind, first: number, count = 1): this {
    return this.#onDims(wasm.eliminate, kind, first, count);
  }

  /** Gives values to parameters, as in `fix({ n: 10 })`. */
  fix(values: Readonly<Record<string, Integer>>): this {
    return Object.entries(record(values, "the values")).reduce((fixed, [name, value]) => {
      const number = digits(value, `the value of ${name}`);
      return fixed.unary(this.type, (x) => wasm.fix(x, name, number));
    }, this);
  }

  #onDims(call: typeof wasm.eliminate, kind: DimKind, first: number, count: number): this {
    const which = choice(kind, DIM_KINDS, "the kind");
    small(first, "the position");
    small(count, "the count");
    return this.unary(this.type, (x) => call(x, which, first, count));
  }
}

/** Integer points in one space, such as `[n] -> { S[i, j] : 0 <= j <= i < n }`. */
export class IntSet extends SingleRelation<SetLike> {
  constructor(text: string) {
    super(wasm.Kind.Set, text);
  }

  /** The image under `map`. */
  apply(map: MapLike): this {
    return this.binary(IntMap, map, wasm.apply);
  }

  /** The map from each point to itself. */
  identity(): IntMap {
    return this.unary(IntMap, wasm.identity);
  }

  /** The map `a -> b` for a set of pairs `[a -> b]`. */
  unwrap(): IntMap {
    return this.unary(IntMap, wasm.unwrap);
  }

  /** Whether it is finite for each value of the parameters. */
  isBounded(): boolean {
    return run(() => wasm.is_bounded(this.slot));
  }

  /** Whether it holds the point, whose coordinates begin with the parameters. */
  has(point: readonly Integer[]): boolean {
    const coordinates = list(point, "a point").map((value) => digits(value, "a coordinate"));
    return run(() => wasm.contains(this.slot, coordinates));
  }

  /** The least value of `objective`: a bigint, `-Infinity`, or `undefined` if the set is empty. */
  min(objective: Aff | string): Integer | undefined {
    return optimum(this.with(Aff, objective, wasm.minimum));
  }

  /** The greatest value of `objective`: a bigint, `Infinity`, or `undefined` if the set is empty. */
  max(objective: Aff | string): Integer | undefined {
    return optimum(this.with(Aff, objective, wasm.maximum));
  }

  /** The points in lexicographic order, parameters first. There may be no end to them. */
  *[Symbol.iterator](): Generator<bigint[], void, void> {
    // The module keeps no cursor. Batches double, so that each point is visited twice on average.
    for (let first = 0, end = 16; ; first = end, end *= 2) {
      const lines = run(() => wasm.points(this.slot, first, end)).split("\n");
      for (const line of lines.slice(0, -1)) yield line.split(" ").slice(0, -1).map(BigInt);
      if (lines.length <= end - first) return;
    }
  }
}

function optimum(answer: string): Integer | undefined {
  if (answer === "") return undefined;
  return answer.endsWith("Infinity") ? Number(answer) : BigInt(answer);
}

/** What maps and their unions share. `Points` is the type of their domains. */
export interface MapOperations<Like, Points, PointsLike> {
  domain(): Points;
  range(): Points;
  /** The differences of output and input. */
  deltas(): Points;
  /** The set of pairs `[a -> b]`. */
  wrap(): Points;
  reverse(): this;
  /** This map, followed by `next`. */
  applyRange(next: Like): this;
  /** The pairs with `other` applied to their inputs. */
  applyDomain(other: Like): this;
  /** From an input of both to the pair of its outputs. */
  rangeProduct(other: Like): this;
  intersectDomain(set: PointsLike): this;
  intersectRange(set: PointsLike): this;
  gistDomain(context: PointsLike): this;
  gistRange(context: PointsLike): this;
  /** Whether no input has two outputs. */
  isSingleValued(): boolean;
  /** Whether no output has two inputs. */
  isInjective(): boolean;
  /** The pairs that one step or more link. Not in `motzkin/sets`. */
  transitiveClosure(): Closure<this>;
}

type Base<T> = abstract new (kind: number, source: string | Handle) => T;

/** `base` with the operations of maps. `points` is the class of their domains. */
function mapClass<T extends Relation<Like>, Like, Points extends Value, PointsLike>(
  base: Base<T>,
  points: Class<Points>,
): Base<T & MapOperations<Like, Points, PointsLike>> {
  abstract class AnyMap
    extends (base as Base<Relation<Like>>)
    implements MapOperations<Like, Points, PointsLike>
  {
    domain() {
      return this.unary(points, wasm.domain);
    }
    range() {
      return this.unary(points, wasm.range);
    }
    deltas() {
      return this.unary(points, this instanceof SingleRelation ? wasm.deltas : wasm.union_deltas);
    }
    wrap() {
      return this.unary(points, wasm.wrap);
    }
    reverse() {
      return this.unary(this.type, wasm.reverse);
    }
    applyRange(next: Like) {
      return this.binary(this.type, next, wasm.apply_range);
    }
    applyDomain(other: Like) {
      return this.binary(this.type, other, wasm.apply_domain);
    }
    rangeProduct(other: Like) {
      return this.binary(this.type, other, wasm.range_product);
    }
    intersectDomain(set: PointsLike) {
      return this.binary(points, set, wasm.intersect_domain);
    }
    intersectRange(set: PointsLike) {
      return this.binary(points, set, wasm.intersect_range);
    }
    gistDomain(context: PointsLike) {
      return this.binary(points, context, wasm.gist_domain);
    }
    gistRange(context: PointsLike) {
      return this.binary(points, context, wasm.gist_range);
    }
    isSingleValued() {
      return run(() => wasm.is_single_valued(this.slot));
    }
    isInjective() {
      return run(() => wasm.is_injective(this.slot));
    }
    transitiveClosure() {
      const [slot, exact] = run(() => wasm.transitive_closure(this.slot));
      return { map: adopt(this.type, slot as number), exact: exact === 1 };
    }
  }
  return AnyMap as unknown as Base<T & MapOperations<Like, Points, PointsLike>>;
}

/** Pairs of points in one space, such as `{ S[i] -> A[i + 1] }`. */
export class IntMap extends mapClass<SingleRelation<MapLike>, MapLike, IntSet, SetLike>(
  SingleRelation,
  IntSet,
) {
  constructor(text: string) {
    super(wasm.Kind.Map, text);
  }
}

/** Sets in several spaces, such as `{ S[i] : i >= 0; T[i, j] : j < i }`. */
export class UnionSet extends Relation<UnionSetLike> {
  constructor(source: SetLike) {
    super(wasm.Kind.UnionSet, source instanceof IntSet ? lifted(source) : source);
  }

  /** One set for each space. */
  get members(): IntSet[] {
    return members(this, IntSet);
  }

  /** The image under `map`. */
  apply(map: UnionMapLike): this {
    return this.binary(UnionMap, map, wasm.apply);
  }
}

/** Maps in several spaces, such as `{ S[i] -> A[i]; S[i] -> B[i, 0] }`. */
export class UnionMap extends mapClass<
  Relation<UnionMapLike>,
  UnionMapLike,
  UnionSet,
  UnionSetLike
>(Relation, UnionSet) {
  constructor(source: MapLike) {
    super(wasm.Kind.UnionMap, source instanceof IntMap ? lifted(source) : source);
  }

  /** One map for each space. */
  get members(): IntMap[] {
    return members(this, IntMap);
  }
}

function lifted(single: Value): Handle {
  return new Handle(run(() => wasm.to_union(single.slot)));
}

function members<T extends Value>(union: Value, type: Class<T>): T[] {
  const length = run(() => wasm.n_members(union.slot));
  return Array.from({ length }, (_, at) => produce(type, () => wasm.member(union.slot, at)));
}

/** A quasi-affine function with one value, such as `{ [i, j] -> [(i + floor(j / 2))] }`. */
export class Aff extends Value {
  constructor(text: string) {
    super(wasm.Kind.Aff, text);
  }
}

/** A function that is quasi-affine on each of several pieces. */
export abstract class Piecewise extends Value {
  /** Where it is defined. */
  domain(): IntSet {
    return produce(IntSet, () => wasm.function_domain(this.slot));
  }
}

/** A piecewise function with one value. */
export class PwAff extends Piecewise {
  constructor(text: string) {
    super(wasm.Kind.PwAff, text);
  }
}

/** A piecewise function with a tuple of values. */
export class PwMultiAff extends Piecewise {
  constructor(text: string) {
    super(wasm.Kind.PwMultiAff, text);
  }
}
