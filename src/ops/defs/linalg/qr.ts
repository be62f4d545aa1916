import { narrow, transpose, unsqueeze } from "../../../base/layout.js";
import type { ExtensionDefinition } from "../../definition.js";
import { apply } from "../../expression.js";
import type { View } from "../../view.js";
import { positions, product, ROUNDING, transposed, triangle } from "./derivatives.js";
import { leftDivide, type SolveTriangularOp } from "./elimination.js";
import {
  addScaled,
  headroomScale,
  identity,
  largestMagnitude,
  type Matrix,
  readMatrix,
  scale,
  write,
} from "./matrices.js";
import { checkShared, checkStack, FACTORIZATION, type FactorizationOp, room } from "./routine.js";

/**
 * out·r = a, by Householder reflections with LAPACK's signs. For an m × n matrix, `out` has min(m, n) orthonormal
 * columns, or m. A matrix that is not finite gives NaN.
 */
export interface QrOp extends FactorizationOp {
  readonly kind: "qr";
  readonly out: View;
  readonly r: View;
}

export function qrWork({ shape: [, m, n] }: View, k: number): number {
  return room(n + k, m) + room(n, k) + n;
}

export const qr: ExtensionDefinition<QrOp, SolveTriangularOp> = {
  ...FACTORIZATION,
  operands: { out: "write", r: "write", a: "read", work: "update" },
  settings: ["count"],

  check(op, check) {
    const k = check.shapeOf(op.out, "out", 3)[2];
    const [count, m, n] = checkShared(op, check, qrWork(op.a, k), false);
    checkStack(check, op.out, "out", [count, m, k === m ? m : Math.min(m, n)]);
    checkStack(check, op.r, "r", [count, k, n]);
  },

  reference({ out, r, a, count }) {
    for (let index = 0; index < count; index++) {
      const given = readMatrix(a, index);
      const factor = headroomScale(given);
      const triangle = scale(given, factor);
      const q = factorQr(triangle, out.shape[2]);
      write(out, index, (i, j) => (Number.isNaN(factor) ? factor : q[i][j]));
      write(r, index, (i, j) => (i > j ? 0 : triangle[i][j] / factor));
    }
  },

  /** The first k columns of a decide q, and must be independent. Any others are only multiplied by qᵀ. */
  derivative({ out: q, r, a }, back) {
    const [k, n] = r.shape.slice(1);
    if (k > n) back.refuse("A complete qr of a tall matrix");
    const [left, right] = [(view: View) => narrow(view, 2, 0, k), (view: View) => narrow(view, 2, k, n - k)];
    const gr = back.of(r);
    let gq = back.of(q);
    if (n > k) {
      gq = back.like(q, apply("add", gq, product(back, right(a), transpose(right(gr)))));
      back.add(right(a), product(back, q, right(gr)));
    }
    const square = back.like(left(r), left(r));
    const m = back.like(
      square,
      apply("sub", product(back, square, transpose(left(gr))), product(back, transpose(gq), q)),
    );
    const lower = back.like(m, triangle(back, m, false, 0.5));
    const sum = back.like(q, apply("add", gq, product(back, q, back.like(m, apply("add", lower, transpose(lower))))));
    // Where a column depends on those before it, the diagonal holds rounding error. As a 0, that is refused.
    const sizes = back.like(square, apply("abs", square));
    const largest = back.reduce("max", back.scratch([a.shape[0], k], a.dtype), [transpose(sizes)]);
    const isNoise = apply("less", sizes, apply("mul", unsqueeze(largest, 1), ROUNDING));
    const divisor = back.like(
      square,
      apply("where", apply("mul", isNoise, apply("equal", ...positions(back, square))), 0, square),
    );
    back.add(left(a), transpose(leftDivide(back, divisor, transposed(back, sum), true)));
  },
};

/** Makes `a` upper triangular, and returns the first `columns` of Q. */
export function factorQr(a: Matrix, columns: number): Matrix {
  const reflectors = (a[0] ?? []).slice(0, a.length).map((_, k) => {
    const v = reflectorOf(a.slice(k).map((row) => row[k]));
    reflect(a.slice(k), v, k);
    for (const row of a.slice(k + 1)) row[k] = 0;
    return v;
  });
  const q = identity(a.length, columns);
  for (let k = reflectors.length - 1; k >= 0; k--) reflect(q.slice(k), reflectors[k], k);
  return q;
}

/** The unit vector v for which I − 2·v·vᵀ takes x onto the first axis. If it is there already, zeros. */
function reflectorOf(x: number[]): number[] {
  if (x.every((value, i) => i === 0 || value === 0)) return x.fill(0);
  const v = normalized(x);
  v[0] += v[0] < 0 || Object.is(v[0], -0) ? -1 : 1;
  return normalized(v);
}

function normalized(x: number[]): number[] {
  const largest = largestMagnitude([x]);
  const length = Math.sqrt(x.reduce((sum, value) => sum + (value / largest) ** 2, 0));
  return x.map((value) => value / largest / length);
}

/** rows = (I − 2·v·vᵀ)·rows, from column `first` on. */
function reflect(rows: Matrix, v: number[], first: number): void {
  const sums = rows[0].map(() => 0);
  for (const [i, row] of rows.entries()) addScaled(sums, v[i], row, first);
  for (const [i, row] of rows.entries()) addScaled(row, -2 * v[i], sums, first);
}
