/** Ordinary JavaScript data, in the forms that a tensor can be made from. */

import { isInt32 } from "../../base/checks.js";
import { describe } from "../../base/describe.js";
import { ARRAY_TYPES, type DType, dtypeOf, saturate, type TypedArray, type TypedArrayOf } from "../../base/dtype.js";
import { ShapeError } from "../../base/errors.js";
import { formatShape, type Shape, sizeOf } from "../../base/layout.js";
import type { Device } from "../memory/device.js";
import { checkDType, checkElement, checkRank, checkShape, takes } from "./checks.js";

/** Any typed array. */
export type NumberArray = (ArrayLike<number> | ArrayLike<bigint>) & ArrayBufferView;

/** A number, or arrays of them to any depth. */
export type NestedNumbers = number | NestedNumbers[];

/** The numbers of a tensor of `Rank` axes, as nested arrays. */
export type NestedOfRank<Rank extends number> = Rank extends 0 | 1 | 2 | 3 | 4
  ? [number, number[], number[][], number[][][], number[][][][]][Rank]
  : NestedNumbers;

/** A number, or arrays and typed arrays of them to any depth. */
export type NestedData = number | bigint | NumberArray | readonly NestedData[];

/** What `JSON.stringify` writes for a tensor, and `engine.tensor` takes back. */
export interface TensorJson {
  /** The type of the elements. */
  readonly dtype: DType;
  /** The length of each axis. */
  readonly shape: Shape;
  /** The elements in row-major order. Those that JSON has no number for are strings. */
  readonly data: readonly (number | "NaN" | "Infinity" | "-Infinity")[];
}

/** Nested arrays; flat row-major data with its shape, as the readers of `stridewise/io` return it; or an image's pixels. */
export type TensorData =
  | NestedData
  | TensorJson
  | { readonly rows: number; readonly cols: number; readonly data: NumberArray | readonly number[] }
  | { readonly shape: Shape; readonly data: NumberArray | readonly number[] }
  | { readonly width: number; readonly height: number; readonly data: NumberArray };

type Image = Extract<TensorData, { width: number }>;

export interface HostArray {
  readonly shape: Shape;
  readonly data: TypedArray;
}

function isTypedArray(value: unknown): value is NumberArray {
  return ArrayBuffer.isView(value) && "length" in value;
}

export function isList(value: unknown): value is ArrayLike<unknown> {
  return Array.isArray(value) || isTypedArray(value);
}

/** The name of a typed array's class, by its tag, so that arrays from another realm are known too. */
function typeOf(list: unknown): string {
  return isTypedArray(list) ? Reflect.get(list, Symbol.toStringTag) : "Array";
}

function isBytes(list: unknown): list is Uint8Array {
  return typeOf(list).startsWith("Uint8");
}

/** The shape of nested arrays, judging by the first element at each depth. */
function shapeOf(call: string, nested: unknown): Shape {
  const shape: number[] = [];
  for (let level = nested; isList(level); level = level[0]) checkRank(call, shape.push(level.length));
  return shape;
}

/** The innermost arrays of data that has `rank` axes. */
function rowsOf(nested: unknown, rank: number): ArrayLike<unknown>[] {
  if (rank === 0) return [[nested]];
  let rows = [nested];
  for (let axis = 1; axis < rank; axis++) rows = rows.filter(Array.isArray).flat();
  return rows.filter(isList);
}

/** Whether all the values are integers, and float32 would change one. */
export function roundsIntegers(rows: readonly ArrayLike<unknown>[]): boolean {
  let rounds = false;
  for (const row of rows) {
    for (let i = 0; i < row.length; i++) {
      const value = row[i];
      if (typeof value !== "bigint" && !Number.isSafeInteger(value)) return false;
      rounds ||= Math.fround(Number(value)) !== Number(value);
    }
  }
  return rounds;
}

/** The dtype of values for which none was named: float32, unless it would change integers. */
export function defaultDType(device: Device, rows: readonly ArrayLike<unknown>[]): DType {
  const types = new Set(rows.map(typeOf));
  const hasFloat64 = device.widestFloat === "float64";
  if (types.has("Float64Array")) return "float64";
  if (types.has("Int32Array") && types.size === 1) return "int32";
  if (types.has("Uint8ClampedArray") && types.size === 1) return "uint8";
  if (hasFloat64 && [...types].some((type) => /^(Int32|Uint32|Big)/.test(type))) return "float64";
  const areSmall = [...types].every((type) => /nt(8|16)/.test(type));
  if (areSmall || types.has("Float32Array") || !roundsIntegers(rows)) return "float32";
  return hasFloat64 ? "float64" : "int32";
}

