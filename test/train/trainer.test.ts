import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { ArgumentError, DisposedError, NetworkError, ShapeError } from "../../src/base/errors.js";
import { createEngine } from "../../src/entries/index-node.js";
import { loadModel, parseConfig, readModelFile, writeModelFile } from "../../src/entries/nnet.js";
import {
  cosineDecay,
  DivergenceError,
  Evaluator,
  NetworkBuilder,
  stepDecay,
  Trainer,
} from "../../src/entries/train.js";
import { batchNorm } from "../../src/nnet/components/normalize.js";
import { backendOf } from "../../src/tensor/internal.js";
import { networkOf, normals, parameters, statefulNetwork, testEngine, tokenBatch } from "../support/training.js";

const STATEFUL = { tokens: true, carryState: true, learningRate: 0.01, optimizer: { kind: "adam" } };

/** One weight, which starts at 0, with the loss ½(w − 10)². */
const scalar = (settings = "") =>
  parseConfig(`input-node name=input dim=1
    component name=w type=LinearComponent input-dim=1 output-dim=1 param-stddev=0 ${settings}
    component-node name=w component=w input=input
    output-node name=output input=w objective=quadratic`);
const TEN = { sequences: 1, input: Float32Array.of(1), target: Float32Array.of(10) };

test.each([
  ["plain SGD", {}, [1, 1.9, 2.71]],
  ["momentum", { optimizer: { kind: "sgd", momentum: 0.5 } }, [1, 2.4, 3.86]],
  ["clipping", { maxGradientNorm: 9.5 }, [0.95, 1.855, 2.6695]],
  ["a schedule", { learningRate: stepDecay({ rate: 0.5, factor: 0.5, every: 1, after: 2 }) }, [5, 7.5, 8.125]],
  ["Adam", { optimizer: { kind: "adam", beta1: 0.5, beta2: 0 }, learningRate: 5 }, [5, 11.66667, 17.38095]],
  ["Kaldi's learning-rate-factor", {}, [2, 3.6, 4.88], "learning-rate-factor=2"],
])("the weights take the steps of %s", async (_, options, expected, settings = "") => {
  using trainer = new Trainer(await testEngine(), scalar(settings), { learningRate: 0.1, ...options });
  for (const weight of expected) {
    await trainer.step(TEN);
    expect(parameters(await trainer.network()).get("w.weights")[0]).toBeCloseTo(weight, 4);
  }
});

test("cosineDecay rises, falls and stays at 0", () => {
  const rates = [0, 1, 2, 4, 6, 9].map(cosineDecay({ rate: 2, steps: 6, warmupSteps: 2 }));
  expect(rates).toEqual([1, 2, 2, 1, 0, 0]);
});

test("a TDNN-F learns to compare frames, and works as a saved model", async () => {
  const engine = await testEngine();
  const network = networkOf(1, (net, input) => {
    const hidden = net.tdnnf(net.affine(input, { dim: 8 }), { bottleneckDim: 4 });
    return net.logSoftmax(net.affine(hidden, { dim: 2 }));
  });
  const rises = (input, sequences) => Int32Array.from(input.subarray(2 * sequences), (next, i) => next > input[i]);
  const batchAt = (step) => {
    const input = normals(80, step);
    return { sequences: 8, input, target: rises(input, 8) };
  };
  using trainer = new Trainer(engine, network, { learningRate: 0.01, optimizer: { kind: "adam" } });
  await trainer.run(batchAt, { steps: 200 });
  using model = loadModel(engine, writeModelFile({ network: await trainer.network() }));
  const unseen = normals(202, -1);
  const scores = model.compute(engine.tensor(unseen, { shape: [202, 1] }));
  const guesses = scores.argmax({ axis: 1 }).toArray();
  expect(rises(unseen, 1).filter((label, i) => label === guesses[i + 1]).length).toBeGreaterThan(190);
});

