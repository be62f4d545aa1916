/** Jacobi's method, which is the reference for both eigenvalues and singular values. */

import { identity, largestMagnitude, type Matrix } from "./matrices.js";

const MOST_SWEEPS = 200;

/**
 * Rotates pairs of rows and columns of a square matrix, whose norm is near 1, until it is diagonal. The matrix was then
 * leftᵀ·(the diagonal)·right. Gives undefined if that does not converge.
 */
export function diagonalize(a: Matrix, isSymmetric: boolean): { left: Matrix; right: Matrix } | undefined {
  const [left, right] = [identity(a.length), identity(a.length)];
  for (let sweep = 0; sweep < MOST_SWEEPS; sweep++) {
    let converged = true;
    for (let p = 0; p < a.length; p++) {
      for (let q = p + 1; q < a.length; q++) {
        const negligible = Math.max(1e-140, Number.EPSILON * Math.sqrt(Math.abs(a[p][p] * a[q][q])));
        if (Math.max(Math.abs(a[p][q]), Math.abs(a[q][p])) <= negligible) continue;
        converged = false;
        // One rotation makes the 2 × 2 block symmetric, and another, on both sides, makes it diagonal.
        if (!isSymmetric) rotateRows([a, left], p, q, angleOf(a[q][p] - a[p][q], a[p][p] + a[q][q]));
        const angle = angleOf(a[p][q] + a[q][p], a[p][p] - a[q][q]) / 2;
        rotateRows([a, left, right], p, q, angle);
        const [c, s] = [Math.cos(angle), Math.sin(angle)];
        for (const row of a) [row[p], row[q]] = [c * row[p] + s * row[q], c * row[q] - s * row[p]];
        a[p][q] = a[q][p] = 0;
      }
    }
    if (converged) return { left, right };
  }
  return undefined;
}

function angleOf(opposite: number, adjacent: number): number {
  return opposite === 0 ? 0 : Math.atan(opposite / adjacent);
}

function rotateRows(matrices: readonly Matrix[], p: number, q: number, angle: number): void {
  const [c, s] = [Math.cos(angle), Math.sin(angle)];
  for (const { [p]: x, [q]: y } of matrices) {
    for (let j = 0; j < x.length; j++) {
      const turned = c * x[j] + s * y[j];
      y[j] = c * y[j] - s * x[j];
      x[j] = turned;
    }
  }
}

/** The sign of a vector's leading element: the first within 1% of the largest, so that rounding does not settle a tie. */
export function leadingSign(vector: number[]): number {
  const least = 0.99 * largestMagnitude([vector]);
  return Math.sign(vector.find((value) => Math.abs(value) >= least) ?? 1);
}
