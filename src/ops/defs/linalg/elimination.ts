/** Solves, determinants and Cholesky's factor. */

import { splitAxis, transpose } from "../../../base/layout.js";
import type { Backward } from "../../backward.js";
import type { Checker } from "../../checker.js";
import type { ExtensionDefinition } from "../../definition.js";
import { apply } from "../../expression.js";
import type { View } from "../../view.js";
import { addSymmetric, product, transposed, triangle, workFor } from "./derivatives.js";
import { refuseMatrix } from "./fault.js";
import { MatrixFault } from "./fault-codes.js";
import {
  addScaled,
  exponentOf,
  headroomScale,
  identity,
  largestMagnitude,
  type Matrix,
  readMatrix,
  readSymmetric,
  scale,
  write,
} from "./matrices.js";
import { checkShared, checkStack, FACTORIZATION, type FactorizationOp, room } from "./routine.js";

/**
 * out = a⁻¹·b, or a⁻¹ if there is no b, by LU with partial pivoting. A matrix is singular if a pivot is no larger than the
 * rounding error of the sum that made it. One that is not finite gives NaN.
 */
export interface SolveOp extends FactorizationOp {
  readonly kind: "solve";
  readonly out: View;
  readonly b?: View;
}

/** out = a⁻¹·b for one triangle of a. It is singular if it has 0 on the diagonal. */
export interface SolveTriangularOp extends FactorizationOp {
  readonly kind: "solveTriangular";
  readonly out: View;
  readonly b: View;
  readonly upper: boolean;
  readonly unitDiagonal: boolean;
}

/** The vector of determinants; or, if there is a `sign` to write, of the logarithms of their magnitudes. */
export interface DeterminantOp extends FactorizationOp {
  readonly kind: "determinant";
  readonly out: View;
  readonly sign?: View;
}

/** The lower triangular `out` for which out·outᵀ = a, from the lower triangle of a. With `upper`, both are transposed. */
export interface CholeskyOp extends FactorizationOp {
  readonly kind: "cholesky";
  readonly out: View;
  readonly upper: boolean;
}

/** The numbers of `work` for a square matrix and any right-hand sides. */
export function eliminationWork({ shape: [, n] }: View, out?: View): number {
  return room(n, n) + (out ? room(n, out.shape[2]) : 0);
}

function checkSolve(op: SolveOp | SolveTriangularOp, check: Checker): void {
  const columns = check.shapeOf(op.out, "out", 3)[2];
  const [count, n] = checkShared(op, check, eliminationWork(op.a, op.out));
  checkStack(check, op.out, "out", [count, n, op.b ? columns : n]);
  checkStack(check, op.b, "b", op.out.shape);
}

export const solve: ExtensionDefinition<SolveOp, SolveOp> = {
  ...FACTORIZATION,
  operands: { out: "write", a: "read", b: "read", work: "update" },
  settings: ["count"],
  check: checkSolve,

  reference({ out, a, b, count }) {
    const n = a.shape[1];
    for (let index = 0; index < count; index++) {
      const given = readMatrix(a, index);
      const factor = headroomScale(given);
      const [lu, x] = [scale(given, factor), scale(b ? readMatrix(b, index) : identity(n), factor)];
      factorLu(lu, x);
      for (let k = 0; k < n; k++) {
        const terms = lu[k].slice(0, k).reduce((sum, l, j) => sum + Math.abs(l * lu[j][k]), 0);
        if (Math.abs(lu[k][k]) <= n * Number.EPSILON * terms) refuseMatrix(MatrixFault.Singular, index, count);
      }
      substitute(lu, x, false, true);
      substitute(lu, x, true, false);
      write(out, index, (i, j) => x[i][j]);
    }
  },

  derivative(op, back) {
    const { out, a, b } = op;
    const g = back.of(out);
    const solved = b ? back.like(out) : product(back, transpose(out), g);
    if (b) back.emit({ ...op, out: solved, a: transposed(back, a), b: g, work: op.work && back.like(op.work) });
    back.add(b, solved);
    back.add(a, apply("neg", product(back, solved, transpose(out))));
  },
};

export const solveTriangular: ExtensionDefinition<SolveTriangularOp, SolveTriangularOp> = {
  ...FACTORIZATION,
  operands: { out: "write", a: "read", b: "read", work: "update" },
  settings: ["count", "upper", "unitDiagonal"],
  check: checkSolve,

  reference({ out, a, b, count, upper, unitDiagonal }) {
    for (let index = 0; index < count; index++) {
      const [t, x] = [readMatrix(a, index), readMatrix(b, index)];
      if (!unitDiagonal && t.some((row, k) => row[k] === 0)) refuseMatrix(MatrixFault.Singular, index, count);
      substitute(t, x, upper, unitDiagonal);
      write(out, index, (i, j) => x[i][j]);
    }
  },

  derivative({ out, a, b, upper, unitDiagonal }, back) {
    const solved = leftDivide(back, transposed(back, a), back.of(out), !upper, unitDiagonal);
    back.add(b, solved);
    back.add(a, apply("neg", triangle(back, product(back, solved, transpose(out)), upper, unitDiagonal ? 0 : 1)));
  },
};