test("batch-norm statistics are the average of the first batches, and then follow the latest", async () => {
  const network = networkOf(1, (net, input) => net.affine(net.batchNorm(input), { dim: 2 }));
  using trainer = new Trainer(await testEngine(), network, { learningRate: 0.1 });
  const batchOf = (...values) => ({ sequences: 2, input: Float32Array.from(values), target: Int32Array.of(0, 1) });
  const statistics = async () => {
    const { count, statsMean, statsVar } = batchNorm.valuesOf((await trainer.network()).components.get("batchnorm1"));
    return [count, ...statsMean, ...statsVar];
  };
  await trainer.step(batchOf(1, 3));
  await trainer.step(batchOf(3, 9));
  expect(await statistics()).toEqual([4, 4, 5]);
  await trainer.run(() => batchOf(-1, 1), { steps: 400 });
  expect(await statistics()).toEqual([800, expect.closeTo(0, 3), expect.closeTo(1, 3)]);
});

test("fine-tuning a Kaldi model changes only what is not frozen, and never the original", async () => {
  const engine = await testEngine();
  const file = readModelFile(readFileSync("test/fixtures/cases/tdnnf-vosk/model.mdl"));
  const before = writeModelFile(file);
  using model = loadModel(engine, before);
  const batch = {
    sequences: 2,
    input: normals(2 * (model.leftContext + 10 + model.rightContext) * model.inputDim, 1),
    ivector: normals(2 * model.ivectorDim, 2),
    target: normals(8 * model.outputDim, 3),
  };
  const learning = ["output.affine", "tdnnf12.linear"];
  const frozen = [...file.network.components.keys()].filter((name) => !learning.includes(name));
  const task = { frameSubsamplingFactor: 3, loss: "squared-error" };
  const lossOf = async (network) => {
    using evaluator = new Evaluator(engine, network, task);
    return await evaluator.loss(batch);
  };
  using trainer = new Trainer(engine, file.network, { ...task, frozen, learningRate: 0.1, maxGradientNorm: 1 });
  await trainer.run(() => batch, { steps: 20 });
  const tuned = await trainer.network();
  expect(await lossOf(tuned)).toBeLessThan(0.8 * (await lossOf(file.network)));
  expect(writeModelFile(file)).toEqual(before);

  const restoring = (names) => {
    const components = new Map(tuned.components);
    for (const name of names) components.set(name, file.network.components.get(name));
    return Buffer.from(writeModelFile({ ...file, network: { ...tuned, components } })).equals(before);
  };
  expect([learning, ...learning.map((name) => [name])].map(restoring)).toEqual([true, false, false]);
});

test("after the first, a step neither allocates nor prepares, and dispose frees everything", async () => {
  const engine = await testEngine();
  const idle = engine.memory().liveBytes;
  const trainer = new Trainer(engine, statefulNetwork(), STATEFUL);
  await trainer.step(tokenBatch(0));
  const backend = backendOf(engine);
  const { allocate, prepare } = backend;
  backend.allocate = backend.prepare = () => expect.unreachable();
  await trainer.run(tokenBatch, { steps: 4 });
  Object.assign(backend, { allocate, prepare });
  await trainer.checkpoint();
  trainer.dispose();
  expect(engine.memory().liveBytes).toBe(idle);
  await expect(trainer.step(tokenBatch(0))).rejects.toThrow(DisposedError);
});

test("a trainer that is dropped gives its memory back", () => {
  const entry = (name) => JSON.stringify(new URL(`../../dist/${name}.js`, import.meta.url));
  const script = `
    import { createEngine } from ${entry("index-node")};
    import { languageModelNetwork, Trainer } from ${entry("train")};
    const engine = await createEngine();
    const holder = { trainer: new Trainer(engine, languageModelNetwork(3, { dim: 2 }), ${JSON.stringify(STATEFUL)}) };
    await holder.trainer.step({ sequences: 1, input: Int32Array.of(1), target: Int32Array.of(2) });
    const held = engine.memory().liveBytes;
    holder.trainer = undefined;
    for (let i = 0; i < 5; i++) await new Promise((resolve) => setTimeout(resolve, 1, gc()));
    console.log(held > 0, engine.memory().liveBytes);`;
  const flags = ["--expose-gc", "--input-type=module", "--eval", script];
  const { stdout, stderr } = spawnSync(process.execPath, flags, { encoding: "utf8", env: {} });
  expect(stdout, stderr).toBe("true 0\n");
});

