/** Linear algebra: the Array API standard's extension, least squares and triangular solves. */

export {
  cholesky,
  type EighOptions,
  eigh,
  eigvalsh,
  type QrOptions,
  qr,
  type SvdOptions,
  svd,
  svdvals,
  type TriangleOptions,
} from "../tensor/linalg/decompose.js";
export { type MatrixNormOptions, matrixNorm, type VectorNormOptions, vectorNorm } from "../tensor/linalg/norms.js";
export {
  cross,
  type DiagonalOptions,
  diagonal,
  matmul,
  matrixPower,
  matrixTranspose,
  outer,
  tensordot,
  trace,
  vecdot,
} from "../tensor/linalg/products.js";
export { type LeastSquares, lstsq, matrixRank, pinv, type RankToleranceOptions } from "../tensor/linalg/rank.js";
export { det, inv, type SolveTriangularOptions, slogdet, solve, solveTriangular } from "../tensor/linalg/solve.js";
