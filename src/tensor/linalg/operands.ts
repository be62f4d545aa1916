/** The arguments of the functions of linear algebra, which have no receiver to name their engine. */

import { describe } from "../../base/describe.js";
import type { DType } from "../../base/dtype.js";
import { ArgumentError, ShapeError, UnsupportedError } from "../../base/errors.js";
import { formatShape, type Shape } from "../../base/layout.js";
import type { Device } from "../memory/device.js";
import { runScope } from "../memory/scope.js";
import { checkTensor, refOf } from "../memory/storage-ref.js";
import type { Tensor } from "../tensor.js";

/** Throws unless all are live tensors of one engine. */
export function deviceOf(call: string, ...tensors: readonly Tensor[]): Device {
  const device = refOf(tensors[0])?.device;
  if (!device) throw new ArgumentError(`${call} needs a tensor, not ${describe(tensors[0])}`);
  for (const tensor of tensors) checkTensor(device, call, tensor);
  return device;
}

/** Checks the tensors, runs a function that is written with their methods, and frees its temporaries. */
export function scoped<Result>(call: string, tensors: readonly Tensor[], compute: (device: Device) => Result): Result {
  const device = deviceOf(call, ...tensors);
  return runScope(device, () => compute(device));
}

export function requireFactorizations(call: string, device: Device): void {
  if (device.backend.info.backend !== "webgpu") return;
  throw new UnsupportedError(
    `${call}: the webgpu backend has no factorisations. Bring the tensor to a wasm engine with toEngine`,
  );
}

/** The rows and columns of a matrix, or of each in a batch. */
export function checkMatrices(call: string, shape: Shape, isSquare = false): Shape {
  const sides = shape.slice(-2);
  if (sides.length === 2 && (!isSquare || sides[0] === sides[1])) return sides;
  throw new ShapeError(
    `${call} needs a ${isSquare ? "square " : ""}matrix, or a batch of them, not shape ${formatShape(shape)}`,
  );
}

/** The right-hand sides of a·x = b are one vector, or else matrices. */
export function checkRightSide(call: string, a: Shape, b: Shape): void {
  if (b.at(b.length === 1 ? -1 : -2) === a.at(-2)) return;
  const hint = b.at(-1) === a.at(-2) ? ". For a batch of vectors, pass b.unsqueeze(-1)" : "";
  throw new ShapeError(
    `${call}: a has shape ${formatShape(a)}, so b needs ${a.at(-2)} rows, not shape ${formatShape(b)}${hint}`,
  );
}

/** The tensor itself if it has the dtype. */
export function inDType(tensor: Tensor, dtype: DType): Tensor {
  return tensor.dtype === dtype ? tensor : tensor.cast(dtype);
}
