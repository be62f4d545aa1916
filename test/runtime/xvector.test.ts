import { afterAll, expect, it } from "vitest";
import { createEngine } from "../../src/entries/index-node.js";
import { Model, parseConfig } from "../../src/entries/nnet.js";
import { node } from "../support/slicing.js";

const engine = await createEngine();
afterAll(() => engine.dispose());

/** The mean of the frames from 0 to `window`, each with `context` frames on both sides that count for nothing. */
function meanModel(window, context = 0) {
  const input = context ? `Sum(input, Scale(0, Sum(Offset(input, ${-context}), Offset(input, ${context}))))` : "input";
  const config = `input-node name=input dim=1
    ${node("sums", "StatisticsExtraction", "input-dim=1 include-variance=false", input)}
    ${node("mean", "StatisticsPooling", `input-dim=2 left-context=0 right-context=${window}`, "sums")}
    output-node name=output input=mean`;
  return new Model(engine, { network: parseConfig(config) });
}

/** Frame t has the value t. */
const ramp = (frames) => engine.tensor(Array.from({ length: frames }, (_, t) => [t]));
const embed = (model, frames, options) => engine.scope(() => model.xvector(ramp(frames), options).toArray()[0]);

it.each([
  [200, 201, {}],
  [200, 700, {}],
  [200, 700, { chunkSize: 500 }],
  [200, 700, { chunkSize: 100 }],
  [200, 601, {}],
])("a window of %i covers all of %i frames with %j", (window, frames, options) => {
  using model = meanModel(window);
  expect(embed(model, frames, options) / ((frames - 1) / 2)).toBeCloseTo(1, 5);
});

it("frames after the recipes' window of 10,000 count for their share", () => {
  using model = meanModel(10_000);
  using features = engine.tensor(Array.from({ length: 12_500 }, (_, t) => [t < 10_000 ? 0 : 1]));
  using embedding = model.xvector(features);
  expect(embedding.toArray()[0]).toBeCloseTo(0.2, 6);
});

it("cuts only what the window and the layers' context cannot cover, and then as the recipes do", () => {
  using model = meanModel(200, 7);
  // The first and last 7 frames are context alone.
  expect(embed(model, 208)).toBeCloseTo((7 + 200) / 2, 3);
  expect(embed(model, 209)).toBe(embed(model, 209, { chunkSize: 200 }));
  expect(embed(model, 530)).toBe(embed(model, 530, { chunkSize: 200 }));
});

it("pads a last chunk to what the network needs, whatever the minimum size", () => {
  using model = meanModel(200, 7);
  expect(embed(model, 401, { minChunkSize: 0 })).toBeCloseTo((200 * 99.5 + 200 * 299.5 + 400) / 401, 3);
});

it("padding pushes no frame out of a window that is shorter than the minimum size", () => {
  using model = meanModel(20);
  // Frame 0 is repeated 5 times to fill the window's 21.
  expect(embed(model, 16)).toBeCloseTo((15 * 16) / 2 / 21, 4);
});

it("a network with no pooling is averaged over the stretches that it sees", () => {
  const config = "input-node name=input dim=1\noutput-node name=output input=Sum(input, Offset(input, 1))";
  using model = new Model(engine, { network: parseConfig(config) });
  expect(embed(model, 10, { minChunkSize: 0 })).toBeCloseTo(9, 4);
});
