import { cholesky, determinant, solve, solveTriangular } from "./elimination.js";
import { qr } from "./qr.js";
import { eigh, svd } from "./spectral.js";

/** The routines of `stridewise/linalg`. WebGPU has none of them. */
export const FACTORIZATIONS = { solve, solveTriangular, determinant, cholesky, qr, eigh, svd };
