// Checks of plain arguments. The bindings would coerce a wrong one, silently.

/** An exact integer. */
export type Integer = number | bigint;

export function describe(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value);
  return value instanceof Object ? `an object of class ${value.constructor.name}` : String(value);
}

export function text(value: unknown, what: string): string {
  if (typeof value === "string") return value;
  throw new TypeError(`${what} must be a string, not ${describe(value)}`);
}

/** The digits of an exact integer. */
export function digits(value: unknown, what: string): string {
  if (typeof value === "bigint" || Number.isSafeInteger(value)) return String(value);
  throw new TypeError(`${what} must be a safe integer or a bigint, not ${describe(value)}`);
}

/** A number that fits 32 bits, from `least` up. */
export function small(value: unknown, what: string, least = 0): number {
  if (typeof value === "number" && value === (value | 0) && value >= least) return value;
  throw new RangeError(`${what} must be a 32-bit integer from ${least} up, not ${describe(value)}`);
}

/** The elements of an array or a typed array. A hole becomes `undefined`. */
export function list(values: unknown, what: string): unknown[] {
  if (Array.isArray(values) || (ArrayBuffer.isView(values) && "length" in values)) {
    return Array.from(values as ArrayLike<unknown>);
  }
  throw new TypeError(`${what} must be an array, not ${describe(values)}`);
}

export function smalls(values: readonly number[], what: string): Uint32Array {
  return Uint32Array.from(list(values, what), (it) => small(it, `each of ${what}`));
}

/** An object that holds its entries as properties. A `Map` or a number would seem to have none. */
export function record<T>(value: T, what: string): T {
  if (typeof value === "object" && value !== null && !(Symbol.iterator in value)) return value;
  throw new TypeError(`${what} must be a plain object, not ${describe(value)}`);
}

/** The position of `value` among the `choices`. */
export function choice<T>(value: T, choices: readonly T[], what: string): number {
  const position = choices.indexOf(value);
  if (position >= 0) return position;
  throw new RangeError(`${what} must be one of ${choices.join(", ")}, not ${describe(value)}`);
}

/** Refuses what is left of an options object once the known ones are taken: most likely a typo. */
export function noOthers(rest: object): void {
  for (const name in rest) throw new TypeError(`there is no option ${describe(name)}`);
}
