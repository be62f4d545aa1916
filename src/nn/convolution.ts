import { checkChoice, checkInteger, checkOptions } from "../base/checks.js";
import { ArgumentError, ShapeError } from "../base/errors.js";
import { formatShape, splitAxis, unsqueeze } from "../base/layout.js";
import { FloatCall } from "../tensor/float-call.js";
import type { OutOptions, Tensor } from "../tensor/tensor.js";
import { checkExtent, type Extent, readImages, readParameter, shapeError } from "./checks.js";
import { convolve, convolveTransposed } from "./convolution-ops.js";
import { coverOf, reachOf, slideOver } from "./windows.js";

/** The options of `conv1d` and `conv2d`. */
export interface ConvOptions extends OutOptions {
  /** A value to add to each output channel. */
  readonly bias?: Tensor;
  /** The step between windows; 1 by default. */
  readonly stride?: Extent;
  /** The zeros on each side; none by default, as for "valid". "same" keeps the size, and needs a stride of 1. */
  readonly padding?: Extent | "same" | "valid";
  /** The step between the elements of a window; 1 by default. */
  readonly dilation?: Extent;
  /** Into how many independent parts the channels are divided; 1 by default. One for each input channel is depthwise. */
  readonly groups?: number;
}

/** The options of `convTranspose1d` and `convTranspose2d`: those of the convolution whose transpose they are. */
export interface ConvTransposeOptions extends ConvOptions {
  /** How much is cut from each side of the result; nothing by default. */
  readonly padding?: Extent;
  /** How much is added to the end of the result, less than the stride or the dilation; nothing by default. */
  readonly outputPadding?: Extent;
}

const OPTIONS = ["bias", "stride", "padding", "dilation", "groups", "out"] as const;

/** Checks what both directions take. */
function begin(name: string, rank: number, input: Tensor, weight: Tensor, options: ConvOptions, isTransposed: boolean) {
  const { stride = 1, dilation = 1, groups = 1 } = options;
  const call = new FloatCall(name, [input, weight, options.bias], options.out);
  const { images, returning } = readImages(call, input, rank);
  const given = call.read(weight);
  const [first, second] = given.shape;
  checkInteger(`${name}: groups`, groups, 1);
  const inputs = isTransposed ? first : second * groups;
  if (
    given.shape.length !== rank + 2 ||
    given.shape.includes(0) ||
    first % groups !== 0 ||
    inputs !== images.shape[1]
  ) {
    const axes = `${isTransposed ? "in, out" : "out, in"} / groups, ${rank === 1 ? "length" : "height, width"}`;
    throw shapeError(call, "the weight", given, `[${axes}], where in is ${images.shape[1]} and groups is ${groups}`);
  }
  const channels = isTransposed ? second * groups : first;
  const bias = readParameter(call, "the bias", options.bias, [channels]);
  const kernels = splitAxis(rank === 1 ? unsqueeze(given, 3) : given, 0, [groups, first / groups]);
  const dilations = checkExtent(`${name}: dilation`, dilation, rank, 1);
  const windows = checkExtent(`${name}: stride`, stride, rank, 1).map((stride, i) => ({
    size: kernels.shape[i + 3],
    stride,
    dilation: dilations[i],
  }));
  const operands = { images, weight: kernels, bias: bias && splitAxis(bias, 0, [channels, 1, 1]) };
  return { call, returning, operands, windows, leading: [images.shape[0], channels], lengths: images.shape.slice(2) };
}

function conv(name: string, rank: number, input: Tensor, weight: Tensor, given?: ConvOptions): Tensor {
  const options = checkOptions(name, given, OPTIONS);
  const { call, returning, operands, windows, leading, lengths } = begin(name, rank, input, weight, options, false);
  const { padding = 0 } = options;
  const isNamed = typeof padding === "string";
  const isSame = isNamed && checkChoice(`${name}: padding`, padding, ["same", "valid"]) === "same";
  const sides = checkExtent(`${name}: padding`, isNamed ? 0 : padding, rank, 0);
  const slides = windows.map((window, i) => {
    if (isSame && window.stride > 1) throw new ArgumentError(`${name}: padding "same" needs a stride of 1`);
    const total = isSame ? reachOf(window) - 1 : 2 * sides[i];
    return slideOver(name, lengths[i] + total, { ...window, before: Math.floor(total / 2) });
  });
  const shape = [...leading, ...slides.map(({ count }) => count)];
  return returning(shape, (out) => convolve(call, { ...operands, out, slides }));
}

function convTranspose(
  name: string,
  rank: number,
  input: Tensor,
  weight: Tensor,
  given?: ConvTransposeOptions,
): Tensor {
  const options = checkOptions(name, given, [...OPTIONS, "outputPadding"]);
  const { call, returning, operands, windows, leading, lengths } = begin(name, rank, input, weight, options, true);
  const sides = checkExtent(`${name}: padding`, options.padding ?? 0, rank, 0);
  const extras = checkExtent(`${name}: outputPadding`, options.outputPadding ?? 0, rank, 0);
  const slides = windows.map((window, i) => ({ ...window, before: sides[i], count: lengths[i] }));
  const size = slides.map((slide, i) => {
    checkInteger(`${name}: outputPadding`, extras[i], 0, Math.max(slide.stride, slide.dilation) - 1);
    return coverOf(slide) - 2 * slide.before + extras[i];
  });
  if (Math.min(...size) < 1) {
    throw new ShapeError(`${name}: the padding leaves a result of size ${formatShape(size.slice(0, rank))}`);
  }
  return returning([...leading, ...size], (out) => convolveTransposed(call, { ...operands, out, slides }));
}

/** The cross-correlation of [batch, in, length] with a `weight` of [out, in / groups, length]. The batch axis is optional. */
export function conv1d(input: Tensor, weight: Tensor, options?: ConvOptions): Tensor {
  return conv("conv1d", 1, input, weight, options);
}

/** The cross-correlation of [batch, in, height, width] with a `weight` of [out, in / groups, height, width]. */
export function conv2d(input: Tensor, weight: Tensor, options?: ConvOptions): Tensor {
  return conv("conv2d", 2, input, weight, options);
}

/** The transpose of `conv1d`, with a `weight` of [in, out / groups, length]. */
export function convTranspose1d(input: Tensor, weight: Tensor, options?: ConvTransposeOptions): Tensor {
  return convTranspose("convTranspose1d", 1, input, weight, options);
}

/** The transpose of `conv2d`, with a `weight` of [in, out / groups, height, width]. */
export function convTranspose2d(input: Tensor, weight: Tensor, options?: ConvTransposeOptions): Tensor {
  return convTranspose("convTranspose2d", 2, input, weight, options);
}
