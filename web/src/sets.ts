// The entry point `motzkin/sets`: sets and maps alone, with a smaller module.

export type { Integer } from "./arguments.js";
export { memoryUsage, withBudget } from "./engine.js";
export { type ErrorKind, MotzkinError } from "./error.js";
export type {
  Closure,
  DimKind,
  MapLike,
  SetLike,
  UnionMapLike,
  UnionSetLike,
} from "./relations.js";
export { Aff, IntMap, IntSet, PwAff, PwMultiAff, UnionMap, UnionSet } from "./relations.js";
