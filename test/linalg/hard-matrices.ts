/** Matrices on which factorisations are known to go wrong, and the errors of factors in units of n·ε, as LAPACK tests them. */

import { eigh, matrixTranspose, qr, svd } from "../../src/entries/linalg.js";

const float64 = { dtype: "float64" };

export function fromFormula(engine, rows, columns, element) {
  const data = Float64Array.from({ length: rows * columns }, (_, at) =>
    element(Math.floor(at / columns), at % columns),
  );
  return engine.tensor({ shape: [rows, columns], data });
}

/** By name. Each is made when it is called. */
export function hardMatrices(engine, m, n, seed = 1) {
  const k = Math.min(m, n);
  const random = (rows = m, columns = n) => engine.normal([rows, columns], { ...float64, seed: seed + rows });
  const formula = (element) => fromFormula(engine, m, n, element);
  // A square one is symmetric, so that these are its eigenvalues too.
  const withValues = (value) =>
    qr(random(m, k))
      .q.mul(fromFormula(engine, 1, k, (_, j) => value(j)))
      .matmul(qr(random(n, k)).q.t());
  return {
    random,
    zero: () => formula(() => 0),
    ones: () => formula(() => 1),
    identity: () => formula((i, j) => Number(i === j)),
    shift: () => formula((i, j) => Number(i === j + 1)),
    hilbert: () => formula((i, j) => 1 / (i + j + 1)),
    wilkinson: () => formula((i, j) => (i === j ? Math.abs(i - (k - 1) / 2) : Number(Math.abs(i - j) === 1))),
    kahan: () => formula((i, j) => 0.93 ** i * (i === j ? 1 : i < j ? -0.36 : 0)),
    tied: () => withValues((j) => (j % 3) - 1),
    clustered: () => withValues((j) => 1 + j * 2 ** -51),
    geometric: () => withValues((j) => 1e-20 ** (j / k)),
    rankTwo: () => random(m, 2).matmul(random(2, n)),
    gradedDown: () => random().mul(formula((i, j) => 1e-150 ** (i / m + j / n))),
    gradedUp: () => random().mul(formula((i, j) => 1e-30 ** (2 - i / m - j / n))),
    huge: () => random().mul(1e305),
    tiny: () => random().mul(1e-305),
  };
}

export function relativeError(actual, expected) {
  const size = expected.abs().max().item() || 1;
  const [x, y] = [actual.div(size), expected.div(size)];
  return x.sub(y).norm().item() / (y.norm().item() || 1) / (Math.max(...expected.shape) * Number.EPSILON);
}

const orthogonality = (engine, q) => relativeError(q.t().matmul(q), engine.eye(q.shape[1], float64));
const isSorted = (values) => values.every((value, i) => i === 0 || values[i - 1] <= value);

/** Each gives a list of errors, of which Infinity means values out of order. */
export const ERRORS = {
  qr(engine, a) {
    const { q, r } = qr(a);
    return [relativeError(q.matmul(r), a), orthogonality(engine, q)];
  },

  eigh(engine, given) {
    const side = Math.min(...given.shape);
    const half = given.narrow(0, 0, side).narrow(1, 0, side).mul(0.5);
    const a = half.add(half.t());
    const { values, vectors } = eigh(a);
    const order = isSorted(values.toArray()) ? 0 : Infinity;
    return [relativeError(vectors.mul(values).matmul(vectors.t()), a), orthogonality(engine, vectors), order];
  },

  svd(engine, a) {
    const { u, s, vt } = svd(a, { fullMatrices: true });
    const product = u
      .narrow(1, 0, s.size)
      .mul(s)
      .matmul(vt.narrow(0, 0, s.size));
    const order = isSorted([0, ...s.toArray().reverse()]) ? 0 : Infinity;
    return [relativeError(product, a), orthogonality(engine, u), orthogonality(engine, matrixTranspose(vt)), order];
  },
};
