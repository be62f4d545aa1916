// Factorisations in float64, against the array libraries, ml-matrix and a plain loop.

import { cholesky, eigh, qr, solve, svd } from "stridewise/linalg";
import { arrayPeers } from "../contestants/arrays.js";
import { handWritten } from "../contestants/hand-written.js";
import { allocating } from "../contestants/stridewise.js";
import { randomMatrix } from "../harness/inputs.js";

const SIZE = 512;

const random = (rows, cols, seed) => ({ rows, cols, data: Float64Array.from(randomMatrix(rows, cols, seed).data) });

/** Its eigenvalues lie within about 1.7·√n of `diagonal`. */
function symmetric(n, diagonal) {
  const { data } = random(n, n, 1);
  const element = (i, j) => data[i * n + j] + data[j * n + i] + (i === j ? diagonal : 0);
  return { rows: n, cols: n, data: data.map((_, at) => element(Math.floor(at / n), at % n)) };
}

const toMlMatrix = (ml, { rows, cols, data }) => ml.Matrix.from1DArray(rows, cols, data);

/** Each contestant's first result is compared, by magnitude: libraries choose the signs of Q differently. */
function factoring(name, compute, makeInputs, { loop, mlMatrix, ...peers }) {
  return {
    name: `linalg/${name}-${SIZE}`,
    async measure(context) {
      const [inputs, engine, ml] = [makeInputs(), await context.engine(), await import("ml-matrix")];
      const tensors = inputs.map((input) => engine.tensor(input));
      const matrices = inputs.map((input) => toMlMatrix(ml, input));
      const partsOf = (out) => (out.dispose ? [out] : out.s ? [out.s, out.u, out.vt] : Object.values(out));
      const contestants = [
        {
          name: "stridewise",
          run: () => partsOf(compute(...tensors)),
          release: (parts) => parts.map((part) => part.dispose()),
          read: ([first]) => first.read(),
        },
        { name: "ml-matrix", run: () => mlMatrix(ml, ...matrices), read: (out) => out.to1DArray?.() ?? out },
        await handWritten(context, "hand-written loop", ...loop(...inputs)),
        ...(await arrayPeers(context, inputs, peers, { jit: name !== "solve" })),
      ].map((each) => ({ ...each, read: async (out) => (await each.read(out)).map(Math.abs) }));
      const [ours, theirs, ...rivals] = contestants;
      const standings = await context.race(contestants);
      return [...standings.speeds(ours, rivals, 2), standings.speed(ours, theirs, 5)];
    },
  };
}

// The array libraries are left out of `qr`, `eigh` and `svd`, where they are no faster than ml-matrix and take minutes.
// jax-js cannot `jit` its `solve`.
const large = [
  factoring("solve", solve, () => [random(SIZE, SIZE, 1), random(SIZE, 1, 2)], {
    loop: (a, b) => ["gaussianElimination", SIZE, a.data, b.data],
    mlMatrix: (ml, a, b) => ml.solve(a, b),
    numpy: (np, a, b) => np.linalg.solve(a, b.reshape(SIZE)),
    jax: ({ numpy }, a, b) => numpy.linalg.solve(a, b),
  }),
  factoring("cholesky", cholesky, () => [symmetric(SIZE, SIZE / 8)], {
    loop: (a) => ["choleskyFactor", a],
    mlMatrix: (ml, a) => new ml.CholeskyDecomposition(a).lowerTriangularMatrix,
    numpy: (np, a) => np.linalg.cholesky(a),
    jax: ({ numpy }, a) => numpy.linalg.cholesky(a),
  }),
  factoring("qr", qr, () => [random(SIZE, SIZE, 1)], {
    loop: (a) => ["householderQr", a],
    mlMatrix: (ml, a) => new ml.QrDecomposition(a).orthogonalMatrix,
  }),
  factoring("eigh", eigh, () => [symmetric(SIZE, 0)], {
    loop: (a) => ["symmetricQr", a],
    mlMatrix: (ml, a) => new ml.EigenvalueDecomposition(a, { assumeSymmetric: true }).realEigenvalues,
  }),
  factoring("svd", svd, () => [random(SIZE, SIZE, 1)], {
    loop: (a) => ["golubKahan", a],
    mlMatrix: (ml, a) => new ml.SingularValueDecomposition(a).diagonal,
  }),
];

const BATCH = 10_000;

const batched = {
  name: `linalg/solve-${BATCH}x3x3`,
  async measure(context) {
    const [a, b] = [random(3 * BATCH, 3, 1).data, random(3 * BATCH, 1, 2).data];
    const engine = await context.engine();
    const tensors = [a, b].map((data) => engine.tensor(data).reshape([BATCH, 3, -1]));
    const ours = allocating("stridewise", () => solve(...tensors));
    const loop = await handWritten(context, "hand-written loop", "gaussianElimination", 3, a, b);
    return [(await context.race([ours, loop])).speed(ours, loop)];
  },
};

export const linearAlgebra = [...large, batched];
