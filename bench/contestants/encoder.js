// The layers of a BERT encoder of MiniLM-L6's shape, with random weights: compiled, and as an ONNX model.

import { attention, gelu, layerNorm } from "stridewise/nn";
import { randomTensor } from "../harness/inputs.js";
import { graphModel, MICROSOFT } from "./onnx-model.js";

const [LAYERS, TOKENS, WIDTH, HEADS, HIDDEN] = [6, 128, 384, 12, 1536];
const EPSILON = 1e-12;

export function randomEncoder() {
  let seed = 0;
  const dense = (inputs, outputs) => ({
    weight: randomTensor([inputs, outputs], ++seed, Math.sqrt(3 / inputs)),
    bias: randomTensor([outputs], ++seed, 0.1),
  });
  const norm = () => ({ weight: randomTensor([WIDTH], ++seed), bias: randomTensor([WIDTH], ++seed, 0.1) });
  const layers = Array.from({ length: LAYERS }, () => ({
    qkv: dense(WIDTH, 3 * WIDTH),
    mix: dense(WIDTH, WIDTH),
    mixNorm: norm(),
    up: dense(WIDTH, HIDDEN),
    down: dense(HIDDEN, WIDTH),
    downNorm: norm(),
  }));
  return { layers, input: randomTensor([1, TOKENS, WIDTH], ++seed) };
}

export function compiledEncoder(engine, layers) {
  const load = (part) => {
    const [weight, bias] = [engine.tensor(part.weight), engine.tensor(part.bias)];
    if (weight.rank === 1) return (x) => layerNorm(x, { weight, bias, eps: EPSILON });
    const packed = weight.pack();
    return (x) => x.matmul(packed).add(bias);
  };
  const loaded = layers.map((layer) =>
    Object.fromEntries(Object.entries(layer).map(([name, part]) => [name, load(part)])),
  );
  return engine.compile((input) =>
    loaded.reduce((x, { qkv, mix, mixNorm, up, down, downNorm }) => {
      const heads = qkv(x)
        .reshape([TOKENS, 3 * HEADS, -1])
        .transpose(0, 1)
        .split(3);
      const attended = attention(...heads)
        .transpose(0, 1)
        .contiguous()
        .reshape(x.shape);
      const mixed = mixNorm(mix(attended).add(x));
      return downNorm(down(gelu(up(mixed))).add(mixed));
    }, input),
  );
}

/** With the fused operators that onnxruntime's optimiser for transformers would choose. */
export function onnxEncoder(layers, shape) {
  const [nodes, constants] = [[], {}];
  const nameOf = (input) => {
    if (typeof input === "string") return input;
    const name = `constant${Object.keys(constants).length}`;
    constants[name] = input;
    return name;
  };
  const node = (operator, inputs, attributes) => {
    const [output, domain] = [`value${nodes.length}`, operator === "MatMul" ? "" : MICROSOFT];
    nodes.push({ operator, inputs: inputs.map(nameOf), output, attributes, domain });
    return output;
  };
  const residual = (x, skip, { weight, bias }, norm) =>
    node("SkipLayerNormalization", [node("MatMul", [x, weight]), skip, norm.weight, norm.bias, bias], {
      epsilon: EPSILON,
    });
  let x = "x";
  for (const { qkv, mix, mixNorm, up, down, downNorm } of layers) {
    x = residual(node("Attention", [x, qkv.weight, qkv.bias], { num_heads: HEADS }), x, mix, mixNorm);
    x = residual(node("BiasGelu", [node("MatMul", [x, up.weight]), up.bias]), x, down, downNorm);
  }
  nodes.at(-1).output = "y";
  return graphModel(nodes, constants, shape, shape);
}
