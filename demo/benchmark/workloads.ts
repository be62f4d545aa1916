import type { Engine, Tensor } from "stridewise";
import { Model } from "stridewise/nnet";
import { NetworkBuilder } from "stridewise/train";
import type { WorkloadName } from "./lineup.js";

/** Makes the operands, and gives a call that computes from them. Its result stays valid until the next call. */
type Prepare = (engine: Engine, size: number) => () => Tensor;

/** Visits rows far apart, as a prime stride does. */
const scattered = (row: number, rows: number) => (row * 7919) % rows;

export const WORKLOADS: Readonly<Record<WorkloadName, Prepare>> = {
  network(engine, size) {
    const net = new NetworkBuilder();
    let layer = net.input(40);
    for (let i = 0; i < 5; i++) layer = net.relu(net.tdnn(layer, { dim: size, offsets: [-1, 0, 1] }));
    net.output(net.logSoftmax(net.affine(layer, { dim: 4 * size })));
    const model = new Model(engine, { network: net.build() });
    const features = engine.normal([size, 40], { seed: 1 });
    let scores: Tensor | undefined;
    return () => {
      scores?.dispose();
      scores = model.compute(features);
      return scores;
    };
  },

  matmul(engine, size) {
    const [a, b] = [1, 2].map((seed) => engine.normal([2 * size, 2 * size], { seed }));
    const out = engine.empty(a.shape);
    return () => a.matmul(b, { out });
  },

  softmax(engine, size) {
    const scores = engine.normal([size, 8 * size], { seed: 1 });
    const out = engine.empty(scores.shape);
    return () => scores.softmax({ out });
  },

  copyRows(engine, size) {
    const rows = 8 * size;
    const source = engine.normal([rows, size], { seed: 1 });
    const indexes = Int32Array.from({ length: rows }, (_, row) => scattered(row, rows));
    const target = engine.empty(source.shape);
    return () => target.copyRows(source, indexes);
  },

  addRowsMulti(engine, size) {
    const rows = 8 * size;
    const sources = [1, 2, 3, 4].map((seed) => engine.normal([rows / 4, size], { seed }));
    const pairs = Array.from({ length: rows }, (_, row) => [row % 4, scattered(row >> 2, rows / 4)] as const);
    const target = engine.zeros([rows, size]);
    return () => target.addRowsMulti(sources, pairs);
  },
};
