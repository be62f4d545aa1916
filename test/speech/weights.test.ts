/** A speech model keeps its layers' weights only in the engine. */

import { afterAll, expect, test } from "vitest";
import { createEngine } from "../../src/entries/index-node.js";
import { loadModel, Model, readModelFile, Stream, writeModelFile } from "../../src/entries/nnet.js";
import { layerBuffers, sharingOnlyLayerWeights } from "../../src/nnet/model/layer-weights.js";
import { releaseBuffers } from "../../src/speech/model/files.js";
import { openModelFolder } from "../../src/speech/model/open.js";
import { readModelFolder } from "../../src/speech/model/parts.js";
import { AcousticModel } from "../../src/speech/recognizer/acoustics.js";
import { casesIn, FIXTURE_CASES } from "../support/cases.js";
import { tinyAcousticModel, tinyModel } from "../support/graphs.js";

const engine = await createEngine();
afterAll(() => engine.dispose());

/** The output of two streams, one behind the other, in runs of several lengths and as a batch. */
function outputsOf(model, options) {
  return engine.scope(() => {
    const streams = [model.stream(options), model.stream(options)];
    const { framesUntilRepeat, framesPerChunk } = streams[0];
    const frames = (count) => engine.normal([count, model.inputDim], { seed: count });
    const outputs = [
      streams[0].push(frames(framesUntilRepeat + 3 * framesPerChunk)),
      streams[1].push(frames(framesUntilRepeat)),
      ...Stream.pushAll(streams, [frames(framesPerChunk), frames(framesPerChunk)]),
      streams[1].end(),
    ];
    return outputs.map((output) => output.toTypedArray());
  });
}

/** No chunk needs the layer "late" until 60 frames have passed, and none ever needs "unused". */
const WITH_LATE_LAYER = tinyAcousticModel({
  rest: `component name=wide type=AffineComponent input-dim=10 output-dim=500
    component-node name=wide component=wide input=a
    component name=late type=LinearComponent input-dim=500 output-dim=20
    component-node name=late component=late input=wide
    component name=unused type=LinearComponent input-dim=10 output-dim=10
    dim-range-node name=half input-node=late dim-offset=0 dim=10
    output-node name=output input=Sum(a, IfDefined(Offset(half, -60)))`,
});

test.each([
  ["float32", WITH_LATE_LAYER, undefined],
  ["rounded when loaded", WITH_LATE_LAYER, "int8"],
  ["saved as int8", writeModelFile(readModelFile(WITH_LATE_LAYER), { precision: "int8" }), undefined],
  ["saved as int8, and expanded", writeModelFile(readModelFile(WITH_LATE_LAYER), { precision: "int8" }), "float32"],
  ["in text", writeModelFile(readModelFile(WITH_LATE_LAYER), { binary: false }), undefined],
])("a speech model frees its weights, even of a layer that only later chunks use: %s", async (_, bytes, precision) => {
  const parts = readModelFolder(await openModelFolder(tinyModel({ "am/final.mdl": bytes })));
  const { network: model, options } = new AcousticModel(engine, parts, precision);
  const held = [parts.modelFile.network, model.network].flatMap(layerBuffers).map(({ byteLength }) => byteLength);
  expect(held).toEqual(new Array(8).fill(0));
  expect(outputsOf(model, options)).toEqual(outputsOf(loadModel(engine, bytes, { precision }), options));
});

test.each(casesIn(FIXTURE_CASES).filter(({ looped }) => looped))("$name streams the same with its file freed", (it) => {
  const bytes = new Uint8Array(it.read(it.model));
  using whole = loadModel(engine, bytes);
  using model = new Model(engine, {
    network: sharingOnlyLayerWeights(readModelFile(bytes, { consume: true }).network),
  });
  const { frameSubsamplingFactor } = it.looped.options;
  const ivector = model.ivectorDim ? engine.normal([model.ivectorDim], { seed: 1 }) : undefined;
  const options = { frameSubsamplingFactor, framesPerChunk: 6, ivector };
  using first = model.stream(options);
  first.push(engine.zeros([first.framesUntilRepeat, model.inputDim]));
  releaseBuffers([bytes.buffer]);
  expect(bytes).toHaveLength(0);
  expect(outputsOf(model, options)).toEqual(outputsOf(whole, options));
});
