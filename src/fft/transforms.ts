import { checkArray, checkChoice, checkInteger, checkOptions } from "../base/checks.js";
import { ArgumentError } from "../base/errors.js";
import { moveAxisLast, sizeOf } from "../base/layout.js";
import type { View } from "../ops/view.js";
import { FloatCall } from "../tensor/float-call.js";
import { checkAxes } from "../tensor/methods/checks.js";
import type { Tensor } from "../tensor/tensor.js";
import { fitted, type Parts, transform, transformHermitian } from "./algorithms.js";
import { type Complex, checkParts } from "./complex.js";

/** Which direction is divided by the length: the "backward" one, by default, or the "forward" one. "ortho" divides both by its root. */
export type FftNorm = "backward" | "ortho" | "forward";

/** The options of the transforms along one axis. */
export interface FftOptions {
  /** The length of the transform, to which the input is cut or padded with zeros. By default its own, or 2·(bins − 1) for a real result. */
  readonly n?: number;
  /** The last by default. */
  readonly axis?: number;
  /** "backward" by default. */
  readonly norm?: FftNorm;
}

/** The options of the transforms along several axes. */
export interface FftnOptions {
  /** A length for each of the `axes`, as `n` is for one. −1 is the input's own. */
  readonly s?: readonly number[];
  /** By default all, or the last that `s` has lengths for. Of a real signal's spectrum, the last of these is halved. */
  readonly axes?: readonly number[];
  /** "backward" by default. */
  readonly norm?: FftNorm;
}

/** Which side of a transform is real. The other then has only bins 0 to n/2 along the last of the axes. */
type RealSide = "input" | "result" | "neither";

function transformAxes(name: string, input: Tensor | Complex, real: RealSide, inverse: boolean, options?: FftnOptions) {
  const { s, axes: named, norm = "backward" } = checkOptions(name, options, ["s", "axes", "norm"]);
  const parts = checkParts(name, input);
  const call = new FloatCall(name, parts);
  if (real === "input" && parts.length > 1) throw new ArgumentError(`${name} needs a real tensor, not { re, im }`);
  checkChoice(`${name}: norm`, norm, ["backward", "ortho", "forward"]);
  const given = parts[0].shape;
  const count = s === undefined ? given.length : checkArray(`${name}: s`, s).length;
  const axes = checkAxes(name, named ?? Array.from({ length: count }, (_, i) => i - count), given);
  if (axes.length === 0) throw new ArgumentError(`${name} needs an axis to transform`);
  if (s && s.length !== axes.length)
    throw new ArgumentError(`${name}: s has ${s.length} lengths for ${axes.length} axes`);
  const steps = axes.map((axis, i) => {
    const side = i === axes.length - 1 ? real : "neither";
    const usual = side === "result" ? 2 * (given[axis] - 1) : given[axis];
    const n = checkInteger(
      `${name}: the length along axis ${axis}`,
      s?.[i] === -1 ? given[axis] : (s?.[i] ?? usual),
      1,
    );
    return { axis, n, side };
  });
  const size = sizeOf(steps.map(({ n }) => n));
  const scale = norm === "ortho" ? 1 / Math.sqrt(size) : (norm === "backward") === inverse ? 1 / size : 1;

  let values: Parts = parts.map((part) => call.read(part));
  // A real input is halved first, and a real result is made last.
  for (const { axis, n, side } of real === "result" ? steps : steps.toReversed()) {
    const half = Math.floor(n / 2) + 1;
    const shape = values[0].shape.with(axis, side === "input" ? half : n);
    const turn = (view: View) => moveAxisLast(view, axis);
    const from = values.map((view) => fitted(call, turn(view), side === "result" ? half : n));
    values = (side === "result" ? [0] : [0, 1]).map(() => call.temporary(shape));
    const to = values.map(turn);
    if (shape.includes(0)) continue;
    if (side === "result") transformHermitian(call, to[0], from, inverse, scale);
    else if (inverse && from.length > 1) transform(call, to.toReversed(), from.toReversed());
    else {
      transform(call, to, from);
      // The inverse transform of a real signal is the conjugate of its forward one.
      if (inverse) values = [values[0], call.map("neg", call.temporary(shape), values[1])];
    }
  }
  if (real !== "result" && scale !== 1)
    values = values.map((view) => call.map("mul", call.temporary(view.shape), view, scale));
  const [re, im] = call.returnAll(values);
  return { re, im };
}

function transformAxis(name: string, input: Tensor | Complex, real: RealSide, inverse: boolean, options?: FftOptions) {
  const { n, axis = -1, norm } = checkOptions(name, options, ["n", "axis", "norm"]);
  const s = n === undefined ? undefined : [checkInteger(`${name}: n`, n, 1)];
  return transformAxes(name, input, real, inverse, { s, axes: [axis], norm });
}

/** The discrete Fourier transform along one axis: bin k is Σ x[j]·exp(−2πi·jk/n). */
export function fft(input: Tensor | Complex, options?: FftOptions): Complex {
  return transformAxis("fft", input, "neither", false, options);
}

/** The inverse of `fft`. */
export function ifft(input: Tensor | Complex, options?: FftOptions): Complex {
  return transformAxis("ifft", input, "neither", true, options);
}

/** Bins 0 to n/2 of the `fft` of a real tensor. The others are their conjugates. */
export function rfft(input: Tensor, options?: FftOptions): Complex {
  return transformAxis("rfft", input, "input", false, options);
}

/** The inverse of `rfft`. An odd length must be given as `n`. */
export function irfft(input: Tensor | Complex, options?: FftOptions): Tensor {
  return transformAxis("irfft", input, "result", true, options).re;
}

/** The `fft` of a Hermitian signal, given its first half. The spectrum is real. */
export function hfft(input: Tensor | Complex, options?: FftOptions): Tensor {
  return transformAxis("hfft", input, "result", false, options).re;
}

/** The inverse of `hfft`. */
export function ihfft(input: Tensor, options?: FftOptions): Complex {
  return transformAxis("ihfft", input, "input", true, options);
}

/** `fft` along several axes. */
export function fftn(input: Tensor | Complex, options?: FftnOptions): Complex {
  return transformAxes("fftn", input, "neither", false, options);
}

/** The inverse of `fftn`. */
export function ifftn(input: Tensor | Complex, options?: FftnOptions): Complex {
  return transformAxes("ifftn", input, "neither", true, options);
}

/** `rfft` along the last of the axes, and `fft` along the others. */
export function rfftn(input: Tensor, options?: FftnOptions): Complex {
  return transformAxes("rfftn", input, "input", false, options);
}

/** The inverse of `rfftn`. An odd last length must be given in `s`. */
export function irfftn(input: Tensor | Complex, options?: FftnOptions): Tensor {
  return transformAxes("irfftn", input, "result", true, options).re;
}
