// Trains a small transformer to predict the next character of a text, saves it as safetensors, and samples from it.
//
//   node examples/char-transformer.mjs [--steps=1500] [--width=64] [--layers=2] [--context=32] [--out=FILE] [TEXT-FILE]

import { readFileSync, writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { createEngine } from "stridewise";
import { writeSafetensors } from "stridewise/io";
import { attention, crossEntropy, embedding, gelu, linear, rmsNorm } from "stridewise/nn";
import { cosineDecay, Optimizer } from "stridewise/train";

const DEFAULTS = { steps: "1500", width: "64", layers: "2", context: "32", out: "char-transformer.safetensors" };
const options = Object.fromEntries(
  Object.entries(DEFAULTS).map(([name, it]) => [name, { type: "string", default: it }]),
);
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const [BATCH, HEADS] = [16, 4];
const [steps, width, layers, context] = ["steps", "width", "layers", "context"].map((name) => {
  if (/^[1-9]\d*$/.test(values[name])) return Number(values[name]);
  throw new Error(`--${name} must be a whole number above 0`);
});
if (width % HEADS !== 0) throw new Error(`--width must be a multiple of ${HEADS}`);

const file = positionals[0] ?? new URL("../docs/tensors.md", import.meta.url);
const text = [...new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file))];
if (text.length <= context) throw new Error(`The text needs more than ${context} characters`);
const alphabet = [...new Set(text)].sort();
const codes = new Map(alphabet.map((character, code) => [character, code]));

const engine = await createEngine();
const corpus = engine.tensor(Int32Array.from(text, (character) => codes.get(character)));

let seed = 0;
const random = (rows, columns) => engine.normal([rows, columns], { std: 0.5 / Math.sqrt(columns), seed: seed++ });
const weights = {
  tokens: random(alphabet.length, width),
  positions: random(context, width),
  head: random(alphabet.length, width),
};
for (let i = 0; i < layers; i++) {
  weights[`${i}.qkv`] = random(3 * width, width);
  weights[`${i}.mix`] = random(width, width);
  weights[`${i}.up`] = random(4 * width, width);
  weights[`${i}.down`] = random(width, 4 * width);
}

/** From [batch, context] characters to the logits of the one after each. */
function predict(w, input) {
  const [batch] = input.shape;
  let x = embedding(input, w.tokens).add(w.positions);
  for (let i = 0; i < layers; i++) {
    const qkv = linear(rmsNorm(x), w[`${i}.qkv`]).reshape([batch, context, 3, HEADS, -1]);
    const seen = attention(...qkv.permute([2, 0, 3, 1, 4]).unstack(), { causal: true });
    x = x.add(linear(seen.transpose(1, 2).contiguous().reshape(x.shape), w[`${i}.mix`]));
    x = x.add(linear(gelu(linear(rmsNorm(x), w[`${i}.up`])), w[`${i}.down`]));
  }
  return linear(rmsNorm(x), w.head);
}

const lossAndGradient = engine.valueAndGrad((w, windows) => {
  const logits = predict(w, windows.narrow(1, 0, context));
  return crossEntropy(logits.transpose(1, 2), windows.narrow(1, 1, context));
});
const learningRate = cosineDecay({ rate: 0.01, steps, warmupSteps: Math.floor(steps / 20) });
const optimizer = new Optimizer(engine, weights, { kind: "adam", learningRate, maxGradientNorm: 1 });

// One program draws a batch, finds the gradient and updates the weights.
const train = engine.compile(() => {
  const starts = engine.integers([BATCH, 1], { high: text.length - context });
  const windows = corpus.take(starts.add(engine.arange(context + 1, { dtype: "int32" })));
  const { value, grad } = lossAndGradient(weights, windows);
  optimizer.step(grad);
  return value;
});
for (let step = 1; step <= steps; step++) {
  const loss = engine.scope(() => train().item());
  if (step === 1 || step % 100 === 0 || step === steps) console.log(`Step ${step}: loss ${loss.toFixed(3)}`);
}

const arrays = Object.entries(weights).map(async ([name, tensor]) => [name, await tensor.toHostArray()]);
const metadata = { alphabet: alphabet.join(""), heads: String(HEADS) };
writeFileSync(values.out, writeSafetensors(await Promise.all(arrays), { metadata }));
console.log(`Saved ${values.out}\n`);

// Each call draws a character at a temperature of 0.5, and moves the window on by one.
const recent = corpus.narrow(0, 0, context).clone();
const draw = engine.compile(() => {
  const next = engine.categorical(predict(weights, recent.unsqueeze(0)).select(1, -1).div(0.5));
  engine.concat([recent.slice(0, 1), next], { out: recent });
  return next;
});
console.log(Array.from({ length: 300 }, () => alphabet[engine.scope(() => draw().item())]).join(""));
