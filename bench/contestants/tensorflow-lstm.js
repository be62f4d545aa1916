// Trains an LSTM language model with TensorFlow.js, arranged to suit its wasm backend: the input half of each LSTM is one
// product for all frames, and the gradients that the backend lacks or computes slowly are written out.

import * as tf from "@tensorflow/tfjs-core";
// In Node, the core has no gradients until this package registers them.
import "@tensorflow/tfjs-layers";
import { tensorflow } from "./tensorflow.js";

/** x·weights + bias, for one step. The backend's fast product takes no transposed operand, so the gradient uses copies. */
function affine({ weights, bias }) {
  const transposed = tf.transpose(weights);
  const apply = tf.customGrad((a, b, offset, save) => {
    save([a]);
    return {
      value: tf.fused.matMul({ a, b, bias: offset }),
      gradFunc: (dy, [x]) => [
        tf.matMul(dy, transposed),
        tf.matMul(tf.transpose(x), dy),
        tf.reshape(tf.matMul(tf.ones([1, dy.shape[0]]), dy), [-1]),
      ],
    };
  });
  return (x) => apply(x, weights, bias);
}

/** The backend has no kernel for the gradient of a gather. */
const embed = (table, tokens) =>
  tf.customGrad((rows) => ({
    value: tf.gather(rows, tokens),
    gradFunc: (dy) => tf.scatterND(tf.expandDims(tokens, 1), dy, rows.shape),
  }))(table);

/** Summed over rows and multiplied by `scale`. It must be the last op, as its gradient takes that of its result to be 1. */
const crossEntropy = (scores, labels, scale) =>
  tf.customGrad((logits, save) => {
    const probabilities = tf.softmax(logits);
    const cells = tf.stack([tf.range(0, labels.size, 1, "int32"), labels], 1);
    save([probabilities, cells]);
    return {
      value: tf.mul(tf.sum(tf.log(tf.gatherND(probabilities, cells))), -scale),
      gradFunc: (_, [p, at]) => tf.mul(tf.sub(p, tf.scatterND(at, tf.ones([at.shape[0]]), p.shape)), scale),
    };
  })(scores);

/** Returns the output of all frames, and the state after them. */
function lstm(drive, recur, state, frames) {
  let { c, m } = state;
  const outputs = tf.split(drive, frames).map((frame) => {
    const [input, forget, candidate, output] = tf.split(tf.add(frame, recur(m)), 4, 1);
    c = tf.add(tf.mul(tf.sigmoid(forget), c), tf.mul(tf.sigmoid(input), tf.tanh(candidate)));
    m = tf.mul(tf.sigmoid(output), tf.tanh(c));
    return m;
  });
  return { output: tf.concat(outputs), state: { c: tf.keep(c), m: tf.keep(m) } };
}

/** Starts from the weights of a `languageModelNetwork`, and has the `step` and `dispose` of a `Trainer`. */
export async function tensorflowTrainer(network, { learningRate, maxGradientNorm }) {
  await tensorflow();
  const variables = [];
  const variable = (make) => {
    variables.push(tf.tidy(() => tf.variable(make())));
    return variables.at(-1);
  };
  const [embedding, ...hidden] = [...network.components.values()]
    .filter(({ type }) => type === "LinearComponent" || type === "AffineComponent")
    .map(({ parameters: { weights, bias } }) => ({
      weights: variable(() => tf.transpose(tf.tensor2d(weights.data, [weights.rows, weights.cols]))),
      bias: bias && variable(() => tf.tensor1d(bias)),
    }));
  let states = [];

  function gradients({ sequences, input, target }) {
    const maps = hidden.map(affine);
    const zeros = tf.zeros([sequences, embedding.weights.shape[1]]);
    const tokens = tf.tensor1d(input, "int32");
    const next = [];
    const { value, grads } = tf.variableGrads(() => {
      let top = embed(embedding.weights, tokens);
      for (let layer = 0; 2 * layer + 1 < maps.length; layer++) {
        const before = states[layer] ?? { c: zeros, m: zeros };
        const { output, state } = lstm(maps[2 * layer](top), maps[2 * layer + 1], before, input.length / sequences);
        next.push(state);
        top = output;
      }
      return crossEntropy(maps.at(-1)(top), tf.tensor1d(target, "int32"), 1 / sequences);
    }, variables);
    tf.dispose(states);
    states = next;
    return { grads, loss: (value.dataSync()[0] * sequences) / input.length };
  }

  return {
    step: async (batch) =>
      tf.tidy(() => {
        const { grads, loss } = gradients(batch);
        const gradientNorm = Math.hypot(...Object.values(grads).map(length));
        const rate = learningRate * Math.min(1, maxGradientNorm / gradientNorm);
        for (const held of variables) held.assign(tf.sub(held, tf.mul(grads[held.name], rate)));
        return { loss, gradientNorm };
      }),
    dispose: () => tf.dispose([variables, states]),
  };
}

/** Row by row, as one float32 sum of millions of squares would lose the small ones. */
const length = (tensor) => Math.sqrt(tf.sum(tf.sum(tf.square(tensor), -1)).dataSync()[0]);
