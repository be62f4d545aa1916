/**
 * The primitive ops: all that a backend has to implement.
 *
 * Unless an op says otherwise, its views have any strides and the dtype of `out`, and may be empty.
 * `out` repeats no element and shares none with an input. An op with `beta` computes
 * out = (its result) + beta·out, and does not read `out` when beta is 0, so stale NaNs do no harm.
 */

import { bytesPerElement, type DType } from "../base/dtype.js";
import type { Shape } from "../base/layout.js";
import type { View } from "./view.js";

/** The element-wise functions of a, b, c: how many inputs each takes, and whether it is defined on int32. */
export const MAP_FUNCTIONS = {
  /** Converts from any dtype. To int32 it truncates and saturates, and NaN gives 0. */
  copy: { arity: 1, integers: true },
  neg: { arity: 1, integers: true },
  abs: { arity: 1, integers: true },
  relu: { arity: 1, integers: true },
  floor: { arity: 1, integers: true },
  sqrt: { arity: 1, integers: false },
  exp: { arity: 1, integers: false },
  log: { arity: 1, integers: false },
  sin: { arity: 1, integers: false },
  cos: { arity: 1, integers: false },
  tanh: { arity: 1, integers: false },
  sigmoid: { arity: 1, integers: false },
  /** Integer arithmetic wraps. */
  add: { arity: 2, integers: true },
  sub: { arity: 2, integers: true },
  mul: { arity: 2, integers: true },
  div: { arity: 2, integers: false },
  /** As IEEE 754 has it, where JavaScript differs: 1 to any power is 1, and so is −1 to an infinite one. */
  pow: { arity: 2, integers: false },
  /** These, relu and clamp give NaN if any input is NaN. */
  min: { arity: 2, integers: true },
  max: { arity: 2, integers: true },
  /** Comparisons give 1 or 0. */
  equal: { arity: 2, integers: true },
  notEqual: { arity: 2, integers: true },
  less: { arity: 2, integers: true },
  lessEqual: { arity: 2, integers: true },
  /** b·a·(1 − a): the derivative b, taken back through a sigmoid whose output was a. */
  sigmoidGradient: { arity: 2, integers: false },
  /** b·(1 − a²): the same for tanh. */
  tanhGradient: { arity: 2, integers: false },
  /** a·b + c */
  mulAdd: { arity: 3, integers: true },
  /** a ≠ 0 ? b : c */
  where: { arity: 3, integers: true },
  /** min(max(a, b), c) */
  clamp: { arity: 3, integers: true },
} as const;

export type MapFunction = keyof typeof MAP_FUNCTIONS;

/** out = fn(inputs). Input views have the shape of `out`, and any of them may be `out` itself. */
export interface MapOp {
  readonly kind: "map";
  readonly fn: MapFunction;
  readonly out: View;
  /** A number stands for that value, in the dtype of `out`, everywhere. */
  readonly inputs: readonly (View | number)[];
}

/** The reductions: how many inputs each takes, and whether it is defined on int32. */
export const REDUCE_FUNCTIONS = {
  /** Float sums keep their accuracy over any length; integer sums wrap. */
  sum: { arity: 1, integers: true },
  /** Σ a·b */
  dot: { arity: 2, integers: true },
  /** Σ (a − b)² */
  squaredDistance: { arity: 2, integers: false },
  /** NaN wins. Over no elements they give the dtype's greatest and least value: ±∞ for floats. */
  min: { arity: 1, integers: true },
  max: { arity: 1, integers: true },
  /** Into int32: the row-major position of the first extreme, or of the first NaN; −1 over no elements. */
  argmin: { arity: 1, integers: true },
  argmax: { arity: 1, integers: true },
} as const;

export type ReduceFunction = keyof typeof REDUCE_FUNCTIONS;

/** out = alpha·fn(inputs) + beta·out. The inputs' shape is that of `out` followed by the axes to reduce. */
export interface ReduceOp {
  readonly kind: "reduce";
  readonly fn: ReduceFunction;
  readonly out: View;
  readonly inputs: readonly View[];
  /** Other than 1 and 0 only for the three sums, on floats. */
  readonly alpha: number;
  readonly beta: number;
}

/**
 * The matrix product with all that can ride on it, for floats:
 *
 *     out = relu(alpha·Σ a[i]·b[i] + beta·out + bias)·scale + offset + residualScale·residual
 *
 * Each absent part is skipped. `out` is m×n, a[i] is m×kᵢ, b[i] is kᵢ×n, and there is at least one tap i.
 */
