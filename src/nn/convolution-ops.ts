/**
 * The ways to compute a convolution. Unless each kernel reads one channel, it is a few large products.
 *
 * `byTaps` and `byWinograd` copy the padded images to [row, image, column, channel]. The pixels are then the rows of one
 * matrix, and those that an element of the kernel multiplies are that matrix from some row on: a tap of one gemm.
 * Windows that run over the end of a row are computed too, and dropped when the result is copied out.
 */

import {
  broadcastTo,
  joinLeadingAxes,
  narrow,
  permute,
  reshape,
  type Shape,
  select,
  sizeOf,
  splitAxis,
  unsqueeze,
} from "../base/layout.js";
import { useNn } from "../extensions/nn.js";
import { apply } from "../ops/expression.js";
import { CHAIN } from "../ops/summation.js";
import type { View } from "../ops/view.js";
import type { FloatCall } from "../tensor/float-call.js";
import { coverOf, laidOut, padded, place, positionsIn, reachOf, type Slide, tapOf, windowsOf } from "./windows.js";

export interface Convolution {
  /** These two are [batch, channels, height, width], and `out` is contiguous. */
  readonly out: View;
  readonly images: View;
  /** [groups, out channels of a group, in channels of a group, height, width], with the channels swapped if transposed. */
  readonly weight: View;
  /** [out channels, 1, 1] */
  readonly bias: View | undefined;
  readonly slides: readonly Slide[];
}

const PIXELS_IN_ROWS = [2, 0, 3, 1];
const CHANNELS_FIRST = [1, 0, 2, 3];

/** A tap of fewer channels spends its time on loading and storing the sums. */
const FEWEST_TAP_CHANNELS = 16;

/** Copying patches of one channel pays only if they serve this many kernels. */
const FEWEST_GEMM_ROWS = 4;

/** With fewer channels or pixels, Winograd's transforms cost more than they save. */
const FEWEST_WINOGRAD_CHANNELS = 64;
const FEWEST_WINOGRAD_PIXELS = 256;

/** The most elements to copy for patches, where taps would do. */
const MOST_PATCH_ELEMENTS = 2 ** 24;

export function convolve(call: FloatCall, convolution: Convolution): void {
  const { out, weight, slides } = convolution;
  const [groups, outputs, inputs] = weight.shape;
  const [down, across] = slides;
  const area = down.size * across.size;
  const patchElements = (sizeOf(out.shape) / outputs) * inputs * area;
  const allowsTaps = down.stride === 1 && across.stride === 1 && area > 1 && coverOf(across) <= 2 * across.count;
  const allowsWinograd =
    groups === 1 &&
    down.size === 3 &&
    down.dilation === 1 &&
    down.count > 3 &&
    sizeOf(out.shape) / outputs >= FEWEST_WINOGRAD_PIXELS &&
    Math.min(inputs, outputs) >= FEWEST_WINOGRAD_CHANNELS &&
    call.dtype === "float32" &&
    call.device.backend.allowsShortcuts;
  if (inputs === 1 && outputs < FEWEST_GEMM_ROWS) (area <= CHAIN ? depthwise : byDots)(call, convolution);
  else if (allowsTaps && allowsWinograd) byWinograd(call, convolution);
  else if (allowsTaps && (inputs >= FEWEST_TAP_CHANNELS || patchElements > MOST_PATCH_ELEMENTS))
    byTaps(call, convolution);
  else byPatches(call, convolution);
}

/** A view of memory that was made to allow it. */
function viewAs(view: View, shape: Shape): View {
  return reshape(view, shape) as View;
}

function finish(call: FloatCall, { out, bias }: Convolution, sums: View): void {
  const wanted = { ...sums, shape: out.shape };
  if (bias) call.map("add", out, wanted, bias);
  else call.map("copy", out, wanted);
}