test("after resetState, batches may have another number of sequences", async () => {
  const engine = await testEngine();
  const network = networkOf(7, (net, input) => net.lstm(net.embedding(input, { dim: 3 }), { dim: 7 }));
  const lossesOf = async (evaluator, sequences) => {
    evaluator.resetState();
    return Promise.all([1, 2].map((seed) => evaluator.loss({ ...tokenBatch(seed), sequences })));
  };
  const options = { tokens: true, carryState: true };
  using reused = new Evaluator(engine, network, options);
  for (const sequences of [3, 2, 3]) {
    using fresh = new Evaluator(engine, network, options);
    expect(await lossesOf(reused, sequences)).toEqual(await lossesOf(fresh, sequences));
  }
  await expect(reused.loss({ ...tokenBatch(1), sequences: 2 })).rejects.toThrow(ShapeError);
});

test("a model file, a controller for a signal and a negative rate are refused", async () => {
  const engine = await testEngine();
  expect(() => new Trainer(engine, { network: scalar() }, { learningRate: 1 })).toThrow("not a model file");
  expect(() => new Trainer(engine, "final.mdl", { learningRate: 1 })).toThrow(ArgumentError);
  using trainer = new Trainer(engine, scalar(), { learningRate: () => -1 });
  await expect(trainer.run(() => TEN, { steps: 1, signal: new AbortController() })).rejects.toThrow("an AbortSignal");
  await expect(trainer.step(TEN)).rejects.toThrow("must not be negative");
});

test("the seed decides the masks of dropout", async () => {
  const engine = await testEngine();
  const losses = [];
  for (const seed of [1, 1, 2]) {
    using trainer = new Trainer(engine, statefulNetwork(), { ...STATEFUL, seed });
    losses.push((await trainer.step(tokenBatch(0))).loss);
  }
  expect(losses[1]).toBe(losses[0]);
  expect(losses[2]).not.toBe(losses[0]);
});

test("an endless run lets a timer abort it, and can go on afterwards", async () => {
  using trainer = new Trainer(await testEngine(), scalar(), { learningRate: 0.1 });
  const controller = new AbortController();
  setTimeout(() => controller.abort(new Error("enough")));
  const endless = { steps: Number.MAX_SAFE_INTEGER, signal: controller.signal };
  await expect(trainer.run(() => TEN, endless)).rejects.toThrow("enough");
  const stopped = trainer.steps;
  const reported = [];
  await trainer.run(() => TEN, { steps: stopped + 2, onProgress: ({ steps }) => reported.push(steps - stopped) });
  expect(reported).toEqual([1, 2]);
});

test("frames that a pooling window would not reach are refused", async () => {
  const network = networkOf(1, (net, input) => net.affine(net.statisticsPooling(input), { dim: 2 }));
  using trainer = new Trainer(await testEngine(), network, { learningRate: 0.1 });
  const batchOf = (frames) => ({ sequences: 1, input: new Float32Array(frames), target: Int32Array.of(1) });
  await expect(trainer.step(batchOf(10_002))).rejects.toThrow("need 1 to 10001 frames of input, not 10002");
});

test("divergence stops a run", async () => {
  using trainer = new Trainer(await testEngine(), scalar(), { learningRate: 1000 });
  await expect(trainer.run(() => TEN, { steps: 100 })).rejects.toThrow(DivergenceError);
});

test.each([
  [{ input: new Float32Array(12) }, ArgumentError, "input must be an Int32Array, not a Float32Array"],
  [{ input: new Int32Array(12).fill(7, 5) }, ArgumentError, "from 0 to 6, but has 7 at position 5"],
  [{ target: new Int32Array(12).fill(-1) }, ArgumentError, "target must be from 0 to 6"],
  [{ target: new Int32Array(9) }, ShapeError, "3 frames of targets need 3 frames of input, not 4"],
  [{ sequences: 5 }, ShapeError, "not whole frames for 5 sequences"],
  [{ sequences: 2 }, ShapeError, "The run so far has 30 values of state of lstm1.cell, but this step needs 20"],
  [{ ivector: new Float32Array(3) }, ShapeError, "takes no i-vectors"],
])("bad batch %# is refused and changes nothing", async (fault, type, message) => {
  const engine = await testEngine();
  using trainer = new Trainer(engine, statefulNetwork(), STATEFUL);
  await trainer.step(tokenBatch(0));
  const state = async () => {
    const { network, ...rest } = await trainer.checkpoint();
    return { ...rest, parameters: parameters(network), bytes: engine.memory().liveBytes };
  };
  const before = await state();
  const error = await trainer.step({ ...tokenBatch(1), ...fault }).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(type);
  expect(error.message).toContain(message);
  expect(await state()).toEqual(before);
});

