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
} from "../linalg/decompose.js";
export { type MatrixNormOptions, matrixNorm, type VectorNormOptions, vectorNorm } from "../linalg/norms.js";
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
} from "../linalg/products.js";
export { type LeastSquares, lstsq, matrixRank, pinv, type RankToleranceOptions } from "../linalg/rank.js";
export { det, inv, type SolveTriangularOptions, slogdet, solve, solveTriangular } from "../linalg/solve.js";
