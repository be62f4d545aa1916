/** Eigenvalues and singular values. Both refuse a matrix that is not finite. */

import type { RoutineDefinition } from "../../definition.js";
import type { View } from "../../view.js";
import { refuseMatrix } from "./fault.js";
import { MatrixFault } from "./fault-codes.js";
import { diagonalize, leadingSign } from "./jacobi.js";
import {
  exponentOf,
  largestMagnitude,
  type Matrix,
  matrix,
  readMatrix,
  readSymmetric,
  scale,
  write,
} from "./matrices.js";
import { factorQr } from "./qr.js";
import { checkShared, checkStack, FACTORIZATION, type FactorizationOp, room } from "./routine.js";

/**
 * The eigenvalues, ascending, of the symmetric matrix that one triangle of `a` stands for. `out` has a row for each matrix.
 * The eigenvectors are columns, each with a positive `leadingSign`.
 */
export interface EighOp extends FactorizationOp {
  readonly kind: "eigh";
  readonly out: View;
  readonly vectors?: View;
  readonly upper: boolean;
}

/**
 * The singular values, descending, with a row of `out` for each matrix. `u` and `vt` are both reduced, both square or both
 * absent. A row of `vt` that has a singular value has a positive `leadingSign`.
 */
export interface SvdOp extends FactorizationOp {
  readonly kind: "svd";
  readonly out: View;
  readonly u?: View;
  readonly vt?: View;
}

export function eighWork({ shape: [, n] }: View, vectors?: View): number {
  return room((vectors ? 2 * n : n) + 4, n);
}

export function svdWork({ shape: [, rows, columns] }: View, u?: View, vt?: View): number {
  const [n, vectors] = [Math.min(rows, columns), u && vt ? Math.max(u.shape[2], vt.shape[1]) : 0];
  return room(n + vectors, Math.max(rows, columns)) + room(3 * n + 6, n);
}

export const eigh: RoutineDefinition<EighOp> = {
  ...FACTORIZATION,
  operands: { out: "write", vectors: "write", a: "read", work: "update" },
  settings: ["count", "upper"],

  check(op, check) {
    const shape = checkShared(op, check, eighWork(op.a, op.vectors));
    check.view(op.out, "out", shape.slice(0, 2));
    checkStack(check, op.vectors, "vectors", shape);
  },

  reference({ out, vectors, a, count, upper }) {
    for (let index = 0; index < count; index++) {
      const [d, factor] = scaledToUnit(readSymmetric(a, index, upper), index, count);
      const { left } = diagonalize(d, true) ?? refuseMatrix(MatrixFault.NotConverged, index, count);
      const order = [...d.keys()].sort((i, j) => d[i][i] - d[j][j]);
      const signs = left.map(leadingSign);
      write(out, index, (i) => d[order[i]][order[i]] / factor);
      write(vectors, index, (i, j) => signs[order[j]] * left[order[j]][i]);
    }
  },
};

export const svd: RoutineDefinition<SvdOp> = {
  ...FACTORIZATION,
  operands: { out: "write", u: "write", vt: "write", a: "read", work: "update" },
  settings: ["count"],

  check(op, check) {
    const { out, a, u, vt } = op;
    const [count, m, n] = checkShared(op, check, svdWork(a, u, vt), false);
    const k = Math.min(m, n);
    const isFull = u?.shape[2] === m && vt?.shape[1] === n;
    if (!u !== !vt) check.fail("it needs both u and vt, or neither");
    check.view(out, "out", [count, k]);
    checkStack(check, u, "u", [count, m, isFull ? m : k]);
    checkStack(check, vt, "vt", [count, isFull ? n : k, n]);
  },

  reference({ out, u, vt, a, count }) {
    const [, rows, columns] = a.shape;
    const [isWide, k] = [rows < columns, Math.min(rows, columns)];
    for (let index = 0; index < count; index++) {
      const [given, factor] = scaledToUnit(readMatrix(a, index), index, count);
      const tall = isWide ? matrix(columns, rows, (i, j) => given[j][i]) : given;
      const q = factorQr(tall, Math.max(u?.shape[2] ?? 0, vt?.shape[1] ?? 0));
      const d = tall.slice(0, k);
      const { left, right } = diagonalize(d, false) ?? refuseMatrix(MatrixFault.NotConverged, index, count);
      const order = [...d.keys()].sort((i, j) => Math.abs(d[j][j]) - Math.abs(d[i][i]));
      write(out, index, (i) => Math.abs(d[order[i]][order[i]]) / factor);
      if (!u) continue;

      // The singular vectors of the tall matrix, as rows. Past the first k, the long ones are columns of q.
      const short = order.map((i) => right[i].map((value) => (d[i][i] < 0 ? -value : value)));
      const long = matrix(q[0]?.length ?? 0, q.length, (i, j) =>
        i < k ? left[order[i]].reduce((sum, value, at) => sum + value * q[j][at], 0) : q[j][i],
      );
      const [us, vs] = isWide ? [short, long] : [long, short];
      const signs = vs.slice(0, k).map(leadingSign);
      write(u, index, (i, j) => (signs[j] ?? 1) * us[j][i]);
      write(vt, index, (i, j) => (signs[i] ?? 1) * vs[i][j]);
    }
  },
};

/** The matrix times the power of two that brings its largest element near 1, and that factor. */
function scaledToUnit(a: Matrix, index: number, count: number): [Matrix, number] {
  const largest = largestMagnitude(a);
  if (!Number.isFinite(largest)) refuseMatrix(MatrixFault.NotFinite, index, count);
  const factor = 2 ** -exponentOf(largest);
  return [scale(a, factor), factor];
}
