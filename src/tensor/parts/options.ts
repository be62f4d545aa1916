/** The argument types that name a tensor. tensor.ts exports each for `Tensor`. */

import type { AlphaOptions } from "../methods/options.js";

/** A tensor, or a number that stands for itself everywhere. */
export type Operand<Self> = Self | number;

/** The options of every call that computes. */
export interface OutOptions<Self> {
  /** Where to write the result, instead of a new tensor: any view of exactly its shape that repeats no element. */
  readonly out?: Self;
}

/** The options of the calls that compute out = alpha·result + beta·out, as BLAS does. */
export interface ScaledOptions<Self> extends OutOptions<Self>, AlphaOptions {
  /** The factor on what `out` holds. By default 0, and then `out` is not read, so NaNs in it do no harm. */
  readonly beta?: number;
}

/** The options of every reduction. */
export interface ReduceOptions<Self> extends OutOptions<Self> {
  /** The axis or axes to reduce; all by default. */
  readonly axis?: number | readonly number[];
  /** Whether the reduced axes stay, with length 1. By default they go. */
  readonly keepDims?: boolean;
}

/** The options of `variance` and `std`. */
export interface VarianceOptions<Self> extends ReduceOptions<Self> {
  /** The divisor is the count less this: 0 by default, or 1 for the unbiased estimate. */
  readonly correction?: number;
}

/** The options of `norm`. */
export interface NormOptions<Self> extends ReduceOptions<Self> {
  /** From 0, which counts the nonzero elements, to Infinity, which gives the largest magnitude; 2 by default. */
  readonly p?: number;
}

/** The options of `bincount`. */
export interface BincountOptions<Self> {
  /** The number of bins; by default one more than the greatest element. An element outside them is an error. */
  readonly length?: number;
  /** What each element adds to its bin, in place of 1. It has the same shape. */
  readonly weights?: Self;
}