export const determinant: ExtensionDefinition<DeterminantOp, SolveOp> = {
  ...FACTORIZATION,
  operands: { out: "write", sign: "write", a: "read", work: "update" },
  settings: ["count"],

  check(op, check) {
    checkShared(op, check, eliminationWork(op.a));
    check.view(op.out, "out", [op.count]);
    if (op.sign) check.view(op.sign, "sign", [op.count]);
  },

  reference({ out, sign, a, count }) {
    for (let index = 0; index < count; index++) {
      const given = readMatrix(a, index);
      const factor = headroomScale(given);
      const lu = scale(given, factor);
      // The product is fraction·2^exponent, so that it overflows only if the result does.
      let [fraction, exponent] = [(-1) ** factorLu(lu), -lu.length * Math.log2(factor)];
      lu.forEach((row, k) => {
        const shift = exponentOf(row[k]) + exponentOf(fraction);
        fraction = (fraction / 2 ** exponentOf(fraction)) * (row[k] / 2 ** exponentOf(row[k])) + 0;
        exponent += shift;
      });
      const half = Math.min(exponent >> 1, 1000);
      const value = fraction * 2 ** half * 2 ** Math.min(exponent - half, 1000);
      write(out, index, () => (sign ? Math.log(Math.abs(fraction)) + exponent * Math.LN2 : value));
      write(sign, index, () => Math.sign(fraction));
    }
  },

  /** It needs the inverse, and so refuses a singular matrix. */
  derivative({ out, sign, a, count }, back) {
    if (!back.reaches(out)) return;
    const inverse = back.like(a);
    back.emit({ kind: "solve", out: inverse, a, count, work: workFor(back, eliminationWork(a, inverse)) });
    const [g, value] = [back.of(out), out].map((vector) => splitAxis(vector, 0, [count, 1, 1]));
    back.add(a, apply("mul", transpose(inverse), sign ? g : apply("mul", g, value)));
  },
};

export const cholesky: ExtensionDefinition<CholeskyOp, SolveTriangularOp> = {
  ...FACTORIZATION,
  operands: { out: "write", a: "read", work: "update" },
  settings: ["count", "upper"],
  check: (op, check) => checkStack(check, op.out, "out", checkShared(op, check, eliminationWork(op.a))),

  reference({ out, a, count, upper }) {
    for (let index = 0; index < count; index++) {
      const l = readSymmetric(a, index, upper);
      if (!Number.isFinite(largestMagnitude(l))) refuseMatrix(MatrixFault.NotFinite, index, count);
      l.forEach((row, i) => {
        for (let j = 0; j <= i; j++) {
          for (let k = 0; k < j; k++) row[j] -= row[k] * l[j][k];
          if (j === i && !(row[i] > 0)) refuseMatrix(MatrixFault.NotPositiveDefinite, index, count);
          row[j] = j === i ? Math.sqrt(row[i]) : row[j] / l[j][j];
        }
        row.fill(0, i + 1);
      });
      write(out, index, (i, j) => (upper ? l[j][i] : l[i][j]));
    }
  },

  /** With U = Lᵀ, it is U⁻¹·Φ(U·gL)·U⁻ᵀ, where Φ keeps the lower triangle and half the diagonal. */
  derivative({ out, a, upper }, back) {
    const [u, g] = upper ? [out, transpose(back.of(out))] : [transposed(back, out), back.of(out)];
    const half = leftDivide(back, u, back.like(a, triangle(back, product(back, u, g), false, 0.5)), true);
    addSymmetric(back, a, upper, leftDivide(back, u, transposed(back, half), true));
  },
};

/** a⁻¹·b for one triangle of a, in a derivative. */
export function leftDivide(
  back: Backward<SolveTriangularOp>,
  a: View,
  b: View,
  upper: boolean,
  unitDiagonal = false,
): View {
  const out = back.like(b);
  const work = workFor(back, eliminationWork(a, out));
  back.emit({ kind: "solveTriangular", out, a, b, upper, unitDiagonal, count: a.shape[0], work });
  return out;
}

/** Gaussian elimination, in place. The rows of `b` are swapped with those of `a`. Returns the number of swaps. */
function factorLu(a: Matrix, b?: Matrix): number {
  let swaps = 0;
  for (let k = 0; k < a.length; k++) {
    let best = k;
    for (let i = k + 1; i < a.length; i++) if (Math.abs(a[i][k]) > Math.abs(a[best][k])) best = i;
    if (a[best][k] === 0) continue;
    if (best !== k) swaps++;
    for (const rows of b ? [a, b] : [a]) [rows[k], rows[best]] = [rows[best], rows[k]];
    for (const row of a.slice(k + 1)) {
      row[k] /= a[k][k];
      addScaled(row, -row[k], a[k], k + 1);
    }
  }
  return swaps;
}

/** x = t⁻¹·x for one triangle of t. */
function substitute(t: Matrix, x: Matrix, upper: boolean, unitDiagonal: boolean): void {
  const order = upper ? [...t.keys()].reverse() : [...t.keys()];
  order.forEach((i, step) => {
    for (const k of order.slice(0, step)) addScaled(x[i], -t[i][k], x[k]);
    if (!unitDiagonal) x[i] = x[i].map((value) => value / t[i][i]);
  });
}
