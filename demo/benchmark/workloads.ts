import type { Engine, Tensor } from "stridewise";
import { readWave } from "stridewise/audio";
import { solve, svdvals } from "stridewise/linalg";
import { Model } from "stridewise/nnet";
import { loadSpeechModel } from "stridewise/speech";
import { NetworkBuilder } from "stridewise/train";
import modelUrl from "../../examples/data/english.tar.gz?url";
import sampleUrl from "../../examples/data/sample.wav?url";
import { read } from "../worker/read.js";
import type { WorkloadName } from "./lineup.js";

/** A workload that is ready to run on one engine. */
export interface Trial {
  /** Runs it once, and gives numbers on which all backends must agree. */
  answer(): Promise<ArrayLike<number>>;
  /** Runs it so many times, and waits for the last to end. */
  repeat(calls: number): Promise<void>;
}

/** The result of `call` must stay valid until the next. */
function trialOf(call: () => Tensor): Trial {
  return {
    answer: () => call().read(),
    async repeat(calls) {
      for (let i = 1; i < calls; i++) call();
      // A GPU has not finished until something is read from it.
      await call().select(0, 0).read();
    },
  };
}

/** Visits rows far apart, as a prime stride does. */
const scattered = (row: number, rows: number) => (row * 7919) % rows;

/** The speech model, which is fetched once for all the backends. */
let archive: Uint8Array | undefined;

export const WORKLOADS: Readonly<Record<WorkloadName, (engine: Engine, size: number) => Trial | Promise<Trial>>> = {
  network(engine, size) {
    const net = new NetworkBuilder();
    let layer = net.input(40);
    for (let i = 0; i < 5; i++) layer = net.relu(net.tdnn(layer, { dim: size, offsets: [-1, 0, 1] }));
    net.output(net.logSoftmax(net.affine(layer, { dim: 4 * size })));
    const model = new Model(engine, { network: net.build() });
    const features = engine.normal([size, 40], { seed: 1 });
    let scores: Tensor | undefined;
    return trialOf(() => {
      scores?.dispose();
      scores = model.compute(features);
      return scores;
    });
  },

  async speech(engine) {
    archive ??= await read(modelUrl, (bytes) => bytes);
    const model = await loadSpeechModel(engine, archive);
    const recording = await read(sampleUrl, readWave);
    return {
      answer: async () => new TextEncoder().encode((await model.transcribe(recording)).text),
      async repeat(calls) {
        for (let i = 0; i < calls; i++) await model.transcribe(recording);
      },
    };
  },

  matmul(engine, size) {
    const [a, b] = [1, 2].map((seed) => engine.normal([2 * size, 2 * size], { seed }));
    const out = engine.empty(a.shape);
    return trialOf(() => a.matmul(b, { out }));
  },

  int8(engine, size) {
    const [a, b] = [1, 2].map((seed) => engine.normal([2 * size, 2 * size], { seed }));
    const weights = b.pack({ precision: "int8" });
    const out = engine.empty(a.shape);
    return trialOf(() => a.matmul(weights, { out }));
  },

  solve(engine, size) {
    const [noise, b] = [1, 2].map((seed) => engine.normal([size, size], { seed }));
    // A heavy diagonal keeps the answer from magnifying the backends' differences in rounding.
    const a = noise.add(engine.eye(size).mul(size));
    const out = engine.empty(b.shape);
    return trialOf(() => solve(a, b, { out }));
  },

  svd(engine, size) {
    const batch = engine.normal([size / 16, 32, 32], { seed: 1 });
    const out = engine.empty([size / 16, 32]);
    return trialOf(() => svdvals(batch, { out }));
  },

  softmax(engine, size) {
    const scores = engine.normal([size, 8 * size], { seed: 1 });
    const out = engine.empty(scores.shape);
    return trialOf(() => scores.softmax({ out }));
  },

  copyRows(engine, size) {
    const rows = 8 * size;
    const source = engine.normal([rows, size], { seed: 1 });
    const indexes = Int32Array.from({ length: rows }, (_, row) => scattered(row, rows));
    const target = engine.empty(source.shape);
    return trialOf(() => target.copyRows(source, indexes));
  },

  addRowsMulti(engine, size) {
    const rows = 8 * size;
    const sources = [1, 2, 3, 4].map((seed) => engine.normal([rows / 4, size], { seed }));
    const pairs = Array.from({ length: rows }, (_, row) => [row % 4, scattered(row >> 2, rows / 4)] as const);
    const target = engine.zeros([rows, size]);
    return trialOf(() => target.addRowsMulti(sources, pairs));
  },
};
