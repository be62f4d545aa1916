import { createEngine, type Engine } from "stridewise";
import { Model } from "stridewise/nnet";
import { NetworkBuilder, Trainer } from "stridewise/train";
import type { Report } from "../worker/protocol.js";
import { PLANE } from "./plane.js";

const POINTS = 300;
const STEPS = 300;
const STEPS_PER_PICTURE = 4;
const PICTURE_MS = 35;

export interface MoonsProgress {
  readonly steps: number;
  readonly loss: number;
  /** On points that training never sees. */
  readonly accuracy: number;
  /** The x and y of each training point. Even ones are of class 0, and odd ones of class 1. */
  readonly points: Float32Array;
  /** The probability of class 1 over the plane, row by row from the top. */
  readonly field: Float32Array;
}

export async function trainMoons({ units, noise }: { units: number; noise: number }, report: Report<MoonsProgress>) {
  using engine = await createEngine();
  const net = new NetworkBuilder();
  let layer = net.input(2);
  for (let i = 0; i < 2; i++) layer = net.tanh(net.affine(layer, { dim: units }));
  net.output(net.logSoftmax(net.affine(layer, { dim: 2 })));
  using trainer = new Trainer(engine, net.build({ seed: 1 }), { optimizer: { kind: "adam" }, learningRate: 0.01 });

  const [points, unseen] = [1, 2].map((seed) => moons(engine, noise, seed));
  const labels = Int32Array.from({ length: POINTS }, (_, i) => i % 2);
  const grid = gridPoints();
  let accuracy = 0;
  await trainer.run(() => ({ sequences: POINTS, input: points, target: labels }), {
    steps: STEPS,
    async onProgress({ steps, loss }) {
      if (steps % STEPS_PER_PICTURE !== 0) return;
      const pause = new Promise((resolve) => setTimeout(resolve, PICTURE_MS));
      using model = new Model(engine, { network: await trainer.network() });
      const classify = (coordinates: Float32Array) =>
        engine.scope(() => {
          const input = engine.tensor(coordinates, { shape: [coordinates.length / 2, 2] });
          return model.compute(input, { applyExp: true }).select(1, 1).toTypedArray({ dtype: "float32" });
        });
      accuracy = classify(unseen).filter((probability, i) => Math.round(probability) === labels[i]).length / POINTS;
      report({ steps, loss, accuracy, points, field: classify(grid) }, steps / STEPS);
      await pause;
    },
  });
  return { accuracy };
}

/** Two interlocking half circles. */
function moons(engine: Engine, noise: number, seed: number): Float32Array {
  const onArcs = Array.from({ length: POINTS }, (_, i) => {
    const [angle, side] = [(Math.PI * i) / POINTS, i % 2 === 0 ? 1 : -1];
    return [side * (Math.cos(angle) - 0.5), side * (Math.sin(angle) - 0.25)];
  });
  const jitter = engine.normal([POINTS, 2], { seed, std: noise });
  return engine.tensor(onArcs).add(jitter).toTypedArray({ dtype: "float32" });
}

function gridPoints(): Float32Array {
  const { width, height, columns, rows } = PLANE;
  const centres = Array.from({ length: rows * columns }, (_, i) => [
    width * (((i % columns) + 0.5) / columns - 0.5),
    height * (0.5 - (Math.floor(i / columns) + 0.5) / rows),
  ]);
  return Float32Array.from(centres.flat());
}
