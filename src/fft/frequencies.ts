import { checkChoice, checkFinite, checkInteger, checkOptions } from "../base/checks.js";
import type { FloatType } from "../base/dtype.js";
import { ArgumentError } from "../base/errors.js";
import type { Engine } from "../tensor/engine.js";
import { deviceOf } from "../tensor/internal.js";
import { checkAxes } from "../tensor/methods/checks.js";
import { scoped } from "../tensor/operands.js";
import type { Tensor } from "../tensor/tensor.js";
import { type Complex, checkParts } from "./complex.js";

/** The options of `fftfreq` and `rfftfreq`. */
export interface FrequencyOptions {
  /** The time between samples; 1 by default. */
  readonly d?: number;
  /** "float32" by default. */
  readonly dtype?: FloatType;
}

/** The options of `fftshift` and `ifftshift`. */
export interface ShiftOptions {
  /** The axis or axes to shift; all by default. */
  readonly axes?: number | readonly number[];
}

function frequencies(name: string, engine: Engine, n: number, isHalf: boolean, options?: FrequencyOptions): Tensor {
  const device = deviceOf(engine);
  const { d = 1, dtype = "float32" } = checkOptions(name, options, ["d", "dtype"]);
  checkInteger(`${name}: n`, n, 1);
  if (checkFinite(`${name}: d`, d) === 0) throw new ArgumentError(`${name}: d must not be 0`);
  const count = isHalf ? Math.floor(n / 2) + 1 : n;
  device.checkRoom([count], checkChoice(`${name}: dtype`, dtype, ["float32", "float64"]));
  const values = new Float64Array(count).map((_, k) => (isHalf || 2 * k < n ? k : k - n) / (n * d));
  return engine.tensor(values, { dtype });
}

/** The frequency of each bin of an `fft` of length `n`: 0 and the positive ones, and then the negative ones. */
export function fftfreq(engine: Engine, n: number, options?: FrequencyOptions): Tensor {
  return frequencies("fftfreq", engine, n, false, options);
}

/** The frequency of each bin of an `rfft` of length `n`. */
export function rfftfreq(engine: Engine, n: number, options?: FrequencyOptions): Tensor {
  return frequencies("rfftfreq", engine, n, true, options);
}

function shift(name: string, input: Tensor | Complex, round: (half: number) => number, options?: ShiftOptions) {
  const parts = checkParts(name, input);
  const { shape } = parts[0];
  const { axes = [...shape.keys()] } = checkOptions(name, options, ["axes"]);
  const checked = checkAxes(name, typeof axes === "number" ? [axes] : axes, shape);
  const shifts = checked.map((axis) => round(shape[axis] / 2));
  const [re, im] = scoped(name, parts, () => parts.map((part) => part.roll(shifts, { axis: checked })));
  return im ? { re, im } : re;
}

/** Moves the frequency 0 to the middle. */
export function fftshift(input: Tensor, options?: ShiftOptions): Tensor;
/** The same for a complex tensor. */
export function fftshift(input: Complex, options?: ShiftOptions): Complex;
export function fftshift(input: Tensor | Complex, options?: ShiftOptions): Tensor | Complex {
  return shift("fftshift", input, Math.floor, options);
}

/** The inverse of `fftshift`, from which it differs for odd lengths. */
export function ifftshift(input: Tensor, options?: ShiftOptions): Tensor;
/** The same for a complex tensor. */
export function ifftshift(input: Complex, options?: ShiftOptions): Complex;
export function ifftshift(input: Tensor | Complex, options?: ShiftOptions): Tensor | Complex {
  return shift("ifftshift", input, Math.ceil, options);
}
