import { readFileSync, writeFileSync } from "node:fs";
import { afterAll, expect, test } from "vitest";
import { createMfcc, parseMfccConfig, readWave } from "../../src/entries/audio.js";
import { createEngine } from "../../src/entries/index-node.js";
import {
  countParameters,
  loadModel,
  Model,
  parseConfig,
  readModelFile,
  writeModelFile,
} from "../../src/entries/nnet.js";
import { loadSpeechModel } from "../../src/entries/speech-node.js";
import { Trainer } from "../../src/entries/train.js";
import { QuantizedMatrix } from "../../src/nnet/components/core/quantized-matrix.js";
import { fieldsOf } from "../../src/nnet/components/registry.js";
import { openModelFolder } from "../../src/speech/model/open.js";
import { runInProcess } from "../cli/in-process.js";
import { firstDifference } from "../support/bits.js";
import { scratchFolder } from "../support/files.js";
import { SAMPLE_TEXT } from "../support/sample.js";

const [engine, js] = await Promise.all([createEngine(), createEngine({ backend: "js" })]);
afterAll(() => {
  for (const it of [engine, js]) it.dispose();
});

const INT8 = { precision: "int8" };
const VERSION_1 = new Uint8Array(readFileSync("test/fixtures/int8/v1.raw"));
const SAMPLE = readWave(readFileSync("examples/data/sample.wav"));

const weightsOf = (network, name) => network.components.get(name).parameters.weights;
const roundedIn = ({ components }) =>
  [...components.values()].filter((it) => it.parameters?.weights instanceof QuantizedMatrix).map(({ name }) => name);
const relativeError = (actual, expected) => actual.sub(expected).norm().item() / expected.norm().item();
const frames = (on, rows, cols) =>
  on.tensor(
    new Float32Array(rows * cols).map((_, i) => Math.cos(i * i)),
    { shape: [rows, cols] },
  );

/** Layers in a row, each `[name, settings, input]`. Their parameters follow a formula. */
function networkOf(inputDim, ...layers) {
  const lines = layers.flatMap(([name, settings, input], i) => [
    `component name=${name} ${settings}`,
    `component-node name=${name} component=${name} input=${input ?? layers[i - 1]?.[0] ?? "input"}`,
  ]);
  const config = [
    `input-node name=input dim=${inputDim}`,
    ...lines,
    `output-node name=output input=${layers.at(-1)[0]}`,
  ];
  const network = parseConfig(config.join("\n"));
  for (const { parameters = {} } of network.components.values()) {
    for (const parameter of Object.values(parameters)) {
      const values = parameter.data ?? parameter;
      for (let i = 0; i < values.length; i++) values[i] = (((i * i) % 1009) - 504) / 4096;
    }
  }
  return network;
}

const affine = (from, to) => `type=AffineComponent input-dim=${from} output-dim=${to}`;

/** What v1.raw was written from. */
const smallTdnn = () =>
  networkOf(3, ["first", affine(3, 33)], ["tdnn", "type=TdnnComponent input-dim=33 output-dim=63 time-offsets=-1,0"]);

/** The furthest that a weight of the file's rounded layer is from that of `smallTdnn`, in steps of its row. */
function stepsOff(bytes) {
  const [stored, original] = [readModelFile(bytes).network, smallTdnn()].map((it) => weightsOf(it, "tdnn"));
  const stepOf = (i) => stored.scales[Math.floor(i / stored.cols)];
  return Math.max(...stored.data.map((value, i) => Math.abs(value - original.data[i]) / stepOf(i)));
}

test("a file of version 1 holds its network to half a step, and is written again unchanged", () => {
  const file = readModelFile(VERSION_1);
  expect([file.precision, roundedIn(file.network)]).toEqual(["int8", ["tdnn"]]);
  expect(writeModelFile(file)).toEqual(VERSION_1);
  const [stored, original] = [file.network, smallTdnn()].map((it) => weightsOf(it, "tdnn").data);
  expect(Math.max(...stored.map((value, i) => Math.abs(value - original[i])))).toBeLessThan(
    504 / 4096 / 127 / 2 + 1e-8,
  );
  expect(writeModelFile(readModelFile(writeModelFile(file, { precision: "float32" })), INT8)).toEqual(VERSION_1);
  expect(readModelFile(writeModelFile(file, { binary: false })).precision).toBeUndefined();
});

