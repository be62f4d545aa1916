// Functions from `engine.compile`, from one whose call is most of its cost to a whole transformer.

import { solve } from "stridewise/linalg";
import { compiledDecoder, randomDecoder } from "../contestants/decoder.js";
import { compiledEncoder, onnxEncoder, randomEncoder } from "../contestants/encoder.js";
import { handWritten } from "../contestants/hand-written.js";
import { allocating } from "../contestants/stridewise.js";
import { randomTensor } from "../harness/inputs.js";
import { rehearse } from "../harness/race.js";

/** A position and a velocity in the plane, of which the position is measured. */
// biome-ignore format: matrices
const FILTER = {
  F: [[1, 0, 0.1, 0], [0, 1, 0, 0.1], [0, 0, 1, 0], [0, 0, 0, 1]],
  H: [[1, 0, 0, 0], [0, 1, 0, 0]],
  Q: [[0.01, 0, 0, 0], [0, 0.01, 0, 0], [0, 0, 0.1, 0], [0, 0, 0, 0.1]],
  R: [[0.5, 0.1], [0.1, 0.5]],
  x: [[1], [2], [0.5], [-0.5]],
  P: [[1, 0.2, 0.1, 0], [0.2, 1, 0, 0.1], [0.1, 0, 2, 0], [0, 0.1, 0, 2]],
  z: [[1.3], [1.7]],
};

const filterOf = (make) => Object.fromEntries(Object.entries(FILTER).map(([name, rows]) => [name, make(rows)]));

function compiledKalman(engine) {
  const { F, H, Q, R, x, P, z } = filterOf((rows) => engine.tensor(rows, { dtype: "float64" }));
  const step = engine.compile((state, covariance, measured) => {
    const [guess, spread] = [F.matmul(state), F.matmul(covariance).matmul(F.t()).add(Q)];
    const seen = H.matmul(spread);
    const gain = solve(seen.matmul(H.t()).add(R), seen).t();
    return [guess.add(gain.matmul(measured.sub(H.matmul(guess)))), spread.sub(gain.matmul(seen))];
  });
  return {
    name: "stridewise",
    run: () => step(x, P, z),
    release([state, covariance]) {
      state.dispose();
      covariance.dispose();
    },
    read: (results) => results.flatMap((tensor) => tensor.toArray().flat()),
  };
}

/** Its constant transposes are made once, and its sums are in place. */
async function mlMatrixKalman() {
  const { Matrix, solve } = await import("ml-matrix");
  const { F, H, Q, R, x, P, z } = filterOf((rows) => new Matrix(rows));
  const [Ft, Ht] = [F.transpose(), H.transpose()];
  return {
    name: "ml-matrix",
    run() {
      const [guess, spread] = [F.mmul(x), F.mmul(P).mmul(Ft).add(Q)];
      const seen = H.mmul(spread);
      const gain = solve(seen.mmul(Ht).add(R), seen).transpose();
      return [guess.add(gain.mmul(H.mmul(guess).neg().add(z))), spread.sub(gain.mmul(seen))];
    },
    read: (results) => results.flatMap((matrix) => matrix.to1DArray()),
  };
}

export const compile = [
  {
    name: "compile/kalman",
    async measure(context) {
      const contestants = [compiledKalman(await context.engine()), await mlMatrixKalman()];
      await rehearse(contestants);
      return [(await context.race(contestants)).speed(...contestants, 1)];
    },
  },
  {
    name: "compile/eight-ops-4M",
    async measure(context) {
      const engine = await context.engine();
      const [a, b] = [1, 2].map((seed) => engine.tensor(randomTensor([4_000_000], seed)));
      const chain = () => a.mul(b).add(1).relu().sub(b).mul(0.5).abs().add(a).maximum(0.25);
      const contestants = [
        allocating("compiled", engine.compile(chain)),
        allocating("eager", () => engine.scope(chain)),
      ];
      return [(await context.race(contestants)).speed(...contestants, 2.5)];
    },
  },
  {
    name: "compile/encoder",
    async measure(context) {
      const engine = await context.engine();
      const { layers, input } = randomEncoder();
      const encode = compiledEncoder(engine, layers);
      // From host data to host data, as the rival goes.
      const run = () => engine.scope(() => encode(engine.tensor(input)).toTypedArray());
      const { running } = await import("../contestants/onnxruntime.js");
      const contestants = [
        { name: "stridewise", run, read: (out) => out },
        await running(onnxEncoder(layers, input.shape), input),
      ];
      return [(await context.race(contestants)).speed(...contestants, 1.4)];
    },
  },
  {
    name: "compile/decoder",
    async measure(context) {
      const model = randomDecoder();
      const contestants = [
        { name: "stridewise", run: compiledDecoder(await context.engine(), model), read: (out) => out },
        await handWritten(context, "hand-written loops", "decode", model),
      ];
      return [(await context.race(contestants, { work: model.context, unit: "tokens" })).speed(...contestants, 3)];
    },
  },
];
