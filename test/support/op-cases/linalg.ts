/** The cases of the factorisations. Their matrices are well conditioned, so that two methods agree element by element. */

import { splitAxis } from "../../../src/base/layout.js";
import { eliminationWork } from "../../../src/ops/defs/linalg/elimination.js";
import { qrWork } from "../../../src/ops/defs/linalg/qr.js";
import { eighWork, svdWork } from "../../../src/ops/defs/linalg/spectral.js";
import { WRITABLE } from "../op-fixture.js";
import type { Cases } from "./shared.js";

function workLength({ kind, out, a, vectors, u, vt }) {
  if (kind === "qr") return qrWork(a, out.shape[2]);
  if (kind === "eigh") return eighWork(a, vectors);
  return kind === "svd" ? svdWork(a, u, vt) : eliminationWork(a, kind.startsWith("solve") ? out : undefined);
}

/** `build` gets makers of stacks, in any arrangement. The diagonal of `a` is large, with values that lie apart. */
const factorizationCases = (build): Cases =>
  function* (make) {
    for (const [count, n, other] of [
      [1, 1, 1],
      [3, 2, 5],
      [2, 0, 3],
      [0, 3, 0],
      [2, 5, 2],
      [2, 11, 6],
      [1, 9, 9],
      [1, 19, 25],
    ]) {
      const stack = (rows, columns, values) =>
        splitAxis(make.view([count * rows, columns], make.pick(WRITABLE), values), 0, [count, rows]);
      const diagonal = (rows, columns) => (at) =>
        make.ordinary() + (Math.floor(at / columns) % rows === at % columns ? 8 * (1 + (at % columns)) : 0);
      const op = build({
        n,
        other,
        a: (rows = n, columns = n) => stack(rows, columns, diagonal(rows, columns)),
        input: (rows, columns) => stack(rows, columns, make.ordinary),
        output: (rows, columns) => stack(rows, columns, () => make.stale),
        values: (...shape) => make.output([count, ...shape], make.pick(WRITABLE)),
        flag: () => make.pick([false, true]),
      });
      // Its guard bands show whether a kernel keeps to the room that the definition asks for.
      const work = n > 2 ? make.output([workLength(op)], "dense", 0, "float64") : undefined;
      // Both compute in float64, so in float32 they differ by one rounding at most.
      yield { op: { ...op, count, work }, ulps: make.dtype === "float32" ? 1 : 64, scale: 1 };
    }
  };

export const solve = factorizationCases(({ n, other, a, input, output, flag }) =>
  flag()
    ? { kind: "solve", out: output(n, n), a: a() }
    : { kind: "solve", out: output(n, other), a: a(), b: input(n, other) },
);

export const solveTriangular = factorizationCases(({ n, other, a, input, output, flag }) => ({
  kind: "solveTriangular",
  out: output(n, other),
  a: a(),
  b: input(n, other),
  upper: flag(),
  unitDiagonal: n < 10 && flag(),
}));

export const determinant = factorizationCases(({ n, a, values, flag }) => ({
  kind: "determinant",
  out: values(),
  sign: n > 11 || flag() ? values() : undefined,
  a: a(),
}));

export const cholesky = factorizationCases(({ n, a, output, flag }) => ({
  kind: "cholesky",
  out: output(n, n),
  a: a(),
  upper: flag(),
}));

export const qr = factorizationCases(({ n, other, a, output, flag }) => {
  const k = flag() ? n : Math.min(n, other);
  return { kind: "qr", out: output(n, k), r: output(k, other), a: a(n, other) };
});

export const eigh = factorizationCases(({ n, a, output, values, flag }) => ({
  kind: "eigh",
  out: values(n),
  vectors: n === 5 ? undefined : output(n, n),
  a: a(),
  upper: flag(),
}));

export const svd = factorizationCases(({ n, other, a, output, values, flag }) => {
  const k = Math.min(n, other);
  const [left, right] = flag() ? [n, other] : [k, k];
  const vectors = n === 5 ? {} : { u: output(n, left), vt: output(right, other) };
  return { kind: "svd", out: values(k), a: a(n, other), ...vectors };
});
