/** Backends trust their callers, so every shape, axis and element is checked on its way in. */

import { checkArray, checkInteger, isInt32 } from "../../base/checks.js";
import { describe } from "../../base/describe.js";
import { ARRAY_TYPES, type DType } from "../../base/dtype.js";
import { ArgumentError, LimitError, ShapeError } from "../../base/errors.js";
import { formatShape, type Shape } from "../../base/layout.js";

export const MAX_RANK = 32;

/** Floats round, but integers take only what they can hold. */
export function takes(dtype: DType, value: number): boolean {
  return dtype === "int32" ? isInt32(value) : dtype !== "uint8" || (value & 255) === value;
}

/** A value to be stored in `dtype`. */
export function checkElement(what: string, value: unknown, dtype: DType): number {
  if (typeof value === "bigint") {
    const number = Number(value);
    if (Number.isFinite(number) && BigInt(number) === value) return checkElement(what, number, dtype);
    throw new ArgumentError(`${what} is ${value}n, which no dtype holds exactly. To round it, convert it with Number`);
  }
  if (typeof value === "number" && takes(dtype, value)) return value;
  const wanted = dtype === "int32" ? "an int32" : dtype === "uint8" ? "an integer from 0 to 255" : "a number";
  throw new ArgumentError(`${what} must be ${wanted}, not ${describe(value)}`);
}

/** Counts a negative axis from the last. `rank` is larger than the shape's where an axis is to be added. */
export function checkAxis(call: string, axis: unknown, shape: Shape, rank = shape.length): number {
  if (typeof axis === "number" && Number.isInteger(axis) && axis >= -rank && axis < rank) return (axis + rank) % rank;
  throw new ArgumentError(`${call}: there is no axis ${describe(axis)} in shape ${formatShape(shape)}`);
}

/** An axis that only a vector may leave out. NumPy flattens other shapes there, so any default would surprise someone. */
export function requireAxis(call: string, axis: unknown, shape: Shape): number {
  if (axis !== undefined || shape.length < 2) return checkAxis(call, axis === undefined ? 0 : axis, shape);
  throw new ArgumentError(
    `${call}: shape ${formatShape(shape)} needs an axis, such as { axis: 0 }, or flatten() first`,
  );
}

export function checkAxes(call: string, axes: readonly number[], shape: Shape): number[] {
  const checked: number[] = [];
  for (const axis of checkArray(`${call}: the axes`, axes)) {
    const at = checkAxis(call, axis, shape);
    if (checked.includes(at)) throw new ArgumentError(`${call}: the axes ${formatShape(axes)} name one axis twice`);
    checked.push(at);
  }
  return checked;
}

export function checkRank(call: string, rank: number): void {
  if (rank > MAX_RANK) throw new LimitError(`${call}: a tensor has at most ${MAX_RANK} axes, not ${rank}`);
}

/** Returns a copy, which the caller's later changes cannot reach. A `min` of −1 allows a length to be left open. */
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
  throw new ArgumentError(`${call}: dtype must be "float32", "float64", "int32" or "uint8", not ${describe(dtype)}`);
}