test("what is written today differs from that file only in its choice of scales", () => {
  const today = writeModelFile({ network: smallTdnn() }, INT8);
  const withoutNumbers = (bytes) =>
    Buffer.from(bytes)
      .toString("latin1")
      .replace(new RegExp(`(QM .{10}).{${63 * (4 + 66)}}`, "s"), "$1");
  expect(withoutNumbers(today)).toBe(withoutNumbers(VERSION_1));
  expect(stepsOff(today)).toBeLessThan(0.50001);
});

test.each([
  ["normal", () => engine.normal([2000, 96], { seed: 1 })],
  ["uniform", () => engine.uniform([2000, 96], { low: -1, high: 1, seed: 2 })],
  ["positive", () => engine.uniform([2000, 13], { seed: 3 })],
])("rounding %s weights a second time changes nothing", (_, draw) => {
  using weights = draw();
  const [rows, cols] = weights.shape;
  const once = QuantizedMatrix.from({ rows, cols, data: weights.toTypedArray() });
  const twice = QuantizedMatrix.from({ rows, cols, data: once.floats() });
  expect(firstDifference(twice.scales, once.scales) ?? firstDifference(twice.floats(), once.floats())).toBeUndefined();
});

test("a later version, a cut file, a bad scale and bad options are refused", () => {
  const text = Buffer.from(VERSION_1).toString("latin1");
  const read = (changed) => () => readModelFile(Buffer.from(changed, "latin1"));
  expect(read(text.replace("Int8> \x04\x01", "Int8> \x04\x02"))).toThrow(/has version 2.*only version 1/);
  expect(read(text.slice(0, -1000))).toThrow(/ends inside an int8 matrix of 63×66/);
  expect(read(text.replace(/(QM .{10}).{4}/s, "$1\xff\xff\xff\x7f"))).toThrow(/scale .* is not finite/);
  expect(() => writeModelFile({ network: smallTdnn() }, { ...INT8, binary: false })).toThrow(/no text form/);
  expect(() => loadModel(engine, VERSION_1, { precision: 8 })).toThrow(/loadModel: precision must be/);
});

test("a saved model computes as one rounded when loaded, on both backends, or in float32 if asked", () => {
  const outputOf = (model, on = engine) => model.compute(frames(on, 20, 3));
  const rounded = outputOf(new Model(engine, { network: smallTdnn() }, INT8));
  const bytes = writeModelFile({ network: smallTdnn() }, INT8);
  const [saved, expanded] = [undefined, "float32"].map((precision) => loadModel(engine, bytes, { precision }));
  expect([saved.precision, expanded.precision, roundedIn(expanded.network)]).toEqual(["int8", "float32", []]);
  expect(outputOf(saved).toArray()).toEqual(rounded.toArray());
  expect(relativeError(engine.tensor(outputOf(loadModel(js, bytes), js).toArray()), rounded)).toBeLessThan(1e-3);
  const exact = outputOf(new Model(engine, { network: smallTdnn() }));
  const [weightsAlone, both] = [outputOf(expanded), rounded].map((output) => relativeError(output, exact));
  expect(weightsAlone).toBeGreaterThan(0);
  expect(both).toBeGreaterThan(weightsAlone);
  expect(both).toBeLessThan(0.01);
  expect(relativeError(outputOf(loadModel(engine, VERSION_1)), exact)).toBeLessThan(0.01);
});

test("first, small, fixed and spiky layers stay float32, and so does one with a NaN", () => {
  const network = networkOf(
    64,
    ["lda", "type=FixedAffineComponent input-dim=64 output-dim=64"],
    ["first", affine(64, 64)],
    ["plain", affine(64, 64)],
    ["small", affine(64, 63)],
    ["withInput", affine(127, 400), "Append(small, input)"],
    ["spiky", affine(400, 64)],
    ["nan", affine(64, 64)],
    ["linear", "type=LinearComponent input-dim=64 output-dim=400"],
    ["narrow", affine(400, 15)],
  );
  for (let row = 0; row < 64; row++) weightsOf(network, "spiky").data[400 * row] = 3;
  weightsOf(network, "nan").data[5] = Number.NaN;
  using model = new Model(engine, { network }, INT8);
  expect([roundedIn(model.network), roundedIn(network)]).toEqual([["plain", "linear"], []]);
  expect(
    model
      .compute(frames(engine, 2, 64))
      .toTypedArray()
      .every(Number.isNaN),
  ).toBe(true);
});

