/** The options of the public calls. A name that a call does not know is an error. */

import type { DType, FloatType } from "../base/dtype.js";
import type { Shape } from "../base/layout.js";
import type { Tensor } from "./tensor.js";

/** A tensor, or a number that stands for itself everywhere. */
export type Operand = Tensor | number;

/** The options of the calls that make a tensor from nothing. */
export interface DTypeOptions {
  /** "float32" by default. */
  readonly dtype?: DType;
}

/** The options of `engine.tensor`. */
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

/** What the calls that make random tensors have in common. */
export interface RandomOptions {
  /** An integer. One seed gives the same values on every backend. Without it, each call differs. */
  readonly seed?: number;
  /** "float32" by default. */
  readonly dtype?: FloatType;
}

/** The options of `engine.uniform`. */
export interface UniformOptions extends RandomOptions {
  /** Included; 0 by default. */
  readonly low?: number;
  /** Excluded; 1 by default. */
  readonly high?: number;
}

/** The options of `engine.normal`. */
export interface NormalOptions extends RandomOptions {
  /** 0 by default. */
  readonly mean?: number;
  /** The standard deviation; 1 by default. */
  readonly std?: number;
}

/** The options of the calls that work along one axis. */
export interface AxisOptions {
  /** A negative one counts from the last. Each call has its own default. */
  readonly axis?: number;
}

/** The options of every call that computes. */
export interface OutOptions {
  /** Where to write the result, instead of a new tensor: any view of exactly its shape that repeats no element. */
  readonly out?: Tensor;
}

/** @internal */
export const OUT = ["out"] as const;

/** The options of the calls that scale what they add or compute. */
export interface AlphaOptions {
  /** The factor on what is added or computed; 1 by default. */
  readonly alpha?: number;
}

/** The options of the calls that compute out = alpha·result + beta·out, as BLAS does. */
export interface ScaledOptions extends OutOptions, AlphaOptions {
  /** The factor on what `out` holds. By default 0, and then `out` is not read, so NaNs in it do no harm. */
  readonly beta?: number;
}

/** @internal */
export const SCALED = ["alpha", "beta", "out"] as const;

/** The options of every reduction. */
export interface ReduceOptions extends OutOptions {
  /** The axis or axes to reduce; all by default. */
  readonly axis?: number | readonly number[];
  /** Whether the reduced axes stay, with length 1. By default they go. */
  readonly keepDims?: boolean;
}

/** The options of `variance`. */
export interface VarianceOptions extends ReduceOptions {
  /** The divisor is the count less this: 0 by default, or 1 for the unbiased estimate. */
  readonly correction?: number;
}

/** The options of `norm`. */
export interface NormOptions extends ReduceOptions {
  /** From 0, which counts the nonzero elements, to Infinity, which gives the largest magnitude; 2 by default. */
  readonly p?: number;
}

/** The options of `resize`. */
export interface ResizeOptions {
  /**
   * What the tensor holds afterwards. "keep", the default, is Torch's rule: the old elements in row-major order,
   * as far as they fit, and then zeros. "zeros" and "undefined" discard them, as Kaldi does.
   */
  readonly contents?: "keep" | "zeros" | "undefined";
}
