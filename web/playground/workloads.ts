// Arguments for a function that came with none. Every integer gets one size, and each array is as
// long as the model says that its accesses reach.

import { isInteger, type Workload } from "./messages.js";
import { type ArrayUse, IntSet, type Parameter, type Signature } from "./motzkin.js";

/** For all arrays of one version. */
const MAX_BYTES = 192 << 20;
/** They grow by about √2, and avoid powers of two, which would make the original look too bad. */
const SIZES = Array.from({ length: 42 }, (_, step) => 10 * Math.round(2 ** (step / 2 + 1)));
/** The widest scalar. */
const MAX_ELEMENT_BYTES = 8;

/** The workload of the given size, or else all that fit the memory, from the smallest up. */
export function workloads(signature: Signature, arrays: ArrayUse[], size?: number): Workload[] {
  const isSized = signature.parameters.some(({ type }) => isInteger(type));
  const found = [];
  for (const each of size ? [size] : isSized ? SIZES : SIZES.slice(0, 1)) {
    const bytes = signature.parameters.map((parameter) => bytesFor(parameter, arrays, each));
    if (bytes.reduce((sum, part) => sum + part, 0) > MAX_BYTES) break;
    found.push({ size: each, bytes });
  }
  if (found.length === 0) throw new Error(`the arrays would take more than ${MAX_BYTES >> 20} MB`);
  return found;
}

function bytesFor(parameter: Parameter, arrays: ArrayUse[], size: number): number {
  if (parameter.type !== "pointer") return 0;
  const uses = arrays.filter(({ name }) => name === parameter.name);
  const guess = MAX_ELEMENT_BYTES * (size + 1) ** 2;
  return parameter.bytes ?? (uses.length ? Math.max(...uses.map((it) => reach(it, size))) : guess);
}

/** The bytes up to the last element. A row of unknown length is taken to be at least `size` long. */
function reach({ elements, strides }: ArrayUse, size: number): number {
  const general = new IntSet(elements);
  const touched = general.fix(Object.fromEntries(general.parameters.map((name) => [name, size])));
  const names = strides.map((_, position) => `x${position}`);
  return strides.reduceRight<number>((inner, stride, position) => {
    const last = Number(touched.max(`{ [${names}] -> [(x${position})] }`) ?? 0);
    const length = Number.isFinite(last) ? last + 1 : size;
    return (stride ?? inner) * (position === 0 ? Math.max(length, 1) : Math.max(length, size) + 2);
  }, MAX_ELEMENT_BYTES);
}
