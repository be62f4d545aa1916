/** Where eigenvalues or singular values are equal, finite differences judge each gradient that exists. */

import { expect, it } from "vitest";
import { createEngine } from "../../src/entries/index-node.js";
import { eigh, eigvalsh, lstsq, matrixNorm, pinv, qr, svd, svdvals } from "../../src/entries/linalg.js";

const engine = await createEngine();
const normal = (shape, seed) => engine.normal(shape, { seed, dtype: "float64" });

/** Matrices with these singular values: one whose ties are exact, and one whose ties are blurred by rounding. */
function matrices(values, [m, n]) {
  const diagonal = engine.zeros([m, n], { dtype: "float64" });
  for (const [i, value] of values.entries()) diagonal.set(i, i, value);
  const [left, right] = [m, n].map((side) => qr(normal([side, side], 1)).q);
  return [diagonal, left.matmul(diagonal).matmul(right.t())];
}

const lossOf = (fn) => (a) => {
  const result = fn(a);
  return result.mul(normal(result.shape, 2)).sum();
};
const truncated = (a) => pinv(a, { rtol: 0.2 });
const column = (vectors, j) => vectors.select(1, j).square();

// biome-ignore format: a table
it.each([
  ["pinv", [1, 1, 1], [3, 3], pinv],
  ["pinv, tall", [2, 2, 1], [4, 3], pinv],
  ["pinv, wide and below full rank", [2, 2, 0, 0], [4, 5], truncated],
  ["pinv that drops equal values", [2, 2, 0.3, 0.3], [5, 4], truncated],
  ["lstsq", [1, 1, 1], [4, 3], (a) => lstsq(a, normal([4], 3)).x],
  ["lstsq's residuals", [1, 1, 0], [4, 3], (a) => lstsq(a, normal([4, 2], 3), { rtol: 0.2 }).residuals],
  ["a sum over eigenvalues", [1, 1, 2], [3, 3], (a) => eigvalsh(a).exp().sum()],
  ["a sum over singular values", [1, 1, 0], [3, 4], (a) => svdvals(a).square().sum()],
  ["the nuclear norm", [1, 1, 1], [4, 3], (a) => matrixNorm(a, { ord: "nuc" })],
  ["the spectral norm", [2, 1, 1], [3, 3], (a) => matrixNorm(a, { ord: 2 })],
  ["an eigenvector beside a tie", [2, 0, 0], [3, 3], (a) => column(eigh(a).vectors, 2)],
  ["a singular vector beside a tie", [2, 0, 0], [4, 3], (a) => column(svd(a).u, 0)],
])("%s", (_, values, shape, fn) => {
  const [loss, direction] = [lossOf(fn), normal(shape, 4)];
  for (const a of matrices(values, shape)) {
    const [before, after] = [-1e-6, 1e-6].map((step) => loss(a.add(direction.mul(step))).item());
    expect(engine.valueAndGrad(loss)(a).grad.mul(direction).sum().item()).toBeCloseTo((after - before) / 2e-6, 6);
  }
});

it.each([
  ["eigh", [1, 1, 2], [3, 3], (a) => column(eigh(a).vectors, 0)],
  ["svd", [2, 1, 1], [3, 3], (a) => svd(a).vt],
  ["svd, for a value of 0", [2, 1, 0], [4, 3], (a) => column(svd(a).u, 2)],
])("gives NaN for a vector of %s that has no derivative", (_, values, shape, fn) => {
  for (const a of matrices(values, shape)) expect(engine.valueAndGrad(lossOf(fn))(a).grad.sum().item()).toBeNaN();
});
