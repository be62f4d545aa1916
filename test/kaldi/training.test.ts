import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { codecs, readArchive, writeArchive } from "../../src/entries/io.js";
import { loadModel, readModelFile, writeModelFile } from "../../src/entries/nnet.js";
import { Evaluator, NetworkBuilder, Trainer } from "../../src/entries/train.js";
import { scratchFolder } from "../support/files.js";
import { normals, statefulNetwork, testEngine, tokenBatch } from "../support/training.js";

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

test("nnet3-xvector-compute agrees on the digit model", async () => {
  const engine = await testEngine();
  const bytes = readFileSync("examples/data/spoken-digits/final.raw");
  const features = { rows: 40, cols: 20, data: normals(800, 1).map((value) => 10 * value) };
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