test.each([
  [{ learningRate: undefined }, ArgumentError],
  [{ optimizer: "adam" }, ArgumentError],
  [{ optimizer: { kind: "sgd", momentum: 1 } }, ArgumentError],
  [{ loss: "hinge" }, ArgumentError],
  [{ frozen: ["nothing"] }, ArgumentError],
  [{ lr: 1 }, ArgumentError],
  [{ frozen: ["affine1"] }, NetworkError],
  [{ tokens: true }, NetworkError],
  [{ output: "affine1" }, NetworkError],
])("the options %j are refused, and nothing leaks", async (options, type) => {
  const engine = await testEngine();
  const idle = engine.memory().liveBytes;
  const network = networkOf(2, (net, input) => net.affine(input, { dim: 2 }));
  expect(() => new Trainer(engine, network, { learningRate: 1, ...options })).toThrow(type);
  expect(engine.memory().liveBytes).toBe(idle);
});

test("the builder gives the network of a config", () => {
  const built = networkOf(3, (net, input) => net.relu(net.tdnn(input, { dim: 4, offsets: [-1, 1], name: "first" })));
  const config = `input-node name=input dim=3
    component name=first type=TdnnComponent input-dim=3 output-dim=4 time-offsets=-1,1 bias-stddev=0
    component name=relu1 type=RectifiedLinearComponent dim=4
    component-node name=first component=first input=input
    component-node name=relu1 component=relu1 input=first
    output-node name=output input=relu1`;
  expect(writeModelFile({ network: built })).toEqual(writeModelFile({ network: parseConfig(config, { seed: 1 }) }));
});

test("the builder refuses a bad layer when it is added", () => {
  const net = new NetworkBuilder();
  const input = net.input(3);
  expect(() => net.affine(input, { dim: 0 })).toThrow(ArgumentError);
  expect(() => net.affine(input)).toThrow(ArgumentError);
  expect(() => net.relu(input, { name: "two words" })).toThrow(ArgumentError);
  expect(() => net.relu("input")).toThrow(ArgumentError);
  expect(() => net.tdnnf(undefined, { bottleneckDim: 2 })).toThrow(ArgumentError);
  expect(() => net.dropout(input, { proportion: 1 })).toThrow(ArgumentError);
  expect(net.config()).toBe("input-node name=input dim=3\n");
});

test("shapes of batch share the working memory of the largest", async () => {
  using own = await createEngine();
  const net = new NetworkBuilder();
  net.output(net.affine(net.relu(net.affine(net.input(2), { dim: 200 })), { dim: 2 }));
  using trainer = new Trainer(own, net.build(), { learningRate: 0.01 });
  const bytesAfter = async (sequences) => {
    await trainer.step({ sequences, input: new Float32Array(2 * sequences), target: new Int32Array(sequences) });
    return own.memory().liveBytes;
  };
  const largest = await bytesAfter(1000);
  await bytesAfter(999);
  expect(await bytesAfter(998)).toBeLessThan(1.1 * largest);
});

test("a batch of tensors trains as its values do, and one of the wrong layout is refused", async () => {
  const engine = await testEngine();
  const network = networkOf(4, (net, input) => net.affine(input, { dim: 3 }));
  const arrays = { sequences: 2, input: normals(24, 1), target: Int32Array.of(0, 1, 2, 2, 1, 0) };
  const input = engine.tensor(arrays.input, { shape: [3, 2, 4], dtype: "float64" });
  const tensors = { sequences: 2, input, target: engine.tensor([...arrays.target]) };
  using first = new Trainer(engine, network, { learningRate: 0.1 });
  using second = new Trainer(engine, network, { learningRate: 0.1 });
  using evaluator = new Evaluator(engine, network);
  await expect(second.step({ ...tensors, input: input.transpose(0, 1) })).rejects.toThrow(
    "[frames, 2, 4] or [rows, 4]",
  );
  await expect(second.step({ ...tensors, target: tensors.target.div(2) })).rejects.toThrow("must be integers");
  expect(await second.step(tensors)).toEqual(await first.step(arrays));
  expect(await evaluator.loss(tensors)).toBe(await evaluator.loss(arrays));
});
