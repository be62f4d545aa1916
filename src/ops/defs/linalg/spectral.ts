/** Eigenvalues and singular values. Both refuse a matrix that is not finite. */

import { transpose, unsqueeze } from "../../../base/layout.js";
import type { Backward } from "../../backward.js";
import type { ExtensionDefinition } from "../../definition.js";
import { apply, type Expression } from "../../expression.js";
import type { View } from "../../view.js";
import { addSymmetric, product, triangle, workFor } from "./derivatives.js";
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

export const eigh: ExtensionDefinition<EighOp, EighOp> = {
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

  /** The vectors have none where two values are equal, and give what is not finite. */
  derivative(op, back) {
    const { out, a, upper } = op;
    const v = op.vectors ?? back.like(a);
    if (!op.vectors) back.emit({ ...op, out: back.like(out), vectors: v, work: workFor(back, eighWork(a, v)) });
    let inner: Expression = unsqueeze(back.of(out), 1);
    if (back.reaches(op.vectors)) {
      const gaps = apply("sub", unsqueeze(out, 1), unsqueeze(out, 2));
      inner = withDiagonal(back, product(back, transpose(v), back.of(v)), gaps, inner);
    }
    const scaled = back.reaches(op.vectors)
      ? product(back, v, back.like(a, inner))
      : back.like(a, apply("mul", v, inner));
    addSymmetric(back, a, upper, product(back, scaled, transpose(v)));
  },
};

export const svd: ExtensionDefinition<SvdOp, SvdOp> = {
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

  /** The vectors have none where two values are equal, or one of an oblong matrix is 0, and give what is not finite. */
  derivative(op, back) {
    const { out, a } = op;
    const [count, m, n] = a.shape;
    const k = Math.min(m, n);
    const hasVectors = op.u?.shape[2] === k && op.vt?.shape[1] === k;
    const u = hasVectors ? (op.u as View) : back.scratch([count, m, k], a.dtype);
    const vt = hasVectors ? (op.vt as View) : back.scratch([count, k, n], a.dtype);
    if (!hasVectors) back.emit({ ...op, out: back.like(out), u, vt, work: workFor(back, svdWork(a, u, vt)) });
    const g = unsqueeze(back.of(out), 1);
    if (!back.reaches(op.u) && !back.reaches(op.vt)) {
      back.add(a, product(back, back.like(u, apply("mul", u, g)), vt));
      return;
    }
    if (!hasVectors) back.refuse("A full svd of an oblong matrix");
    const [gu, gvt, across, down] = [back.of(u), back.of(vt), unsqueeze(out, 1), unsqueeze(out, 2)];
    const [left, right] = [product(back, transpose(u), gu), product(back, vt, transpose(gvt))];
    const skew = (view: View, values: View) => apply("mul", apply("sub", view, transpose(view)), values);
    const turns = back.like(left, apply("add", skew(left, across), skew(right, down)));
    const gaps = apply("mul", apply("sub", across, down), apply("add", across, down));
    back.add(a, product(back, u, back.like(left, withDiagonal(back, turns, gaps, g)), vt));
    // The parts of the gradients that lie outside the span of the vectors.
    if (m > k)
      back.add(a, product(back, back.like(u, apply("div", apply("sub", gu, product(back, u, left)), across)), vt));
    if (n > k) {
      const outside = apply("sub", gvt, product(back, transpose(right), vt));
      back.add(a, product(back, u, back.like(vt, apply("div", outside, down))));
    }
  },
};

/** terms / gaps off the diagonal, and `diagonal` on it. */
function withDiagonal(back: Backward, terms: View, gaps: Expression, diagonal: Expression): Expression {
  const ones = back.like(terms, 1);
  const isOff = back.like(terms, apply("add", triangle(back, ones, true, 0), triangle(back, ones, false, 0)));
  return apply("where", isOff, apply("div", terms, apply("where", isOff, gaps, 1)), diagonal);
}

/** The matrix times the power of two that brings its largest element near 1, and that factor. */
function scaledToUnit(a: Matrix, index: number, count: number): [Matrix, number] {
  const largest = largestMagnitude(a);
  if (!Number.isFinite(largest)) refuseMatrix(MatrixFault.NotFinite, index, count);
  const factor = 2 ** -exponentOf(largest);
  return [scale(a, factor), factor];
}
