/** The options of the public calls. A name that a call does not know is an error. */

import type { DType } from "../base/dtype.js";
import type { Shape } from "../base/layout.js";
import type { Tensor } from "./tensor.js";

/** A tensor, or a number that stands for itself everywhere. */
export type Operand = Tensor | number;

export interface DTypeOptions {
  /** "float32" by default. */
  readonly dtype?: DType;
}

export interface TensorOptions {
  /** The shape to give the values, taken in row-major order. By default, the one they come in. */
  readonly shape?: Shape;
  /** By default that of a tensor, `Float64Array` or `Int32Array`, and "float32" for all else. */
  readonly dtype?: DType;
}

/** The options of the calls that copy a tensor out to JavaScript. */
export interface ConvertOptions<Type extends DType = DType> {
  /** The dtype of the copy, to which the elements are converted as by `cast`. Naming it also settles the static type. */
  readonly dtype?: Type;
}

/** The options of `toArray`. */
export interface RankOptions<Rank extends number = number> {
  /** The number of axes that the tensor must have. Naming it settles the static type: 2 gives `number[][]`. */
  readonly rank?: Rank;
}

export interface RandomOptions {
  /** An integer. One seed gives the same values on every backend. Without it, each call differs. */
  readonly seed?: number;
  /** "float32" by default. */
  readonly dtype?: "float32" | "float64";
}

export interface UniformOptions extends RandomOptions {
  /** Included; 0 by default. */
  readonly low?: number;
  /** Excluded; 1 by default. */
  readonly high?: number;
}

export interface NormalOptions extends RandomOptions {
  /** 0 by default. */
  readonly mean?: number;
  /** The standard deviation; 1 by default. */
  readonly std?: number;
}

export interface AxisOptions {
  readonly axis?: number;
}

export interface OutOptions {
  /** Where to write the result: any view of exactly its shape that repeats no element. */
  readonly out?: Tensor;
}

/** @internal */
export const OUT = ["out"] as const;

export interface AlphaOptions {
  /** The factor on what is added or computed; 1 by default. */
  readonly alpha?: number;
}

/** out = alpha·result + beta·out */
export interface ScaledOptions extends OutOptions, AlphaOptions {
  /** The factor on what `out` holds. By default 0, and then `out` is not read, so NaNs in it do no harm. */
  readonly beta?: number;
}

/** @internal */
export const SCALED = ["alpha", "beta", "out"] as const;

export interface ReduceOptions extends OutOptions {
  /** The axis or axes to reduce; all by default. */
  readonly axis?: number | readonly number[];
  /** Whether the reduced axes stay, with length 1. */
  readonly keepDims?: boolean;
}

export interface VarianceOptions extends ReduceOptions {
  /** The divisor is the count less this: 0 by default, or 1 for the unbiased estimate. */
  readonly correction?: number;
}

export interface NormOptions extends ReduceOptions {
  /** From 0, which counts the nonzero elements, to Infinity, which gives the largest magnitude; 2 by default. */
  readonly p?: number;
}

export interface ResizeOptions {
  /**
   * What the tensor holds afterwards. "keep", the default, is Torch's rule: the old elements in row-major order,
   * as far as they fit, and then zeros. "zeros" and "undefined" discard them, as Kaldi does.
   */
  readonly contents?: "keep" | "zeros" | "undefined";
}
