import { checkInteger } from "../base/checks.js";
import { describe } from "../base/describe.js";
import { ArgumentError, ShapeError } from "../base/errors.js";
import { formatShape, type Shape, sameNumbers, unsqueeze } from "../base/layout.js";
import type { View } from "../ops/view.js";
import type { FloatCall } from "../tensor/float-call.js";

/** Where the parts of adaptive pooling differ in length, each is an op. */
export const MAX_UNEVEN_PARTS = 2 ** 15;

/** One number for all the spatial axes, or one for each. */
export type Extent = number | readonly number[];

/** A value for each of `rank` spatial axes. */
export function perAxis(what: string, value: Extent, rank: number): number[] {
  if (typeof value === "number") return Array(rank).fill(value);
  if (Array.isArray(value) && value.length === rank) return [...value];
  throw new ArgumentError(`${what} must be a number or an array of ${rank}, not ${describe(value)}`);
}

/** Integers for the height and the width. A signal is an image of width 1, along which the value is `min`. */
export function checkExtent(what: string, value: Extent, rank: number, min: number): number[] {
  const [height, width = min] = perAxis(what, value, rank).map((item) => checkInteger(what, item, min, 2 ** 31 - 1));
  return [height, width];
}

export function shapeError(call: FloatCall, name: string, { shape }: { shape: Shape }, wanted: string): ShapeError {
  return new ShapeError(`${call.name}: ${name} has shape ${formatShape(shape)}, but must be ${wanted}`);
}

/** An optional tensor of exactly this shape. */
export function readParameter(call: FloatCall, name: string, tensor: unknown, shape: Shape): View | undefined {
  if (tensor === undefined) return undefined;
  const view = call.read(tensor);
  if (!sameNumbers(view.shape, shape)) throw shapeError(call, name, view, formatShape(shape));
  return view;
}

/** Signals or images, with or without a batch axis, as [batch, channels, height, width]. */
export function readImages(call: FloatCall, tensor: unknown, rank: number) {
  const view = call.read(tensor);
  const isBatched = view.shape.length === rank + 2;
  if ((!isBatched && view.shape.length !== rank + 1) || view.shape.slice(-rank).includes(0)) {
    const axes = `channels, ${rank === 1 ? "length" : "height, width"}`;
    throw shapeError(call, "the input", view, `[batch, ${axes}] or [${axes}], and have a position`);
  }
  const asImages = (given: View) => {
    const batch = isBatched ? given : unsqueeze(given, 0);
    return rank === 1 ? unsqueeze(batch, 3) : batch;
  };
  return {
    images: asImages(view),
    /** Runs the call. `emit` computes images of this shape, and the result has the axes that the input had. */
    returning: (shape: Shape, emit: (out: View) => void) =>
      call.returning(shape.slice(isBatched ? 0 : 1, rank + 2), (result) => emit(asImages(result))),
  };
}

/** An int32 tensor, as a vector. */
export function readIndexes(call: FloatCall, name: string, tensor: unknown): View {
  const view = call.integers(call.viewOf(tensor), name);
  return call.reshaped(view);
}
