import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parseConfig, readModelFile, writeModelFile } from "../../src/entries/nnet.js";
import { Evaluator, Trainer } from "../../src/entries/train.js";
import { testEngine } from "../support/training.js";

const chain = readModelFile(readFileSync("test/fixtures/cases/tdnnf-vosk/model.mdl")).network;
const layer = (name, component, input) =>
  `component name=${name} ${component}\ncomponent-node name=${name} component=${name} input=${input}\n`;

const LOGITS = `input-node name=input dim=2
  ${layer("relu", "type=RectifiedLinearComponent dim=2", "input")}
  ${layer("output.affine", "type=NaturalGradientAffineComponent input-dim=2 output-dim=2", "relu")}`;
const ending = (output, more = "") => parseConfig(`${LOGITS}${more}output-node name=output input=${output}`);

function trainedByKaldi(network) {
  const text = Buffer.from(writeModelFile({ network }, { binary: false })).toString();
  return readModelFile(Buffer.from(text.replace("<Count> 0", "<Count> 100"))).network;
}

test.each([
  ["with output-xent", chain],
  ["without it", { ...chain, nodes: new Map([...chain.nodes].filter(([name]) => name !== "output-xent")) }],
  ["known only by Kaldi's statistics", trainedByKaldi(ending("Offset(output.affine, 1)"))],
])("cross-entropy on a chain model %s is refused", async (_, network) => {
  const engine = await testEngine();
  const cause = '"output" is the output of a chain model: its scores are no posterior';
  expect(() => new Trainer(engine, network, { learningRate: 1 })).toThrow(cause);
  expect(() => new Evaluator(engine, network)).toThrow(cause);
});

const LOG_SOFTMAX = layer("last", "type=LogSoftmaxComponent dim=2", "output.affine");
const NEW_HEAD = `${layer("head", "type=AffineComponent input-dim=24 output-dim=3", "prefinal-l")}
  output-node name=output input=head`;

test.each([
  ["a chain model's output-xent", chain, { output: "output-xent" }],
  ["a chain model's output, by squared error", chain, { loss: "squared-error" }],
  ["new logits on a chain model's layers", parseConfig(NEW_HEAD, { base: chain }), {}],
  ["plain logits", ending("output.affine"), {}],
  ["Kaldi's cross-entropy models", trainedByKaldi(ending("last", LOG_SOFTMAX)), {}],
])("a trainer takes %s", async (_, network, options) => {
  using trainer = new Trainer(await testEngine(), network, { learningRate: 1, ...options });
  expect(trainer.steps).toBe(0);
});

test("a delayed softmax has the loss of its logits, and one that cannot be cut off is refused", async () => {
  const engine = await testEngine();
  const lossOf = async (network) => {
    using evaluator = new Evaluator(engine, network);
    return await evaluator.loss({ sequences: 1, input: Float32Array.of(1, 2, 3, 4), target: Int32Array.of(1) });
  };
  const softmax = layer("last", "type=SoftmaxComponent dim=2", "output.affine");
  expect(await lossOf(ending("Offset(last, 1)", softmax))).toBe(await lossOf(ending("Offset(output.affine, 1)")));
  await expect(lossOf(ending("Sum(last, Offset(last, 1))", softmax))).rejects.toThrow("is made from a softmax");
});
