/** The geometry that convolutions and pooling share. Images are [batch, channels, height, width]. */

import { ShapeError } from "../base/errors.js";
import { narrow, permute, type Shape } from "../base/layout.js";
import type { View } from "../ops/view.js";
import type { FloatCall } from "../tensor/float-call.js";

/** How a window slides along one axis. */
export interface Slide {
  readonly size: number;
  readonly stride: number;
  readonly dilation: number;
  /** The padding before the first position. */
  readonly before: number;
  /** How many places the window takes. */
  readonly count: number;
}

export function reachOf({ size, dilation }: Pick<Slide, "size" | "dilation">): number {
  return (size - 1) * dilation + 1;
}

/** The length that all the windows cover, padding included. */
export function coverOf(slide: Slide): number {
  return (slide.count - 1) * slide.stride + reachOf(slide);
}

export function slideOver(call: string, padded: number, window: Omit<Slide, "count">, round = Math.floor): Slide {
  const count = round((padded - reachOf(window)) / window.stride) + 1;
  if (count > 0) return { ...window, count };
  throw new ShapeError(`${call}: a window that spans ${reachOf(window)} does not fit a padded length of ${padded}`);
}

/** Element `tap` of each window along `axis`. */
export function tapOf(padded: View, axis: number, { count, stride, dilation }: Slide, tap: number): View {
  return narrow(padded, axis, tap * dilation, count, stride);
}

/** `axis` then counts the windows, and a new last axis runs through each. */
export function windowsOf(padded: View, axis: number, slide: Slide): View {
  const { shape, strides } = tapOf(padded, axis, slide, 0);
  return { ...padded, shape: [...shape, slide.size], strides: [...strides, slide.dilation * padded.strides[axis]] };
}

/** The row and column of each element of a window. */
export function positionsIn([down, across]: readonly Slide[]): number[][] {
  return Array.from({ length: down.size * across.size }, (_, i) => [Math.floor(i / across.size), i % across.size]);
}

/** Fills `out` with `images`, moved by `shifts` along the height and the width, and with `fill` where they do not reach. */
export function place(call: FloatCall, out: View, images: View, shifts: readonly number[], fill = 0): View {
  let [to, from] = [out, images];
  for (const [i, shift] of shifts.entries()) {
    const [axis, room] = [i + 2, out.shape[i + 2]];
    const start = Math.min(shift, room);
    const length = Math.min(from.shape[axis], room - start);
    if (start > 0) call.map("copy", narrow(to, axis, 0, start), fill);
    if (start + length < room) call.map("copy", narrow(to, axis, start + length, room - start - length), fill);
    [to, from] = [narrow(to, axis, start, length), narrow(from, axis, 0, length)];
  }
  call.map("copy", to, from);
  return out;
}

/** The images with the padding that the windows reach, which is a copy only if there is some. */
export function padded(call: FloatCall, images: View, slides: readonly Slide[], fill = 0): View {
  if (slides.every((slide, i) => slide.before === 0 && coverOf(slide) <= images.shape[i + 2])) return images;
  const out = call.temporary([...images.shape.slice(0, 2), ...slides.map(coverOf)]);
  return place(call, out, images, [slides[0].before, slides[1].before], fill);
}

/** New memory of `shape`, whose axes lie in the given order, from the outermost. */
export function laidOut(call: FloatCall, shape: Shape, order: readonly number[]): View {
  const stored = call.temporary(order.map((axis) => shape[axis]));
  return permute(
    stored,
    shape.map((_, axis) => order.indexOf(axis)),
  );
}