/** One op for each kernel that a channel has. */
function depthwise(call: FloatCall, { out, images, weight, bias, slides }: Convolution): void {
  const [groups, outputs] = weight.shape;
  const source = padded(call, images, slides);
  const planes = source.shape[0] * groups;
  // The kernel's vectors run along a row, so a single column is taken as one.
  const isColumn = source.shape[3] === 1;
  const [down, across] = isColumn ? slides.toReversed() : slides;
  const denseRows = (view: View, rows: number) => {
    const matrix = call.reshaped(view, [rows, sizeOf(view.shape) / rows]);
    return matrix.strides[1] === 1 ? matrix : call.evaluate(matrix.shape, matrix);
  };
  const input = denseRows(source, planes);
  useNn();
  for (let i = 0; i < outputs; i++) {
    call.emit({
      kind: "depthwise",
      out: select(viewAs(out, [planes, outputs, down.count * across.count]), 1, i),
      input,
      weights: denseRows(select(weight, 1, i), groups),
      bias: bias && select(viewAs(bias, [groups, outputs, 1]), 1, i),
      outWidth: across.count,
      inputWidth: source.shape[isColumn ? 2 : 3],
      kernelWidth: across.size,
      strideY: down.stride,
      strideX: across.stride,
      dilationY: down.dilation,
      dilationX: across.dilation,
    });
  }
}

/** As `depthwise`, for kernels so long that their sums need a reduction's accuracy. */
function byDots(call: FloatCall, convolution: Convolution): void {
  const { out, images, weight, bias, slides } = convolution;
  const windows = windowsOf(windowsOf(padded(call, images, slides), 2, slides[0]), 3, slides[1]);
  const sums = bias ? call.temporary(out.shape) : out;
  const grouped = splitAxis(sums, 1, weight.shape.slice(0, 2));
  const terms = broadcastTo(unsqueeze(windows, 2), [...grouped.shape, ...weight.shape.slice(3)]);
  call.reduce("dot", grouped, [terms, unsqueeze(weight, 2)]);
  finish(call, convolution, sums);
}

/** The weights times a matrix with a column for each window, known as im2col. For a 1×1 kernel that may be the input. */
function byPatches(call: FloatCall, convolution: Convolution): void {
  const { out, images, weight, slides } = convolution;
  const [groups, outputs, inputs, height, width] = weight.shape;
  const [down, across] = slides;
  const source = permute(padded(call, images, slides), CHANNELS_FIRST);
  const tap = (y: number, x: number) => tapOf(tapOf(source, 2, down, y), 3, across, x);
  let patches = tap(0, 0);
  const pixels = sizeOf(patches.shape.slice(1));
  if (height * width > 1) {
    patches = call.temporary(patches.shape.toSpliced(1, 0, height * width));
    for (const [i, [y, x]] of positionsIn(slides).entries()) call.map("copy", select(patches, 1, i), tap(y, x));
  }
  const depth = inputs * height * width;
  const sums = out.shape[0] === 1 && !convolution.bias ? out : laidOut(call, out.shape, CHANNELS_FIRST);
  call.gemm(
    viewAs(permute(sums, CHANNELS_FIRST), [groups, outputs, pixels]),
    [call.reshaped(weight, [groups, outputs, depth])],
    [call.reshaped(patches, [groups, depth, pixels])],
  );
  finish(call, convolution, sums);
}

/** `rows` padded rows of all images, as [row, image, column, channel]. */
function pixelRows(call: FloatCall, { images, slides: [down, across] }: Convolution, rows: number): View {
  const copy = laidOut(call, [...images.shape.slice(0, 2), rows, coverOf(across)], PIXELS_IN_ROWS);
  return permute(place(call, copy, images, [down.before, across.before]), PIXELS_IN_ROWS);
}

/** [row, image, column, channel] as images. */
function asImages(rows: View): View {
  return permute(rows, [1, 3, 0, 2]);
}

/** A copy of the weight as [row, column, group, in channel, out channel]. */
function kernelsByTap(call: FloatCall, weight: View): View {
  const turned = permute(weight, [3, 4, 0, 2, 1]);
  return call.evaluate(turned.shape, turned);
}

function byTaps(call: FloatCall, convolution: Convolution): void {
  const { weight, slides } = convolution;
  const [groups, outputs] = weight.shape;
  const [down, across] = slides;
  const source = pixelRows(call, convolution, coverOf(down));
  const [, batch, width] = source.shape;
  const sums = call.temporary([down.count, batch, width, groups * outputs]);
  const count = down.count * batch * width - reachOf(across) + 1;
  const pixelsFrom = (rows: View, first: number) => {
    const matrices = viewAs(rows, [sizeOf(rows.shape.slice(0, 3)), groups, rows.shape[3] / groups]);
    return permute(narrow(matrices, 0, first, count), [1, 0, 2]);
  };
  const kernels = kernelsByTap(call, weight);
  const positions = positionsIn(slides);
  call.gemm(
    pixelsFrom(sums, 0),
    positions.map(([y, x]) => pixelsFrom(source, y * down.dilation * batch * width + x * across.dilation)),
    positions.map(([y, x]) => select(select(kernels, 0, y), 0, x)),
  );
  finish(call, convolution, asImages(sums));
}

