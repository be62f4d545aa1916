/** Eigenvalues and singular values. Both refuse a matrix that is not finite. */

import { type Shape, select, transpose, unsqueeze } from "../../../base/layout.js";
import type { Backward } from "../../backward.js";
import type { ExtensionDefinition } from "../../definition.js";
import { apply, type Expression } from "../../expression.js";
import type { View } from "../../view.js";
import { addSymmetric, positions, product, ROUNDING, workFor } from "./derivatives.js";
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

  derivative(op, back) {
    const { out, a, upper } = op;
    const v = op.vectors ?? back.like(a);
    if (!op.vectors) back.emit({ ...op, out: back.like(out), vectors: v, work: workFor(back, eighWork(a, v)) });
    const scaled = back.reaches(op.vectors)
      ? product(back, v, overGaps(back, product(back, transpose(v), back.of(v)), out, usedColumns(back, v)))
      : back.like(a, apply("mul", v, unsqueeze(back.of(out), 1)));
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
    const used = usedColumns(back, u, transpose(vt));
    const [left, right] = [product(back, transpose(u), gu), product(back, vt, transpose(gvt))];
    const skew = (view: View, values: View) => apply("mul", apply("sub", view, transpose(view)), values);
    const sums = back.like(left, apply("add", across, down));
    const turns = apply("div", apply("add", skew(left, across), skew(right, down)), apply("where", sums, sums, 1));
    back.add(a, product(back, u, overGaps(back, back.like(left, turns), out, used), vt));
    if (m === n) return;

    // The longer vectors can also turn out of their span, towards directions whose singular value is 0.
    const [long, gLong, inside] = m > n ? [u, gu, left] : [transpose(vt), transpose(gvt), right];
    const divisors = gaps(back, across.shape, across, 0, used);
    const outside = back.like(long, apply("div", apply("sub", gLong, product(back, long, inside)), divisors));
    back.add(a, m > n ? product(back, outside, vt) : product(back, u, transpose(outside)));
  },
};

/** A row of flags: 1 for each column that the value depends on, in any of the stacks. */
function usedColumns(back: Backward, ...stacks: View[]): View {
  const [{ shape, dtype }] = stacks;
  const flags = new Int32Array(shape[2]).map((_, j) => Number(stacks.some((it) => back.reaches(select(it, 2, j)))));
  return back.like({ shape: [1, shape[2]], dtype }, back.constant(flags));
}

/**
 * What the gradient of a vector is divided by: the difference of its value from another. Where that is only rounding error
 * the vector has no derivative, and this is NaN. Where the vector is not `used` it is infinite, so that ties do no harm.
 */
function gaps(back: Backward, shape: Shape, values: View, other: View | 0, used: Expression): View {
  const { dtype } = values;
  const sizes = back.like(values, apply("abs", values));
  const largest = back.reduce("max", back.scratch([shape[0], 1, 1], dtype), [unsqueeze(sizes, 1)]);
  // The values are computed in float64, and then rounded to their dtype.
  const error = apply("mulAdd", sizes, dtype === "float32" ? 2 ** -22 : 0, apply("mul", largest, ROUNDING));
  const gap = apply("sub", values, other);
  const clearGap = apply("where", apply("less", error, apply("abs", gap)), gap, Number.NaN);
  return back.like({ shape, dtype }, apply("where", used, clearGap, Infinity));
}

/** terms[i, j] / (values[j] − values[i]) off the diagonal, and on it the gradient of the values. */
function overGaps(back: Backward, terms: View, values: View, used: View): View {
  const isOff = back.like(terms, apply("notEqual", ...positions(back, terms)));
  const isUsed = apply("mul", isOff, apply("max", used, transpose(used)));
  const divisors = gaps(back, terms.shape, unsqueeze(values, 1), unsqueeze(values, 2), isUsed);
  return back.like(terms, apply("where", isOff, apply("div", terms, divisors), unsqueeze(back.of(values), 1)));
}

/** The matrix times the power of two that brings its largest element near 1, and that factor. */
function scaledToUnit(a: Matrix, index: number, count: number): [Matrix, number] {
  const largest = largestMagnitude(a);
  if (!Number.isFinite(largest)) refuseMatrix(MatrixFault.NotFinite, index, count);
  const factor = 2 ** -exponentOf(largest);
  return [scale(a, factor), factor];
}
