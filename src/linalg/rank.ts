/** The functions that take small singular values for 0. Each works in float64, and rounds only its results. */

import { checkOptions, checkRange } from "../base/checks.js";
import { broadcastShape } from "../tensor/methods/views.js";
import { checkOperands, inDType, scoped } from "../tensor/operands.js";
import type { Operand, Tensor } from "../tensor/tensor.js";
import { checkMatrices, checkRightSide, requireFactorizations } from "./checks.js";
import { svd, svdvals } from "./decompose.js";
import { withGradientOf, withPinvGradient } from "./pinv-gradient.js";
import { matrixTranspose } from "./products.js";

/** The options of `lstsq`, `pinv` and `matrixRank`. */
export interface RankToleranceOptions {
  /**
   * A singular value counts as 0 unless it exceeds this fraction of the largest. A tensor gives one for each matrix.
   * For an m × n matrix the default is max(m, n)·2⁻⁵², but for `matrixRank` of float32 max(m, n)·2⁻²³.
   */
  readonly rtol?: Operand;
}

/** What `lstsq` returns. */
export interface LeastSquares {
  /** Of all that bring a·x nearest to b, the one with the least norm. */
  readonly x: Tensor;
  /** The sum of the squares of b − a·x, for each column of b. */
  readonly residuals: Tensor;
  /** The rank of `a`, as int32. */
  readonly rank: Tensor;
  /** The singular values of `a`. */
  readonly s: Tensor;
}

/** Checks the arguments. `scaled` is factor·a in float64, and the factor keeps its singular values finite. */
function prepare(call: string, a: Tensor, options: RankToleranceOptions | undefined, epsilon = 2 ** -52) {
  requireFactorizations(call, checkOperands(call, a));
  const [m, n] = checkMatrices(call, a.shape);
  const { rtol = Math.max(m, n) * epsilon } = checkOptions(call, options, ["rtol"]);
  if (typeof rtol !== "number") checkOperands(`${call}: rtol`, a, rtol);
  else checkRange(`${call}: rtol`, rtol, 0);

  const wide = inDType(a, "float64");
  const isHuge = wide
    .abs()
    .max({ axis: [-2, -1], keepDims: true })
    .greater(1e288);
  const factor = isHuge.mul(2 ** -32 - 1).add(1);
  const fraction = typeof rtol === "number" ? rtol : rtol.unsqueeze(-1);
  return {
    wide,
    factor,
    scaled: wide.mul(factor),
    /** 1 for each singular value that counts, and 0 for the others. */
    counted: (s: Tensor) => s.greater(s.max({ axis: -1, keepDims: true }).mul(fraction)),
  };
}

/** Divides row i by s[i] if that counts, and otherwise makes it 0. */
function divideRows(rows: Tensor, s: Tensor, counts: Tensor): Tensor {
  return rows.mul(counts.unsqueeze(-1)).div(s.add(counts.equal(0)).unsqueeze(-1));
}

/** The pseudo-inverse of `a`, from its factors. */
function invert(a: Tensor, { u, s, vt }: ReturnType<typeof svd>, counts: Tensor): Tensor {
  const inverse = matrixTranspose(vt).matmul(divideRows(matrixTranspose(u), s, counts));
  return withPinvGradient(inverse, [a, u, s.unsqueeze(-2), vt, counts.unsqueeze(-2)]);
}

/**
 * Least squares, for a matrix of any shape and rank. `b` is one vector, or matrices whose batch axes broadcast with
 * those of `a`.
 *
 * @throws LinearAlgebraError if `a` is not finite.
 */
export function lstsq(a: Tensor, b: Tensor, options?: RankToleranceOptions): LeastSquares {
  return scoped("lstsq", [a, b], () => {
    const { wide, factor, scaled, counted } = prepare("lstsq", a, options);
    checkRightSide("lstsq", a.shape, b.shape);
    broadcastShape("lstsq: the batch axes", [a.shape.slice(0, -2), b.shape.slice(0, -2)]);
    const sides = inDType(b.rank === 1 ? b.unsqueeze(1) : b, "float64");
    const { u, s, vt } = svd(scaled);
    const counts = counted(s);
    const scaledSides = sides.mul(factor);
    // Multiplying by the inverse is less accurate, so that serves only the gradient.
    const x = withGradientOf(
      matrixTranspose(vt).matmul(divideRows(matrixTranspose(u).matmul(scaledSides), s, counts)),
      () => invert(scaled, { u, s, vt }, counts).matmul(scaledSides),
    );
    const errors = sides.sub(wide.matmul(x));
    const dtypes = [a.dtype, b.dtype];
    const dtype = dtypes.includes("float32") && !dtypes.includes("float64") ? "float32" : "float64";
    const likeB = (result: Tensor) => (b.rank === 1 ? result.squeeze(-1) : result).cast(dtype);
    return {
      x: likeB(x),
      residuals: likeB(errors.dot(errors, { axis: -2 })),
      rank: counts.countNonzero({ axis: -1 }),
      s: inDType(s.div(factor.squeeze(-1)), dtype),
    };
  });
}

/**
 * The Moore–Penrose pseudo-inverse.
 *
 * @throws LinearAlgebraError if a matrix is not finite.
 */
export function pinv(a: Tensor, options?: RankToleranceOptions): Tensor {
  return scoped("pinv", [a], () => {
    const { factor, scaled, counted } = prepare("pinv", a, options);
    const factors = svd(scaled);
    const inverse = invert(scaled, factors, counted(factors.s));
    return inDType(inverse.mul(factor), a.dtype === "float32" ? "float32" : "float64");
  });
}

/**
 * How many singular values count, as int32.
 *
 * @throws LinearAlgebraError if a matrix is not finite.
 */
export function matrixRank(a: Tensor, options?: RankToleranceOptions): Tensor {
  return scoped("matrixRank", [a], () => {
    const { scaled, counted } = prepare("matrixRank", a, options, a.dtype === "float32" ? 2 ** -23 : undefined);
    return counted(svdvals(scaled)).countNonzero({ axis: -1 });
  });
}