function flatten(call: string, nested: unknown, shape: Shape, dtype: DType): TypedArray {
  const data = new ARRAY_TYPES[dtype](sizeOf(shape));
  if (shape.length === 0) return data.fill(checkElement(`${call}: data that is not an array`, nested, dtype));
  const path: number[] = [];
  const place = () => `${call}: data${path.map((index) => `[${index}]`).join("")}`;
  let filled = 0;
  const visit = (list: unknown): void => {
    const axis = path.length;
    if (!isList(list) || list.length !== shape[axis]) {
      const found = isList(list) ? `has length ${list.length}` : `is ${describe(list)}`;
      throw new ShapeError(
        `${place()} ${found}, where shape ${formatShape(shape)} needs an array of length ${shape[axis]}`,
      );
    }
    for (let i = 0; i < list.length; i++) {
      const item = list[i];
      if (axis < shape.length - 1) {
        path.push(i);
        visit(item);
        path.pop();
      } else if (typeof item === "number" && takes(dtype, item)) data[filled++] = item;
      else if (typeof item === "bigint" && dtype !== "uint8" && isInt32(Number(item))) data[filled++] = Number(item);
      else if (isList(item))
        throw new ShapeError(`${place()}[${i}] is an array, where shape ${formatShape(shape)} needs a number`);
      else data[filled++] = checkElement(`${place()}[${i}]`, item, dtype);
    }
  };
  visit(nested);
  return data;
}

const NON_FINITE: readonly unknown[] = ["NaN", "Infinity", "-Infinity"];

export function toJson(data: TypedArray, shape: Shape): TensorJson {
  const spell = (value: number) => (Number.isFinite(value) ? value : (String(value) as "NaN"));
  return { dtype: dtypeOf(data), shape, data: Array.from(data, spell) };
}

function isImage(source: object): source is Image {
  return "width" in source && !("shape" in source || "rows" in source);
}

function pixelsOf(call: string, { width, height, data }: Image): ReturnType<typeof unwrap> {
  const channels = data?.length / sizeOf(checkShape(`${call}'s height and width`, [height, width]));
  if (!(Number.isInteger(channels) && channels > 0)) {
    throw new ShapeError(`${call}: an image of ${width} by ${height} pixels cannot have ${data?.length} values`);
  }
  return { nested: data, shape: [height, width, channels], dtype: isBytes(data) ? "uint8" : undefined };
}

/** The values in `source`, with the shape and dtype that it states, if any. */
function unwrap(call: string, source: TensorData): { nested: unknown; shape?: Shape; dtype?: DType } {
  if (typeof source !== "object" || source === null || !("data" in source)) return { nested: source };
  if (isImage(source)) return pixelsOf(call, source);
  const shape = "shape" in source ? source.shape : [source.rows, source.cols];
  if (!("dtype" in source && source.dtype && Array.isArray(source.data))) return { nested: source.data, shape };
  const nested = source.data.map((value) => (NON_FINITE.includes(value) ? Number(value) : value));
  return { nested, shape, dtype: checkDType(call, source.dtype) };
}

/**
 * Checks `source` and lays it out flat. The result may be the caller's own array.
 * @internal
 */
export function toHostArray(device: Device, call: string, source: TensorData, dtype?: DType, shape?: Shape): HostArray {
  const { nested, ...stated } = unwrap(call, source);
  const found = shapeOf(call, nested);
  const wanted = shape ?? stated.shape;
  const finalShape = wanted === undefined ? found : checkShape(call, wanted);
  if (sizeOf(finalShape) !== sizeOf(found)) {
    throw new ShapeError(`${call}: shape ${formatShape(finalShape)} does not hold the ${sizeOf(found)} values given`);
  }
  device.checkFits(finalShape, "float32");
  const finalDType = dtype ?? stated.dtype ?? defaultDType(device, rowsOf(nested, found.length));
  device.checkFits(finalShape, finalDType);
  const type = ARRAY_TYPES[finalDType];
  // Every dtype holds every byte, so those need no check.
  if (typeOf(nested) !== type.name && !isBytes(nested)) {
    return { shape: finalShape, data: flatten(call, nested, found, finalDType) };
  }
  const data = (
    isBytes(nested) ? new Uint8ClampedArray(nested.buffer, nested.byteOffset, nested.length) : nested
  ) as TypedArray;
  return { shape: finalShape, data: data instanceof type && !device.borrowed.has(data.buffer) ? data : new type(data) };
}

/** `data` itself if it has the dtype, and otherwise a copy, converted as a backend would. */
export function convert<Type extends DType>(data: TypedArray, dtype: Type): TypedArrayOf<Type> {
  if (dtypeOf(data) === dtype) return data as TypedArrayOf<Type>;
  return (dtype === "int32" ? Int32Array.from(data, saturate) : new ARRAY_TYPES[dtype](data)) as TypedArrayOf<Type>;
}

/** Apart from the lists of rows, so that V8 learns that these arrays hold only numbers, and does not box each. */
function rowOf(data: TypedArray, start: number, length: number): number[] {
  const row = new Array<number>(length);
  for (let i = 0; i < length; i++) row[i] = data[start + i];
  return row;
}

/** The reverse of flattening. */
export function nest(data: TypedArray, shape: Shape): NestedNumbers {
  if (shape.length === 0) return data[0];
  const length = shape[shape.length - 1];
  let next = 0;
  const build = (axis: number): NestedNumbers => {
    if (axis === shape.length - 1) return rowOf(data, length * next++, length);
    const list: NestedNumbers[] = [];
    for (let i = 0; i < shape[axis]; i++) list.push(build(axis + 1));
    return list;
  };
  return build(0);
}
