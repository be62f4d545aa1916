// A Llama decoder of the smallest TinyStories model's shape, with random weights. It is given a text a token at a time,
// and its output is the logits after the last. decoder-loops.js is the same in plain loops.

import { attention, embedding, rmsNorm, silu } from "stridewise/nn";
import { randomIntegers, randomTensor } from "../harness/inputs.js";

const SIZES = { width: 64, heads: 8, hidden: 172, vocabulary: 512, context: 256 };
const LAYERS = 5;

/** A program attends to a fixed number of keys, so there is one for each multiple of this. */
const BUCKET = 32;

/** Matrices are [outputs, inputs]. */
export function randomDecoder() {
  const { width, heads, hidden, vocabulary, context } = SIZES;
  let seed = 0;
  const matrix = (outputs, inputs) => randomTensor([outputs, inputs], ++seed, Math.sqrt(3 / inputs));
  const gain = () => randomTensor([width], ++seed);
  const half = width / heads / 2;
  const table = (fn) => ({
    shape: [context, half],
    data: new Float32Array(context * half).map((_, i) => fn(Math.floor(i / half) / 10_000 ** ((i % half) / half))),
  });
  return {
    ...SIZES,
    tokens: randomIntegers(context, vocabulary, 1),
    words: matrix(vocabulary, width),
    cos: table(Math.cos),
    sin: table(Math.sin),
    layers: Array.from({ length: LAYERS }, () => ({
      attentionGain: gain(),
      qkv: matrix(3 * width, width),
      mix: matrix(width, width),
      hiddenGain: gain(),
      gateAndUp: matrix(2 * hidden, width),
      down: matrix(width, hidden),
    })),
    lastGain: gain(),
  };
}

export function compiledDecoder(engine, model) {
  const { width, heads, context, tokens } = model;
  const size = width / heads;
  const load = (data) => (data.shape.length === 1 ? engine.tensor(data) : engine.tensor(data).t().pack());
  const [words, classifier, lastGain] = [engine.tensor(model.words), load(model.words), load(model.lastGain)];
  const [cos, sin] = [engine.tensor(model.cos), engine.tensor(model.sin)];
  const turns = engine.stack([engine.stack([cos, cos], { axis: 1 }), engine.stack([sin.neg(), sin], { axis: 1 })], {
    axis: 1,
  });
  const masks = engine.where(engine.ones([context, context]).tril(), 0, -Infinity);
  const layers = model.layers.map((layer) =>
    Object.fromEntries(Object.entries(layer).map(([name, data]) => [name, load(data)])),
  );
  // Positions lie along the rows of the keys, and down the columns of the values, as the products read them fastest.
  const keys = engine.zeros([LAYERS, heads, size, context]).transpose(2, 3);
  const values = engine.zeros([LAYERS, heads, context, size]);
  const norm = (x, weight) => rmsNorm(x, { weight, eps: 1e-5 });

  const step = engine.compile((token, turn, bias, newKeys, newValues) => {
    const rotate = (x) => x.mul(turn.select(0, 0)).add(x.slice(1, undefined, undefined, -1).mul(turn.select(0, 1)));
    const seen = (cache, i) => cache.select(0, i).narrow(1, 0, bias.size);
    let x = embedding(token, words);
    for (const [i, { attentionGain, qkv, mix, hiddenGain, gateAndUp, down }] of layers.entries()) {
      const [q, k, v] = norm(x, attentionGain)
        .matmul(qkv)
        .reshape([3 * heads, 2, -1])
        .split(3);
      newKeys.select(0, i).copyFrom(rotate(k).reshape([heads, size]));
      newValues.select(0, i).copyFrom(v.reshape([heads, size]));
      const attended = attention(rotate(q).reshape([heads, 1, size]), seen(keys, i), seen(values, i), { bias });
      x = attended.reshape([1, width]).matmul(mix).add(x);
      const [gate, up] = norm(x, hiddenGain).matmul(gateAndUp).split(2, { axis: 1 });
      x = silu(gate).mul(up).matmul(down).add(x);
    }
    return norm(x, lastGain).matmul(classifier);
  });

  const token = engine.zeros([1], { dtype: "int32" });
  return () => {
    let logits;
    for (let at = 0; at < context; at++) {
      logits = engine.scope(() => {
        const bias = masks.select(0, at).narrow(0, 0, BUCKET * Math.ceil((at + 1) / BUCKET));
        return step(
          token.fill(tokens[at]),
          turns.select(0, at),
          bias,
          keys.select(2, at),
          values.select(2, at),
        ).toTypedArray();
      });
    }
    return logits;
  };
}
