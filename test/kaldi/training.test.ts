import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { codecs, readArchive, writeArchive } from "../../src/entries/io.js";
import { loadModel, parseConfig, readModelFile, writeModelFile } from "../../src/entries/nnet.js";
import { Evaluator, NetworkBuilder, Trainer } from "../../src/entries/train.js";
import { scratchFolder } from "../support/files.js";
import { normals, parameters, statefulNetwork, testEngine, tokenBatch } from "../support/training.js";

function runKaldi(program, flag, model, matrix, codec) {
  const path = scratchFolder();
  writeFileSync(path("model"), model);
  const input = writeArchive([["key", matrix]], codecs.matrix);
  const output = execFileSync(program, [flag, path("model"), "ark:-", "ark:-"], { input, stdio: "pipe" });
  return readArchive(output, codec)[0][1];
}

test("Kaldi gives a trained language model's loss, from one-hot rows", async () => {
  const engine = await testEngine();
  const task = { tokens: true, carryState: true };
  using trainer = new Trainer(engine, statefulNetwork(), { ...task, learningRate: 0.1 });
  await trainer.run(tokenBatch, { steps: 20 });
  const network = await trainer.network();
  const { input, target } = tokenBatch(99);
  const oneHot = { rows: 12, cols: 7, data: new Float32Array(84).map((_, i) => input[Math.floor(i / 7)] === i % 7) };
  const { data } = runKaldi("nnet3-compute", "--use-gpu=no", writeModelFile({ network }), oneHot, codecs.matrix);
  using evaluator = new Evaluator(engine, network, task);
  const theirs = target.reduce((sum, label, row) => sum - data[7 * row + label], 0) / 12;
  expect(await evaluator.loss({ sequences: 1, input, target })).toBeCloseTo(theirs, 5);
});

test("nnet3-xvector-compute agrees on a network that pools statistics, as the digit example has", async () => {
  const engine = await testEngine();
  const net = new NetworkBuilder();
  const frames = net.relu(net.tdnn(net.input(20), { dim: 16, offsets: [-2, 0, 2] }));
  net.output(net.logSoftmax(net.affine(net.statisticsPooling(frames), { dim: 10 })));
  const bytes = writeModelFile({ network: net.build() });
  const features = { rows: 40, cols: 20, data: normals(800, 1) };
  const theirs = runKaldi("nnet3-xvector-compute", "--min-chunk-size=28", bytes, features, codecs.vector);
  const ours = loadModel(engine, bytes).xvector(engine.tensor(features), { minChunkSize: 28 });
  expect(ours.toArray()).toEqual(Array.from(theirs, (value) => expect.closeTo(value, 4)));
});

test("nnet3-init makes the builder's graph from its config", () => {
  const net = new NetworkBuilder();
  const wide = net.tdnn(net.embedding(net.input(9), { dim: 3 }), { dim: 4, offsets: [-1, 1] });
  const deep = net.lstm(net.dropout(net.tdnnf(wide, { bottleneckDim: 2 }), { proportion: 0.1 }), { dim: 5 });
  net.output(net.logSoftmax(net.affine(net.statisticsPooling(net.sigmoid(net.tanh(deep))), { dim: 2 })));
  const graphOf = (bytes) => {
    const { nodes, components } = readModelFile(bytes).network;
    return [
      nodes,
      [...components.values()].map(({ name, type, inputDim, outputDim }) => [name, type, inputDim, outputDim]),
    ];
  };
  const theirs = execFileSync("nnet3-init", ["-", "-"], { input: net.config(), stdio: "pipe" });
  expect(graphOf(writeModelFile({ network: net.build() }))).toEqual(graphOf(theirs));
});

const [SEQUENCES, FRAMES] = [3, 2];

/** The network after nnet3-train has had `batch`, of squared error, `steps` times. */
function trainedByKaldi(network, batch, { steps, rate, flags = "" }) {
  const path = scratchFolder();
  const archiveOf = (values) => {
    const cols = values.length / (SEQUENCES * FRAMES);
    const sequence = (n) => values.filter((_, i) => Math.floor(i / cols) % SEQUENCES === n);
    const entries = Array.from({ length: SEQUENCES }, (_, n) => [`u${n}`, { rows: FRAMES, cols, data: sequence(n) }]);
    return writeArchive(entries, codecs.matrix);
  };
  writeFileSync(path("start"), writeModelFile({ network }));
  writeFileSync(path("input"), archiveOf(batch.input));
  writeFileSync(path("target"), archiveOf(batch.target));
  const script = `set -e -o pipefail
    nnet3-get-egs-dense-targets --compress=false --num-frames=${FRAMES} --num-targets=2 ark:input ark:target ark:- |
      nnet3-merge-egs --minibatch-size=${SEQUENCES} ark:- ark:batch
    for step in $(seq ${steps}); do cat batch; done > egs
    nnet3-copy --learning-rate=${rate} start - | nnet3-train --use-gpu=no --max-param-change=0 ${flags} - ark:egs -`;
  return readModelFile(execFileSync("bash", ["-c", script], { cwd: path(), stdio: "pipe" })).network;
}

const twoLayers = (hidden, first, second) =>
  parseConfig(`input-node name=input dim=4
    component name=a type=TdnnComponent input-dim=4 output-dim=${hidden} time-offsets=0 use-natural-gradient=false ${first}
    component name=b type=AffineComponent input-dim=${hidden} output-dim=2 ${second}
    component-node name=a component=a input=input
    component-node name=b component=b input=a
    output-node name=output input=b objective=quadratic`);
const BATCH = { sequences: SEQUENCES, input: normals(24, 1), target: normals(12, 2) };
const valuesOf = (network) => [...parameters(network).values()].flatMap((values) => [...values]);
const near = (network) => valuesOf(network).map((value) => expect.closeTo(value, 5));

test.each([0, 0.5])("max-change and l2-regularize act as in nnet3-train, with momentum %d", async (momentum) => {
  const network = twoLayers(
    3,
    "max-change=0.05 l2-regularize=0.3",
    "max-change=0.1 l2-regularize=0.1 learning-rate-factor=2",
  );
  // Kaldi sums its gradient over sequences, and scales its steps by 1 − momentum.
  const learningRate = 0.01 * SEQUENCES * (1 - momentum);
  using trainer = new Trainer(await testEngine(), network, { learningRate, optimizer: { kind: "sgd", momentum } });
  await trainer.run(() => BATCH, { steps: 20 });
  const theirs = trainedByKaldi(network, BATCH, { steps: 20, rate: 0.01, flags: `--momentum=${momentum}` });
  expect(valuesOf(await trainer.network())).toEqual(near(theirs));
});

test.each([
  [3, -1],
  [6, -1],
  [2, 1],
  [6, 1.5],
])("each correction of %i rows to the orthonormal constraint %d is that of nnet3-train", async (rows, constraint) => {
  const network = twoLayers(rows, `orthonormal-constraint=${constraint}`, "");
  // Kaldi corrects on one step in four, at random. So this finds a seed with which it corrects on the first.
  const corrected = (start, srand) => trainedByKaldi(start, BATCH, { steps: 1, rate: 0, flags: `--srand=${srand}` });
  const srand = [...Array(40).keys()].find((it) => valuesOf(corrected(network, it))[0] !== valuesOf(network)[0]);
  using trainer = new Trainer(await testEngine(), network, { learningRate: () => 0 });
  for (let theirs = network, steps = 4; steps <= 40; steps += 4) {
    theirs = corrected(theirs, srand);
    await trainer.run(() => BATCH, { steps });
    expect(valuesOf(await trainer.network())).toEqual(near(theirs));
  }
});