/**
 * Winograd's F(2, 3) along the height: two rows of output from four products in place of six. Each row depends only on
 * the three that it reads, so a NaN or a huge value reaches no other. Larger tiles save more, but mix all their rows.
 */
function byWinograd(call: FloatCall, convolution: Convolution): void {
  const { weight, slides } = convolution;
  const [down, across] = slides;
  const pairs = Math.ceil(down.count / 2);
  const source = pixelRows(call, convolution, 2 * pairs + 2);
  const [, batch, width] = source.shape;
  const [d0, d1, d2, d3] = [0, 1, 2, 3].map((y) => narrow(source, 0, y, pairs, 2));
  const kernels = select(kernelsByTap(call, weight), 2, 0);
  const [g0, g1, g2] = [0, 1, 2].map((y) => select(kernels, 0, y));
  const mixed = (fn: "add" | "sub") => call.evaluate(g0.shape, apply("mul", apply(fn, apply("add", g0, g2), g1), 0.5));
  const factors = [
    { rows: apply("sub", d0, d2), kernel: g0 },
    { rows: apply("add", d1, d2), kernel: mixed("add") },
    { rows: apply("sub", d2, d1), kernel: mixed("sub") },
    { rows: apply("sub", d1, d3), kernel: g2 },
  ];
  const count = pairs * batch * width - reachOf(across) + 1;
  const pixelsFrom = (rows: View, first: number) => narrow(joinLeadingAxes(rows) as View, 0, first, count);
  const columns = [...Array(across.size).keys()];
  const [m0, m1, m2, m3] = factors.map(({ rows, kernel }) => {
    const pixels = call.evaluate(d0.shape, rows);
    const products = call.temporary(d0.shape.with(3, weight.shape[1]));
    call.gemm(
      pixelsFrom(products, 0),
      columns.map((x) => pixelsFrom(pixels, x * across.dilation)),
      columns.map((x) => select(kernel, 0, x)),
    );
    return narrow(products, 2, 0, across.count);
  });
  const sums = call.temporary(m0.shape.with(0, 2 * pairs));
  call.assign(narrow(sums, 0, 0, pairs, 2), apply("add", apply("add", m1, m2), m0));
  call.assign(narrow(sums, 0, 1, pairs, 2), apply("sub", apply("sub", m1, m2), m3));
  finish(call, convolution, asImages(sums));
}

/** The transpose of `byPatches`: each pixel gives a patch, and the patches are added up. The slides count the input. */
export function convolveTransposed(call: FloatCall, convolution: Convolution): void {
  const { out, images, weight, slides } = convolution;
  const [groups, inputs, outputs, height, width] = weight.shape;
  const [down, across] = slides;
  const source = permute(images, CHANNELS_FIRST);
  const [depth, pixels] = [outputs * height * width, sizeOf(source.shape.slice(1))];
  const patches = call.temporary([groups * outputs, height * width, ...source.shape.slice(1)]);
  call.gemm(
    viewAs(patches, [groups, depth, pixels]),
    [permute(call.reshaped(weight, [groups, inputs, depth]), [0, 2, 1])],
    [call.reshaped(source, [groups, inputs, pixels])],
  );
  const lengths = slides.map((slide, i) => Math.max(coverOf(slide), slide.before + out.shape[i + 2]));
  const sums = call.map("copy", call.temporary([...out.shape.slice(0, 2), ...lengths]), 0);
  for (const [i, [y, x]] of positionsIn(slides).entries()) {
    call.accumulate(tapOf(tapOf(sums, 2, down, y), 3, across, x), permute(select(patches, 1, i), CHANNELS_FIRST));
  }
  finish(call, convolution, narrow(narrow(sums, 2, down.before, out.shape[2]), 3, across.before, out.shape[3]));
}
