// Principal component regression: finds the few directions in which the features vary, and fits the target to those.
//
//     node examples/pca-regression.mjs [FEATURES.npy TARGETS.npy]
//
// The features have a row for each sample, and the targets one number. Without files, it makes up noisy spectra of
// mixtures of three substances, and predicts how much there is of the first.

import { readFileSync } from "node:fs";
import { createEngine, ShapeError, StridewiseError } from "stridewise";
import { readNpy } from "stridewise/io";
import { lstsq, svd } from "stridewise/linalg";

/** The share of the variance that the components must explain. */
const ENOUGH = 0.99;

const engine = await createEngine();
const float64 = { dtype: "float64" };

function spectra() {
  const peaks = engine.tensor([[60], [90], [140]], float64);
  const substances = engine.arange(200, float64).sub(peaks).div(25).pow(2).neg().exp();
  const amounts = engine.uniform([500, 3], { ...float64, seed: 1 });
  const noise = engine.normal([500, 200], { ...float64, seed: 2, std: 0.01 });
  return [amounts.matmul(substances).add(noise), amounts.select(1, 0)];
}

/** Returns a function from features to predictions. */
function fit(x, y) {
  const [center, level] = [x.mean({ axis: 0 }), y.mean()];
  const { s, vt } = svd(x.sub(center));
  const shares = s.div(s.norm()).pow(2).toArray();
  let [count, explained] = [0, 0];
  while (count < shares.length && explained < ENOUGH) explained += shares[count++];
  console.log(`${count} of ${x.shape[1]} components explain ${(100 * explained).toFixed(1)}% of the variance`);

  const scores = (rows) => rows.sub(center).matmul(vt.narrow(0, 0, count).t());
  const weights = lstsq(scores(x), y.sub(level)).x;
  return (rows) => scores(rows).matmul(weights).add(level);
}

function main(paths) {
  const [x, y] =
    paths.length > 0 ? paths.map((path) => engine.tensor(readNpy(readFileSync(path)), float64)) : spectra();
  if (x.rank !== 2 || y?.rank !== 1 || y.size !== x.shape[0] || y.size < 10) {
    throw new ShapeError("Give features of shape [samples, features] and targets of shape [samples], for 10 or more");
  }
  // Every fifth sample is kept back, to test on.
  const all = [...Array(y.size).keys()];
  const [train, test] = [all.filter((i) => i % 5 < 4), all.filter((i) => i % 5 === 4)];
  const predict = fit(x.take(train, { axis: 0 }), y.take(train));
  const truth = y.take(test);
  const error = predict(x.take(test, { axis: 0 }))
    .sub(truth)
    .pow(2)
    .mean();
  console.log(`R² on ${test.length} unseen samples: ${(1 - error.item() / truth.variance().item()).toFixed(4)}`);
}

try {
  main(process.argv.slice(2));
} catch (error) {
  if (!(error instanceof StridewiseError || error.syscall)) throw error;
  console.error(error.message);
  process.exitCode = 1;
}
