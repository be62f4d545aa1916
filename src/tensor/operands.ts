/** The functions of linalg, fft and nn have no receiver, so their first tensor names the engine. */

import { describe } from "../base/describe.js";
import type { DType } from "../base/dtype.js";
import { ArgumentError } from "../base/errors.js";
import type { Device } from "./memory/device.js";
import { runScope } from "./memory/scope.js";
import { checkTensor, refOf } from "./memory/storage-ref.js";
import type { Tensor } from "./tensor.js";

/** Throws unless all are live tensors of one engine. */
export function checkOperands(call: string, ...tensors: readonly unknown[]): Device {
  const device = refOf(tensors[0])?.device;
  if (!device) throw new ArgumentError(`${call} needs a tensor, not ${describe(tensors[0])}`);
  for (const tensor of tensors) checkTensor(device, call, tensor);
  return device;
}

/** Checks the tensors, runs a function that is written with their methods, and frees its temporaries. */
export function scoped<Result>(call: string, tensors: readonly unknown[], compute: (device: Device) => Result): Result {
  const device = checkOperands(call, ...tensors);
  return runScope(device, () => compute(device));
}

/** The tensor itself if it has the dtype. */
export function inDType(tensor: Tensor, dtype: DType): Tensor {
  return tensor.dtype === dtype ? tensor : tensor.cast(dtype);
}
