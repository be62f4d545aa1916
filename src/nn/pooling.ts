/** A window's maximum or mean is that of its columns' maxima or means, so images are pooled one axis at a time. */

import { checkFlag, checkInteger, checkOptions } from "../base/checks.js";
import { LimitError } from "../base/errors.js";
import { moveAxisLast, narrow, select, splitAxis } from "../base/layout.js";
import { apply, type Expression, MOST_VIEWS } from "../ops/expression.js";
import type { View } from "../ops/view.js";
import { FloatCall } from "../tensor/float-call.js";
import type { OutOptions, Tensor } from "../tensor/tensor.js";
import { checkExtent, type Extent, MAX_UNEVEN_PARTS, readImages } from "./checks.js";
import { padded, type Slide, slideOver, tapOf, windowsOf } from "./windows.js";

/** What the options of max and average pooling have in common. */
export interface PoolOptions extends OutOptions {
  /** The step between windows; by default their size. */
  readonly stride?: Extent;
  /** The padding on each side, at most half a window; none by default. */
  readonly padding?: Extent;
  /** Whether a last window that runs over the end counts. By default it does not. */
  readonly ceilMode?: boolean;
}

/** The options of `maxPool1d` and `maxPool2d`. */
export interface MaxPoolOptions extends PoolOptions {
  /** The step between the elements of a window; 1 by default. */
  readonly dilation?: Extent;
}

/** The options of `avgPool1d` and `avgPool2d`. */
export interface AvgPoolOptions extends PoolOptions {
  /** Whether the padding counts as zeros, as by default, or is left out of the mean. */
  readonly countIncludePad?: boolean;
}

type Kind = "max" | "sum";

/** Pools along `axis`, and divides by `divisor`. */
function poolAxis(
  call: FloatCall,
  kind: Kind,
  out: View,
  from: View,
  axis: number,
  slide: Slide,
  divisor?: View | number,
) {
  let total: Expression;
  // Reducing many short lines is slow, so a small window is one expression of its elements.
  if (slide.size < MOST_VIEWS) {
    const taps = Array.from({ length: slide.size }, (_, i): Expression => tapOf(from, axis, slide, i));
    total = taps.reduce((a, b) => apply(kind === "max" ? "max" : "add", a, b));
  } else total = call.reduce(kind, divisor ? call.temporary(out.shape) : out, [windowsOf(from, axis, slide)]);
  return call.assign(out, divisor ? apply("div", total, divisor) : total);
}

function poolImages(
  call: FloatCall,
  kind: Kind,
  out: View,
  images: View,
  slides: Slide[],
  divisors: (View | number)[],
) {
  const source = padded(call, images, slides, kind === "max" ? -Infinity : 0);
  const isSignal = source.shape[3] === 1;
  const rows = isSignal ? out : call.temporary(source.shape.with(2, slides[0].count));
  poolAxis(call, kind, rows, source, 2, slides[0], divisors[0]);
  if (!isSignal) poolAxis(call, kind, out, rows, 3, slides[1], divisors[1]);
}

function pool(
  name: string,
  kind: Kind,
  rank: number,
  input: Tensor,
  size: Extent,
  given?: MaxPoolOptions & AvgPoolOptions,
) {
  const own = kind === "max" ? "dilation" : "countIncludePad";
  const options = checkOptions(name, given, ["stride", "padding", "ceilMode", own, "out"]);
  const { stride = size, padding = 0, dilation = 1, countIncludePad = true } = options;
  const call = new FloatCall(name, [input], options.out);
  const { images, returning } = readImages(call, input, rank);
  const sizes = checkExtent(`${name}: the size`, size, rank, 1);
  const strides = checkExtent(`${name}: stride`, stride, rank, 1);
  const dilations = checkExtent(`${name}: dilation`, dilation, rank, 1);
  const round = checkFlag(`${name}: ceilMode`, options.ceilMode) ? Math.ceil : Math.floor;
  checkFlag(`${name}: countIncludePad`, countIncludePad);
  const lengths = images.shape.slice(2);
  const slides = checkExtent(`${name}: padding`, padding, rank, 0).map((before, i) => {
    checkInteger(`${name}: padding`, before, 0, Math.floor(sizes[i] / 2));
    const window = { size: sizes[i], stride: strides[i], dilation: dilations[i], before };
    const { count } = slideOver(name, lengths[i] + 2 * before, window, round);
    // No window starts in the padding at the end.
    return { ...window, count: Math.min(count, Math.ceil((lengths[i] + before) / strides[i])) };
  });
  const divisorOf = ({ size, stride, before, count }: Slide, i: number) => {
    const margin = countIncludePad ? before : 0;
    const counted = (window: number) =>
      Math.min(window * stride - before + size, lengths[i] + margin) - Math.max(window * stride - before, -margin);
    if (counted(0) === size && counted(count - 1) === size) return size;
    return call.table([...Array(count).keys()].map(counted), i === 0 ? [count, 1] : [count]);
  };
  return returning([...images.shape.slice(0, 2), ...slides.map(({ count }) => count)], (out) =>
    poolImages(call, kind, out, images, slides, kind === "max" ? [] : slides.map(divisorOf)),
  );
}