test("a recurrence is rounded too, and slicing changes no bit", () => {
  const network = networkOf(
    3,
    ["first", affine(3, 40)],
    ["mix", affine(104, 64), "Append(first, IfDefined(Offset(state, -1)))"],
    ["state", "type=TanhComponent dim=64"],
  );
  const features = frames(engine, 30, 3);
  const outputOf = (options, framesPerChunk) => {
    const stream = new Model(engine, { network }, options).stream({ framesPerChunk });
    return engine.concat([stream.push(features), stream.end()]);
  };
  expect(outputOf(INT8, 7).toArray()).toEqual(outputOf(INT8, 1).toArray());
  const error = relativeError(outputOf(INT8, 7), outputOf({}, 7));
  expect(error > 1e-4 && error < 0.03, `${error}`).toBe(true);
});

test("a trainer starts from a saved model's weights, in float32", async () => {
  const train = async (file) => {
    using trainer = new Trainer(engine, readModelFile(file).network, { loss: "squared-error", learningRate: 0.1 });
    await trainer.step({ sequences: 1, input: new Float32Array(2 * 3).fill(1), target: new Float32Array(63) });
    return writeModelFile({ network: await trainer.network() });
  };
  const expanded = writeModelFile(readModelFile(VERSION_1), { precision: "float32" });
  const [fromSaved, fromFloats] = [await train(VERSION_1), await train(expanded)].map((bytes) => Buffer.from(bytes));
  expect([fromSaved.equals(fromFloats), fromSaved.equals(expanded)]).toEqual([true, false]);
});

test("changes to the floats of a saved model are not lost", () => {
  const file = readModelFile(VERSION_1);
  weightsOf(file.network, "tdnn").data.fill(0.5);
  expect(new Set(weightsOf(readModelFile(writeModelFile(file)).network, "tdnn").data)).toEqual(new Set([0.5]));
});

const english = await openModelFolder(readFileSync("examples/data/english.tar.gz"));

test("a trained network stays within 3%, and keeps no float weights on either side", () => {
  const bytes = english.files.get("am/final.mdl");
  const features = createMfcc(engine, parseMfccConfig(english.files.get("conf/mfcc.conf"))).compute(SAMPLE);
  const [exact, rounded] = [{}, INT8].map((options) => {
    const before = engine.memory().liveBytes;
    const model = loadModel(engine, bytes.slice(), { ...options, consume: true });
    const output = model.compute(features, { frameSubsamplingFactor: 3, ivector: engine.zeros([model.ivectorDim]) });
    const arrays = [...model.network.components.values()]
      .flatMap((component) => Object.values(fieldsOf(component)))
      .map((value) => value?.integers ?? value?.data ?? value);
    const buffers = new Set(arrays.flatMap((array) => array?.buffer ?? []));
    const hostBytes = [...buffers].reduce((sum, { byteLength }) => sum + byteLength, 0);
    const engineBytes = engine.memory().liveBytes - before - 4 * output.size;
    return { output, hostBytes, engineBytes, parameters: countParameters(model.network) };
  });
  expect(relativeError(rounded.output, exact.output)).toBeLessThan(0.03);
  expect(rounded.parameters).toBe(exact.parameters);
  expect(rounded.hostBytes / exact.hostBytes).toBeLessThan(0.34);
  // The engine also holds the activations, which in so small a network are not negligible.
  expect(rounded.engineBytes / exact.engineBytes).toBeLessThan(0.45);
});

test("the command saves a final.mdl that a speech model loads, and spares its input", async () => {
  const path = scratchFolder();
  writeFileSync(path("final.mdl"), english.files.get("am/final.mdl"));
  expect(await runInProcess("quantize @final.mdl @small.mdl", path())).toBe("");
  const saved = readFileSync(path("small.mdl"));
  expect(saved.length / english.files.get("am/final.mdl").length).toBeLessThan(0.34);
  await expect(runInProcess("quantize @final.mdl @final.mdl", path())).rejects.toThrow(/also an input/);
  expect(readModelFile(readFileSync(path("final.mdl"))).precision).toBeUndefined();
  using model = await loadSpeechModel(engine, new Map(english.files).set("am/final.mdl", saved));
  expect((await model.transcribe(SAMPLE)).text).toBe(SAMPLE_TEXT);
});

test("the command warns if no layer can be rounded", async () => {
  const path = scratchFolder();
  writeFileSync(path("tiny.raw"), writeModelFile({ network: networkOf(3, ["first", affine(3, 33)]) }));
  expect(await runInProcess("quantize @tiny.raw @small.raw", path())).toMatch(/No layer .* can be rounded/);
  expect(await runInProcess("quantize --precision=float32 @small.raw @back.raw", path())).toBe("");
  expect(readFileSync(path("back.raw"))).toEqual(readFileSync(path("tiny.raw")));
});
