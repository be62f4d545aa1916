/** Sums whose terms have another dtype than their result, as the float64 sum of an int32 tensor has. */

import { narrow, sizeOf } from "../../base/layout.js";
import type { Scaling } from "../../ops/builder.js";
import type { SumFunction } from "../../ops/reference/reducers.js";
import { denseView, type View } from "../../ops/view.js";
import type { Call } from "./call.js";

/** How many terms are converted at a time. They stay in cache, and no copy of a whole large tensor is made. */
const PIECE = 2 ** 16;

/** As `call.reduce`, for inputs of one shape and any dtype. */
export function emitSum(call: Call, fn: SumFunction, out: View, inputs: readonly View[], scaling?: Scaling): void {
  // Only a float64 result is summed in pieces: adding up many pieces in float32 would lose accuracy.
  if (out.dtype !== "float64" || inputs.every(({ dtype }) => dtype === "float64")) {
    const terms = inputs.map((input) => (input.dtype === out.dtype ? input : call.input(input, out.dtype)));
    call.reduce(fn, out, terms, scaling);
    return;
  }
  const length = Math.min(PIECE, sizeOf(inputs[0].shape));
  const buffers = inputs.map(({ dtype }) => (dtype === out.dtype ? undefined : call.scratch([length], out.dtype)));
  const emit = (out: View, inputs: readonly View[], scaling?: Scaling): void => {
    const { shape, strides } = inputs[0];
    if (sizeOf(shape) <= PIECE) {
      const terms = inputs.map((input, i) => {
        const buffer = buffers[i];
        return buffer ? call.convert(input, (shape) => denseView(buffer.block, shape, out.dtype)) : input;
      });
      call.reduce(fn, out, terms, scaling);
      return;
    }
    // Halving the axis with the longest stride keeps each piece together in memory.
    const steps = shape.map((length, axis) => (length > 1 ? Math.abs(strides[axis]) : -1));
    const axis = steps.indexOf(Math.max(...steps));
    const half = Math.ceil(shape[axis] / 2);
    for (const start of [0, half]) {
      const part = (view: View) => narrow(view, axis, start, Math.min(half, shape[axis] - start));
      if (axis < out.shape.length) emit(part(out), inputs.map(part), scaling);
      else emit(out, inputs.map(part), start === 0 ? scaling : { ...scaling, beta: 1 });
    }
  };
  emit(out, inputs, scaling);
}
