/** Routines work on vectors and matrices. These bring any view into that form, through a copy where its strides need one. */

import type { TypedArray } from "../../../base/dtype.js";
import { UnsupportedError } from "../../../base/errors.js";
import { reshape, type Shape } from "../../../base/layout.js";
import type { View } from "../../../ops/view.js";
import type { Call } from "../call.js";
import { readNow } from "../transfer.js";

/** Has `write` fill `target` under another shape: directly if that can be viewed and `suits` it. */
export function writeReshaped(
  call: Call,
  target: View,
  shape: Shape,
  write: (view: View) => void,
  suits = (_: View) => true,
): void {
  const direct = reshape(target, shape);
  const staged = direct && suits(direct) ? direct : call.scratch(shape, target.dtype);
  write(staged);
  if (staged !== direct) call.map("copy", target, reshape(staged, target.shape) as View);
}

/** The elements of `view`, for a call whose result's shape depends on them. */
export function valuesForShape({ device, name }: Call, view: View): TypedArray {
  const { borrow, info } = device.backend;
  if (borrow || device.recording) return readNow(device, name, view);
  throw new UnsupportedError(
    `${name}: the result's shape depends on a tensor's values, and the ${info.backend} backend cannot wait for them`,
  );
}

/** A result for `finishAll` that holds `data`. */
export function uploaded(call: Call, data: TypedArray, shape?: Shape): View {
  const constant = call.constant(data, shape);
  return call.map("copy", call.scratch(constant.shape, constant.dtype), constant);
}
