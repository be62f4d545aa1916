/** Ordinary JavaScript data, in the forms that a tensor can be made from. */

import { isInt32 } from "../../base/checks.js";
import { describe } from "../../base/describe.js";
import { ARRAY_TYPES, type DType, dtypeOf, saturate, type TypedArray, type TypedArrayOf } from "../../base/dtype.js";
import { ShapeError } from "../../base/errors.js";
import { formatShape, type Shape, sizeOf } from "../../base/layout.js";
import type { Device } from "../memory/device.js";
import { checkElement, checkRank, checkShape } from "./checks.js";

/** Any typed array of numbers. */
export type NumberArray = ArrayLike<number> & ArrayBufferView;

/** A number, or arrays of them to any depth. */
export type NestedNumbers = number | NestedNumbers[];

/** The numbers of a tensor of `Rank` axes, as nested arrays. */
export type NestedOfRank<Rank extends number> = Rank extends 0 | 1 | 2 | 3 | 4
  ? [number, number[], number[][], number[][][], number[][][][]][Rank]
  : NestedNumbers;

/** A number, or arrays and typed arrays of them to any depth. */
export type NestedData = number | NumberArray | readonly NestedData[];

/** Nested arrays, or flat row-major data with its shape, as the readers of `stridewise/io` return it. */
export type TensorData =
  | NestedData
  | { readonly rows: number; readonly cols: number; readonly data: NumberArray | readonly number[] }
  | { readonly shape: Shape; readonly data: NumberArray | readonly number[] };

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

/** By its tag, so that arrays from another realm are known too. */
function dtypeHeldBy(value: unknown): DType | undefined {
  const tag = isTypedArray(value) && Reflect.get(value, Symbol.toStringTag);
  return (Object.keys(ARRAY_TYPES) as DType[]).find((dtype) => ARRAY_TYPES[dtype].name === tag);
}

/** The shape and dtype that the first element at each depth suggests. */
function survey(call: string, nested: unknown): { shape: Shape; dtype: DType } {
  const shape: number[] = [];
  let innermost: unknown;
  for (let level = nested; isList(level); level = level[0]) {
    checkRank(call, shape.push(level.length));
    innermost = level;
  }
  return { shape, dtype: dtypeHeldBy(innermost) ?? "float32" };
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
      } else if (typeof item === "number" && (dtype !== "int32" || isInt32(item))) data[filled++] = item;
      else if (isList(item))
        throw new ShapeError(`${place()}[${i}] is an array, where shape ${formatShape(shape)} needs a number`);
      else checkElement(`${place()}[${i}]`, item, dtype);
    }
  };
  visit(nested);
  return data;
}

/**
 * Checks `source` and lays it out flat. The result may be the caller's own array.
 * @internal
 */
export function toHostArray(device: Device, call: string, source: TensorData, dtype?: DType, shape?: Shape): HostArray {
  const wrapped = typeof source === "object" && source !== null && "data" in source;
  const nested = wrapped ? source.data : source;
  const found = survey(call, nested);
  const stated = shape ?? (wrapped ? ("shape" in source ? source.shape : [source.rows, source.cols]) : undefined);
  const finalShape = stated === undefined ? found.shape : checkShape(call, stated);
  if (sizeOf(finalShape) !== sizeOf(found.shape)) {
    throw new ShapeError(
      `${call}: shape ${formatShape(finalShape)} does not hold the ${sizeOf(found.shape)} values given`,
    );
  }
  const finalDType = dtype ?? found.dtype;
  device.checkFits(finalShape, finalDType);
  if (dtypeHeldBy(nested) !== finalDType)
    return { shape: finalShape, data: flatten(call, nested, found.shape, finalDType) };
  const data = nested as TypedArray;
  const asItIs = data instanceof ARRAY_TYPES[finalDType] && !device.lent.has(data.buffer);
  return { shape: finalShape, data: asItIs ? data : new ARRAY_TYPES[finalDType](data) };
}

/** `data` itself if it has the dtype, and otherwise a copy, converted as a backend would. */
export function convert<Type extends DType>(data: TypedArray, dtype: Type): TypedArrayOf<Type> {
  if (dtypeOf(data) === dtype) return data as TypedArrayOf<Type>;
  return (dtype === "int32" ? Int32Array.from(data, saturate) : new ARRAY_TYPES[dtype](data)) as TypedArrayOf<Type>;
}

/** The reverse of flattening. */
export function nest(data: TypedArray, shape: Shape): NestedNumbers {
  let next = 0;
  const build = (axis: number): NestedNumbers => {
    if (axis === shape.length) return data[next++];
    const list: NestedNumbers[] = [];
    for (let i = 0; i < shape[axis]; i++) list.push(build(axis + 1));
    return list;
  };
  return build(0);
}
