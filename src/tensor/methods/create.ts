/** Making tensors. Sequences are computed on the host in float64, so they are the same on every backend. */

import { checkFinite, checkFlag, checkInteger, checkOptions } from "../../base/checks.js";
import { describe } from "../../base/describe.js";
import { ARRAY_TYPES, type DType } from "../../base/dtype.js";
import { ArgumentError } from "../../base/errors.js";
import { narrow, rowMajorStrides, type Shape, sizeOf } from "../../base/layout.js";
import type { View } from "../../ops/view.js";
import { type Device, tracedRead } from "../memory/device.js";
import { checkTensor, refOf } from "../memory/storage-ref.js";
import { checkDType, checkElement, checkShape } from "./checks.js";
import { defaultDType, roundsIntegers, type TensorData, toHostArray } from "./host-data.js";
import type { DTypeOptions, LinspaceOptions, OffsetOptions, ResizeOptions, TensorOptions } from "./options.js";
import { assign, copyOf, readNow, upload, withContiguous } from "./transfer.js";
import { diagonal, reshape } from "./views.js";

/** How many generated values go to the backend at a time. */
const CHUNK = 65_536;

function dtypeOption(call: string, options: DTypeOptions | undefined, usual: DType = "float32"): DType {
  return checkDType(call, checkOptions(call, options, ["dtype"]).dtype ?? usual);
}

/** `valueAt` is called once for each row-major position, in order. */
export function generate(
  device: Device,
  call: string,
  shape: Shape,
  dtype: DType,
  valueAt: (i: number) => number,
): View {
  const what = `${call}: each value`;
  return device.allocateWith(shape, dtype, ({ block }) => {
    const size = sizeOf(shape);
    for (let start = 0; start < size; start += CHUNK) {
      const chunk = new ARRAY_TYPES[dtype](Math.min(CHUNK, size - start));
      for (let i = 0; i < chunk.length; i++) chunk[i] = checkElement(what, valueAt(start + i), dtype);
      device.backend.write(block, start, chunk);
    }
  });
}

export function fromData(device: Device, source: unknown, options?: TensorOptions): View {
  const { shape, dtype: wanted } = checkOptions("tensor", options, ["shape", "dtype"]);
  const dtype = wanted === undefined ? undefined : checkDType("tensor", wanted);
  const home = refOf(source)?.device;
  if (!home) return upload(device, toHostArray(device, "tensor", source as TensorData, dtype, shape));
  const view = checkTensor(home, "tensor", source);
  if (home !== device && device.recording) throw tracedRead("Copying from another engine");
  const data = home === device ? undefined : { shape: view.shape, data: readNow(home, "tensor", view) };
  if (data) return upload(device, toHostArray(device, "tensor", data, dtype, shape));
  const dense = { ...view, strides: rowMajorStrides(view.shape) };
  const { shape: finalShape, strides } = shape === undefined ? dense : reshape(dense, checkShape("tensor", shape));
  return { ...copyOf(device, view, view.shape, dtype ?? view.dtype), shape: finalShape, strides };
}

export function empty(device: Device, shape: Shape, options?: DTypeOptions): View {
  return device.allocate(checkShape("empty", shape), dtypeOption("empty", options));
}

export function full(device: Device, call: string, shape: Shape, value: number, options?: DTypeOptions): View {
  const dtype = dtypeOption(call, options, roundsIntegers([[value]]) ? defaultDType(device, [[value]]) : "float32");
  return copyOf(device, checkElement(`${call}: the value`, value, dtype), checkShape(call, shape), dtype);
}

/** Memory of the shape of `tensor`, and by default its dtype. Without a value, its contents are undefined. */
export function like(device: Device, call: string, tensor: unknown, options?: DTypeOptions, ...value: number[]): View {
  const { shape, dtype: own } = checkTensor(device, call, tensor);
  const dtype = dtypeOption(call, options, own);
  return value.length > 0 ? full(device, call, shape, value[0], { dtype }) : device.allocate(shape, dtype);
}

export function eye(device: Device, rows: number, cols: unknown, options?: DTypeOptions & OffsetOptions): View {
  if (typeof cols === "object" && cols && !options) return eye(device, rows, rows, cols);
  const { offset = 0, dtype } = checkOptions("eye", options, ["offset", "dtype"]);
  const shape = [rows, cols === undefined ? rows : cols].map((length) => checkInteger("eye: the size", length, 0));
  return device.allocateWith(shape, dtypeOption("eye", { dtype }), (view) => {
    assign(device, view, 0);
    assign(device, diagonal(view, checkInteger("eye: offset", offset)), 1);
  });
}

export function arange(device: Device, args: readonly (number | DTypeOptions | undefined)[]): View {
  const given = args.slice(0, args.findLastIndex((arg) => arg !== undefined) + 1);
  const options = typeof given.at(-1) === "object" ? (given.pop() as DTypeOptions) : undefined;
  const [first, second, third = 1] = given.length > 1 ? given : [0, given[0]];
  const start = checkFinite("arange: start", first);
  const end = checkFinite("arange: end", second);
  const step = checkFinite("arange: step", third);
  if (step === 0) throw new ArgumentError("arange: step must not be 0");
  let count = Math.max(0, Math.ceil((end - start) / step));
  // Rounding in the division can let the end itself in, as for 1 to 1.3 by 0.1.
  if (count > 0 && (end - (start + (count - 1) * step)) * Math.sign(step) <= 0) count--;
  const valueAt = (i: number) => start + i * step;
  // If float32 holds the two values at each end, it holds all that are between.
  const ends = [0, 1, count - 2, count - 1].filter((i) => i >= 0 && i < count).map(valueAt);
  return generate(device, "arange", [count], dtypeOption("arange", options, defaultDType(device, [ends])), valueAt);
}

export function linspace(device: Device, start: number, end: number, count: number, options?: LinspaceOptions): View {
  const { endpoint = true, dtype } = checkOptions("linspace", options, ["endpoint", "dtype"]);
  const span = checkFinite("linspace: end", end) - checkFinite("linspace: start", start);
  const last = checkInteger("linspace: count", count, 0) - Number(checkFlag("linspace: endpoint", endpoint));
  // The first form is exact for integers, and the second cannot overflow.
  const between = Number.isFinite(span * last)
    ? (i: number) => start + (i * span) / last
    : (i: number) => start * (1 - i / last) + end * (i / last);
  const valueAt = (i: number) => (i === 0 ? start : i === last ? end : between(i));
  return generate(device, "linspace", [count], dtypeOption("linspace", { dtype }), valueAt);
}

/** The new memory of a tensor that is being resized. */
export function resized(device: Device, old: View, shape: Shape, options?: ResizeOptions): View {
  const { contents = "keep" } = checkOptions("resize", options, ["contents"]);
  if (!["keep", "zeros", "undefined"].includes(contents)) {
    throw new ArgumentError(`resize: contents must be "keep", "zeros" or "undefined", not ${describe(contents)}`);
  }
  return device.allocateWith(checkShape("resize", shape), old.dtype, (view) => {
    if (contents === "undefined") return;
    const size = sizeOf(view.shape);
    const kept = contents === "keep" ? Math.min(size, sizeOf(old.shape)) : 0;
    const part = (of: View, start: number, length: number) => narrow(reshape(of, [-1]), 0, start, length);
    if (kept > 0) withContiguous(device, old, (dense) => assign(device, part(view, 0, kept), part(dense, 0, kept)));
    assign(device, part(view, kept, size - kept), 0);
  });
}
