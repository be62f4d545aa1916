/** Copies: between the host and a tensor, and from one tensor to another. */

import { ARRAY_TYPES, type DType, dtypeOf, type TypedArray } from "../../base/dtype.js";
import { ArgumentError, UnsupportedError } from "../../base/errors.js";
import { isContiguous, type Shape, sizeOf } from "../../base/layout.js";
import type { View } from "../../ops/view.js";
import { type Device, tracedRead } from "../memory/device.js";
import { refOf } from "../memory/storage-ref.js";
import { Call } from "./call.js";
import { type HostArray, type TensorData, toHostArray } from "./host-data.js";
import { broadcastTo } from "./views.js";

export function upload(device: Device, { shape, data }: HostArray): View {
  return device.allocateWith(shape, dtypeOf(data), ({ block }) => device.backend.write(block, 0, data));
}

/** New memory of `shape`, filled from a view of that shape or with one number. */
export function copyOf(device: Device, source: View | number, shape: Shape, dtype: DType): View {
  return device.allocateWith(shape, dtype, (out) => assign(device, out, source));
}

/** out = source, which has the same shape and does not overlap it. */
export function assign(device: Device, out: View, source: View | number): void {
  if (!out.shape.includes(0)) device.backend.run({ kind: "map", fn: "copy", out, inputs: [source] });
}

/** target = source, broadcast and converted. */
export function copyInto(device: Device, target: unknown, source: unknown): void {
  const call = new Call(device, "copyFrom");
  const out = call.target(target);
  let input: View;
  if (refOf(source)) input = call.viewOf(source);
  else {
    const { data, shape } = toHostArray(device, call.name, source as TensorData, out.dtype);
    input = call.constant(data, shape);
  }
  call.map("copy", out, call.input(broadcastTo(call.name, input, out.shape), input.dtype, out));
  call.run();
}

/** Calls `use` with `view` if it is contiguous and of `dtype`, and otherwise with a copy that is freed when `use` returns. */
export function withContiguous<Result>(
  device: Device,
  view: View,
  use: (dense: View) => Result,
  dtype = view.dtype,
): Result {
  if (dtype === view.dtype && isContiguous(view)) return use(view);
  const dense = copyOf(device, view, view.shape, dtype);
  try {
    return use(dense);
  } finally {
    device.backend.free(dense.block);
  }
}

function memoryOf({ backend, recording }: Device, call: string, view: View): TypedArray {
  if (recording) throw tracedRead(call);
  if (backend.borrow)
    return backend.borrow(view.block, view.dtype).subarray(view.offset, view.offset + sizeOf(view.shape));
  throw new UnsupportedError(
    `${call} cannot wait for the ${backend.info.backend} backend. Use \`await tensor.read()\``,
  );
}

export function borrow(device: Device, view: View): TypedArray {
  if (!isContiguous(view)) {
    throw new ArgumentError("borrow needs a contiguous tensor. Call contiguous() first, or toTypedArray() for a copy");
  }
  const memory = memoryOf(device, "borrow", view);
  device.borrowed.add(memory.buffer);
  return memory;
}

export function readNow(device: Device, call: string, view: View, dtype?: DType): TypedArray {
  return withContiguous(device, view, (dense) => memoryOf(device, call, dense).slice(), dtype);
}

export async function read(device: Device, view: View, dtype = view.dtype): Promise<TypedArray> {
  const fetch = async ({ block, offset, shape }: View) => {
    const data = new ARRAY_TYPES[dtype](sizeOf(shape));
    if (data.length > 0) await device.backend.read(block, offset, data);
    await device.finalizer.yieldIfCollecting();
    return data;
  };
  return withContiguous(device, view, fetch, dtype);
}