function adaptivePool(name: string, kind: Kind, rank: number, input: Tensor, size: Extent, options?: OutOptions) {
  const call = new FloatCall(name, [input], checkOptions(name, options, ["out"]).out);
  const { images, returning } = readImages(call, input, rank);
  const [height, width] = checkExtent(`${name}: the size`, size, rank, 1);
  const reduce = (out: View, terms: View, count: number) =>
    call.reduce(kind, out, [terms], { alpha: kind === "max" ? 1 : 1 / count });
  const along = (axis: number, out: View, from: View) => {
    const [count, length] = [out.shape[axis], from.shape[axis]];
    if (length % count === 0) {
      return reduce(out, moveAxisLast(splitAxis(from, axis, [count, length / count]), axis + 1), length / count);
    }
    if (count > MAX_UNEVEN_PARTS) {
      throw new LimitError(
        `${name}: a size that does not divide the input's is at most ${MAX_UNEVEN_PARTS}, not ${count}`,
      );
    }
    for (let i = 0; i < count; i++) {
      const start = Math.floor((i * length) / count);
      const size = Math.ceil(((i + 1) * length) / count) - start;
      reduce(select(out, axis, i), moveAxisLast(narrow(from, axis, start, size), axis), size);
    }
    return out;
  };
  return returning([...images.shape.slice(0, 2), height, width], (out) => {
    if (height * width === 1) reduce(select(select(out, 3, 0), 2, 0), images, images.shape[2] * images.shape[3]);
    else along(3, out, along(2, call.temporary(images.shape.with(2, height)), images));
  });
}

/** The maximum of each window of `size`, in [batch, channels, length]. */
export function maxPool1d(input: Tensor, size: Extent, options?: MaxPoolOptions): Tensor {
  return pool("maxPool1d", "max", 1, input, size, options);
}

/** The maximum of each window of `size`, in [batch, channels, height, width]. */
export function maxPool2d(input: Tensor, size: Extent, options?: MaxPoolOptions): Tensor {
  return pool("maxPool2d", "max", 2, input, size, options);
}

/** The mean of each window of `size`, in [batch, channels, length]. */
export function avgPool1d(input: Tensor, size: Extent, options?: AvgPoolOptions): Tensor {
  return pool("avgPool1d", "sum", 1, input, size, options);
}

/** The mean of each window of `size`, in [batch, channels, height, width]. */
export function avgPool2d(input: Tensor, size: Extent, options?: AvgPoolOptions): Tensor {
  return pool("avgPool2d", "sum", 2, input, size, options);
}

/** Shrinks [batch, channels, length] to `size`, by the maximum of each part. */
export function adaptiveMaxPool1d(input: Tensor, size: Extent, options?: OutOptions): Tensor {
  return adaptivePool("adaptiveMaxPool1d", "max", 1, input, size, options);
}

/** Shrinks [batch, channels, height, width] to `size`, by the maximum of each part. */
export function adaptiveMaxPool2d(input: Tensor, size: Extent, options?: OutOptions): Tensor {
  return adaptivePool("adaptiveMaxPool2d", "max", 2, input, size, options);
}

/** Shrinks [batch, channels, length] to `size`, by the mean of each part. */
export function adaptiveAvgPool1d(input: Tensor, size: Extent, options?: OutOptions): Tensor {
  return adaptivePool("adaptiveAvgPool1d", "sum", 1, input, size, options);
}

/** Shrinks [batch, channels, height, width] to `size`, by the mean of each part. */
export function adaptiveAvgPool2d(input: Tensor, size: Extent, options?: OutOptions): Tensor {
  return adaptivePool("adaptiveAvgPool2d", "sum", 2, input, size, options);
}
