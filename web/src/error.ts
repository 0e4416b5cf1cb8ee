/**
 * What went wrong.
 *
 * - `syntax`: the text cannot be read.
 * - `space`: the operands' tuples do not fit together, or a dimension does not exist.
 * - `unbounded`: an optimum or a count was asked for, and there is none.
 * - `unschedulable`: no affine schedule respects the dependences.
 * - `unsupported`: this module cannot do that.
 * - `invalid`: any other operand for which the operation is not defined.
 * - `budget`: the search was given up. Nothing is known about the answer.
 * - `internal`: the module ran out of memory or stack, or has a bug. It has been started afresh.
 */
export type ErrorKind =
  | "syntax"
  | "space"
  | "unbounded"
  | "unschedulable"
  | "unsupported"
  | "invalid"
  | "budget"
  | "internal";

/** A failed operation. All values stay valid, and further operations work as before. */
export class MotzkinError extends Error {
  override readonly name = "MotzkinError";
  readonly kind: ErrorKind;
  /** The message without its place. */
  readonly reason: string;
  /** The line of the fault, from 1, if it is at a place in a text. */
  readonly line: number | undefined;
  /** The column of the fault, from 1, in code points. */
  readonly column: number | undefined;
  /** The file of the fault, if the text is source code. */
  readonly file: string | undefined;

  constructor(kind: ErrorKind, reason: string, line?: number, column?: number, file?: string) {
    const place = [file, line, column].filter((part) => part !== undefined).join(":");
    super(place ? `${place}: ${reason}` : reason);
    this.kind = kind;
    this.reason = reason;
    this.line = line;
    this.column = column;
    this.file = file;
  }
}

let reported: MotzkinError | undefined;

/** @internal The module calls this, and then returns a dummy. An absent place is zero or empty. */
export function reportFailure(
  kind: ErrorKind,
  reason: string,
  line: number,
  column: number,
  file: string,
): void {
  reported = new MotzkinError(
    kind,
    reason,
    line || undefined,
    column || undefined,
    file || undefined,
  );
}

/** @internal The failure that the last call into the module reported, if it did. */
export function takeFailure(): MotzkinError | undefined {
  const failure = reported;
  reported = undefined;
  return failure;
}
