import { checkChoice, checkFlag, checkNumber, checkOptions } from "../base/checks.js";
import { isInteger } from "../base/dtype.js";
import { ArgumentError } from "../base/errors.js";
import { inDType, scoped } from "../tensor/operands.js";
import type { OutOptions, ReduceOptions, Tensor } from "../tensor/tensor.js";
import { checkMatrices, requireFactorizations } from "./checks.js";
import { svdvals } from "./decompose.js";

/** The options of `vectorNorm`. */
export interface VectorNormOptions extends ReduceOptions {
  /** Any number; 2 by default. 0 counts the nonzero elements, and ±Infinity give the largest and least magnitude. */
  readonly ord?: number;
}

/** The options of `matrixNorm`. */
export interface MatrixNormOptions extends OutOptions {
  /**
   * "fro", the default, is the root of the sum of squares, and "nuc" the sum of the singular values. 2 is the largest
   * singular value, 1 the largest sum of a column's magnitudes, and Infinity that of a row's. Their negatives give the least.
   */
  readonly ord?: "fro" | "nuc" | number;
  /** Whether the last two axes stay, with length 1. */
  readonly keepDims?: boolean;
}

/** (Σ|x|^ord)^(1/ord), over all axes unless `axis` names some. */
export function vectorNorm(a: Tensor, options?: VectorNormOptions): Tensor {
  const { ord = 2, axis, keepDims, out } = checkOptions("vectorNorm", options, ["ord", "axis", "keepDims", "out"]);
  if (Number.isNaN(checkNumber("vectorNorm: ord", ord))) throw new ArgumentError("vectorNorm: ord must not be NaN");
  return scoped("vectorNorm", [a], (device) => {
    if (ord >= 0) return a.norm({ p: ord, axis, keepDims, out });
    const sizes = inDType(a, isInteger(a.dtype) ? device.widestFloat : a.dtype).abs();
    if (ord === -Infinity) return sizes.min({ axis, keepDims, out });
    // Dividing the least size by each, where that is neither 0 nor infinite, keeps the reciprocals in range.
    const least = sizes.min({ axis, keepDims: true }).clamp(2 ** -100, 2 ** 100);
    const norm = least.div(sizes).norm({ p: -ord, axis, keepDims });
    return least.reshape(norm.shape).div(norm, { out });
  });
}

const ORDERS: readonly unknown[] = ["fro", "nuc", 1, -1, 2, -2, Infinity, -Infinity];

/** A norm of each matrix. Those of the singular values need a factorisation, which WebGPU lacks. */
export function matrixNorm(a: Tensor, options?: MatrixNormOptions): Tensor {
  const { ord = "fro", keepDims, out } = checkOptions("matrixNorm", options, ["ord", "keepDims", "out"]);
  checkChoice("matrixNorm: ord", ord, ORDERS);
  return scoped("matrixNorm", [a], (device) => {
    checkMatrices("matrixNorm", a.shape);
    const reduction = { axis: [-2, -1], keepDims: checkFlag("matrixNorm: keepDims", keepDims), out };
    if (ord === "fro") return a.norm(reduction);
    const isSpectral = ord === "nuc" || Math.abs(ord) === 2;
    if (isSpectral) requireFactorizations(`matrixNorm with ord ${ord}`, device);
    const sizes = isSpectral
      ? svdvals(a).unsqueeze(-1)
      : a.norm({ p: 1, axis: Number.isFinite(ord) ? -2 : -1, keepDims: true });
    if (ord === "nuc") return sizes.sum(reduction);
    return ord > 0 ? sizes.norm({ p: Infinity, ...reduction }) : sizes.min(reduction);
  });
}