export interface GemmOp {
  readonly kind: "gemm";
  readonly out: View;
  readonly a: readonly View[];
  readonly b: readonly View[];
  /** Whether every b[i] is the output of `pack`, or a part of one narrowed along k. */
  readonly packed: boolean;
  readonly alpha: number;
  readonly beta: number;
  /** These three are contiguous vectors of n values. */
  readonly bias?: View;
  readonly scale?: View;
  readonly offset?: View;
  readonly relu?: boolean;
  /** m×n */
  readonly residual?: View;
  /** 1 if absent. */
  readonly residualScale?: number;
}

/** The columns in one panel of a packed matrix: two 128-bit vectors. */
export function panelWidth(dtype: DType): number {
  return 32 / bytesPerElement(dtype);
}

export function packedShape([k, n]: Shape, dtype: DType): Shape {
  const width = panelWidth(dtype);
  return [Math.ceil(n / width), k, width];
}

/** Lays out the k×n `source` for gemm: out[p, i, j] = source[i, p·width + j], or 0 past the last column. */
export interface PackOp {
  readonly kind: "pack";
  /** Contiguous, of `packedShape`. */
  readonly out: View;
  readonly source: View;
}

/**
 * Softmax, or its logarithm, of each row of a float matrix. `input` may be `out` itself.
 * A probability that would be subnormal may become 0.
 */
export interface SoftmaxOp {
  readonly kind: "softmax";
  readonly out: View;
  readonly input: View;
  readonly log: boolean;
}

/** Row i of `out` becomes row indexes[i] of `source`, or zeros if there is no such row, as for −1. */
export interface CopyRowsOp {
  readonly kind: "copyRows";
  readonly out: View;
  readonly source: View;
  /** Contiguous int32. */
  readonly indexes: View;
}

/**
 * The general row gather: out[i] = beta·out[i] + alpha·Σ sources[s][r], over the pairs (s, r) in
 * entries[starts[i] … starts[i + 1]), in that order. A pair that names no row adds nothing, and
 * a range is clipped to `entries`. For int32, alpha and beta are integers.
 */
export interface AddRowsMultiOp {
  readonly kind: "addRowsMulti";
  readonly out: View;
  readonly sources: readonly View[];
  /** Contiguous int32, one longer than `out`. */
  readonly starts: View;
  /** Contiguous int32, of shape [count, 2]. */
  readonly entries: View;
  readonly alpha: number;
  readonly beta: number;
}

/**
 * An LSTM cell on float32 rows, with unit stride along each row. `gates` holds four blocks of C columns,
 * (i, f, g, o); `out` holds two, (c, m):
 *
 *     c = σ(f + w₁·previous)·mask₁·previous + σ(i + w₀·previous)·mask₀·tanh(g)
 *     m = σ(o + w₂·c)·mask₂·tanh(c)
 *
 * A c below 2⁻¹⁰⁰ in size becomes 0, since arithmetic on subnormal numbers is very slow. For the same
 * reason so may such an m, and a gate σ below 2⁻⁴⁰.
 */
export interface LstmOp {
  readonly kind: "lstm";
  readonly out: View;
  readonly gates: View;
  readonly previous: View;
  /** The 3×C weights w; zeros if absent. */
  readonly peepholes?: View;
  /** Three dropout factors for each row; ones if absent. */
  readonly masks?: View;
}

/** Takes the derivative of (c, m) back through `lstm`. `out` holds five blocks: those of (i, f, g, o, previous). */
export interface LstmGradientOp extends Omit<LstmOp, "kind"> {
  readonly kind: "lstmGradient";
  readonly outputDeriv: View;
}

/** Element i of the contiguous float32 `out` becomes `uniformAt(state[0], state[1] + i)`. */
export interface UniformOp {
  readonly kind: "uniform";
  readonly out: View;
  /** Two contiguous int32: the seed and the counter. The op does not advance it. */
  readonly state: View;
}

/**
 * The squared magnitudes of bins 0 … n/2 of the Fourier transform of each float32 row of `frames`,
 * whose length n is a power of two, at least 16. Rows have unit stride. `frames` is overwritten.
 */
export interface PowerSpectrumOp {
  readonly kind: "powerSpectrum";
  readonly out: View;
  readonly frames: View;
  /** Contiguous, of shape [2, n]: entry h + j is the cosine, then the sine, of −πj/h, for j < h and h = 1, 2, 4 … n/2. */
  readonly twiddles: View;
}

export type Op =
  | MapOp
  | ReduceOp
  | GemmOp
  | PackOp
  | SoftmaxOp
  | CopyRowsOp
  | AddRowsMultiOp
  | LstmOp
  | LstmGradientOp
  | UniformOp
  | PowerSpectrumOp;

export type OpKind = Op["kind"];

export type OpOf<Kind extends OpKind> = Extract<Op, { kind: Kind }>;

/** Ops that take effect in order. */
export type Program = readonly Op[];
