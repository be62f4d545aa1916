/** Backends trust their callers, so every argument is checked on its way in. Each check returns what it passes. */

import { ARRAY_TYPES, type DType } from "../base/dtype.js";
import { ArgumentError, LimitError, ShapeError } from "../base/errors.js";
import { formatShape, type Shape } from "../base/layout.js";

/** Kernels count elements in 32 bits. */
export const MAX_ELEMENTS = 2 ** 31 - 1;

export const MAX_RANK = 32;

/** A short account of a value that was not what a call wanted. */
export function describe(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value === "function") return "a function";
  if (typeof value !== "object" || value === null) return String(value);
  const type = value.constructor?.name || "Object";
  return `${/^[AEIO]/.test(type) ? "an" : "a"} ${type}`;
}

export function isInt32(value: number): boolean {
  return (value | 0) === value;
}

export function checkNumber(what: string, value: unknown): number {
  if (typeof value !== "number") throw new ArgumentError(`${what} must be a number, not ${describe(value)}`);
  return value;
}

export function checkFinite(what: string, value: unknown): number {
  if (!Number.isFinite(value)) throw new ArgumentError(`${what} must be a finite number, not ${describe(value)}`);
  return value as number;
}

/** Both bounds are included. */
export function checkInteger(what: string, value: unknown, min = -Infinity, max = Infinity): number {
  if (typeof value === "number" && Number.isSafeInteger(value) && value >= min && value <= max) return value + 0;
  if (max < min) throw new ArgumentError(`${what} is ${describe(value)}, but there is nothing to choose from`);
  const range = max < Infinity ? ` from ${min} to ${max}` : min > -Infinity ? ` of at least ${min}` : "";
  throw new ArgumentError(`${what} must be an integer${range}, not ${describe(value)}`);
}

/** A value to be stored in `dtype`. Floats round, but int32 takes only what it can hold. */
export function checkElement(what: string, value: unknown, dtype: DType): number {
  if (typeof value === "number" && (dtype !== "int32" || isInt32(value))) return value;
  throw new ArgumentError(`${what} must be ${dtype === "int32" ? "an int32" : "a number"}, not ${describe(value)}`);
}

export function checkFlag(what: string, value: unknown = false): boolean {
  if (typeof value !== "boolean") throw new ArgumentError(`${what} must be true or false, not ${describe(value)}`);
  return value;
}

export function checkArray<Item>(what: string, value: readonly Item[]): readonly Item[] {
  if (!Array.isArray(value)) throw new ArgumentError(`${what} must be an array, not ${describe(value)}`);
  return value;
}

/** Counts a negative axis from the last. `rank` is larger than the shape's where an axis is to be added. */
export function checkAxis(call: string, axis: unknown, shape: Shape, rank = shape.length): number {
  if (typeof axis === "number" && Number.isInteger(axis) && axis >= -rank && axis < rank) return (axis + rank) % rank;
  throw new ArgumentError(`${call}: there is no axis ${describe(axis)} in shape ${formatShape(shape)}`);
}

export function checkAxes(call: string, axes: readonly number[], shape: Shape): number[] {
  const checked = Array.from(checkArray(`${call}: the axes`, axes), (axis) => checkAxis(call, axis, shape));
  if (new Set(checked).size < checked.length) {
    throw new ArgumentError(`${call}: the axes ${formatShape(axes)} name one axis twice`);
  }
  return checked;
}

export function checkRank(call: string, rank: number): void {
  if (rank > MAX_RANK) throw new LimitError(`${call}: a tensor has at most ${MAX_RANK} axes, not ${rank}`);
}

/** Returns a copy, which the caller's later changes cannot reach. A `min` of −1 admits the wildcard. */
export function checkShape(call: string, shape: Shape, min = 0): number[] {
  checkRank(call, checkArray(`${call}: a shape`, shape).length);
  const lengths: number[] = [];
  for (const length of shape) lengths.push(checkInteger(`${call}: each length of a shape`, length, min));
  return lengths;
}

export function checkMatrix(what: string, shape: Shape): void {
  if (shape.length !== 2) throw new ShapeError(`${what} must be a matrix, but has shape ${formatShape(shape)}`);
}

export function checkDType(call: string, dtype: unknown): DType {
  if (typeof dtype === "string" && Object.hasOwn(ARRAY_TYPES, dtype)) return dtype as DType;
  throw new ArgumentError(`${call}: dtype must be "float32", "float64" or "int32", not ${describe(dtype)}`);
}

const NO_OPTIONS = Object.freeze({});

/** Refuses what would otherwise be ignored in silence, such as `sum(0)` or `sum({ dim: 0 })`. */
export function checkOptions<Options extends object>(
  call: string,
  options: Options | undefined,
  names: readonly (keyof Options & string)[],
): Partial<Options> {
  if (options === undefined) return NO_OPTIONS;
  if (typeof options !== "object" || options === null || Array.isArray(options) || Symbol.toStringTag in options) {
    throw new ArgumentError(`${call} takes its options as { ${names.join(", ")} }, not as ${describe(options)}`);
  }
  for (const name in options) {
    if (!names.includes(name)) throw new ArgumentError(`${call} has no option "${name}", only ${names.join(", ")}`);
  }
  return options;
}
