// One step of plain SGD for a classifier of 28×28 images: 3×3 convolutions, each with ReLU and 2×2 max pooling, and then
// dense layers. Weights are given in PyTorch's layouts. Each step starts from the weights that the last one left.

import { conv2d, crossEntropy, linear, maxPool2d } from "stridewise/nn";
import { Optimizer } from "stridewise/train";
import { randomIntegers, randomTensor } from "../harness/inputs.js";

const RATE = 0.01;
const CLASSES = 10;

/** `shapes` are those of the weights: four lengths for a convolution, and two for a dense layer. */
export function randomClassifier(batch, shapes) {
  const layers = shapes.map((shape, i) => {
    const limit = Math.sqrt(3 / shape.slice(1).reduce((a, b) => a * b));
    return [randomTensor(shape, 2 * i + 3, limit), randomTensor([shape[0]], 2 * i + 4, limit)];
  });
  const labels = randomIntegers(batch, CLASSES, 2);
  const oneHot = new Float32Array(batch * CLASSES).map((_, i) => labels[Math.floor(i / CLASSES)] === i % CLASSES);
  return {
    layers,
    labels,
    images: randomTensor([batch, 1, 28, 28], 1),
    oneHot: { shape: [batch, CLASSES], data: oneHot },
  };
}

/** `step` gives the loss. Those of later steps depend on the gradients, so three are compared. */
function contestant(name, step, dispose) {
  return { name, run: step, read: async (first) => [first, await step(), await step()], dispose };
}

export function ourStep(engine, { layers, images, labels }) {
  const parameters = layers.map((layer) => layer.map((values) => engine.tensor(values)));
  const batch = [engine.tensor(images), engine.tensor(labels)];
  const optimizer = new Optimizer(engine, parameters, { kind: "sgd", learningRate: RATE });
  const lossAndGradient = engine.valueAndGrad((weights, input, target) => {
    const logits = weights.reduce((x, [weight, bias], i) => {
      if (weight.rank === 4) return maxPool2d(conv2d(x, weight, { bias, padding: 1 }).relu(), 2);
      const y = linear(x.reshape([labels.length, -1]), weight, { bias });
      return i < layers.length - 1 ? y.relu() : y;
    }, input);
    return crossEntropy(logits, target);
  });
  const step = engine.compile((input, target) => {
    const { value, grad } = lossAndGradient(parameters, input, target);
    optimizer.step(grad);
    return value;
  });
  return contestant("stridewise", () => engine.scope(() => step(...batch).item()));
}

/**
 * Its wasm backend has no gradient for a convolution's weights, and transposed products are slow. So the gradients are
 * written out with its fast ops, on the layouts that it prefers.
 */
export async function tensorflowStep({ layers, images, oneHot }) {
  await (await import("./tensorflow.js")).tensorflow();
  const tf = await import("@tensorflow/tfjs-core");
  const tensor = ({ shape, data }) => tf.tensor(data, shape);
  const [batch] = images.shape;
  const channels = layers.findLast(([{ shape }]) => shape.length === 4)?.[0].shape[0] ?? 1;
  const firstDense = layers.findIndex(([{ shape }]) => shape.length === 2);
  const laidOut = (weight, i) => {
    if (i < firstDense) return tf.transpose(weight, [2, 3, 1, 0]);
    const [outputs] = weight.shape;
    return tf.reshape(tf.transpose(tf.reshape(weight, [outputs, i === firstDense ? channels : 1, -1])), [-1, outputs]);
  };
  let weights = tf.tidy(() => layers.map(([weight, bias], i) => [laidOut(tensor(weight), i), tensor(bias)]));
  const [input, target] = [tf.tensor(images.data, [batch, 28, 28, 1]), tensor(oneHot)];
  const doubled = (x) => tf.image.resizeNearestNeighbor(x, [2 * x.shape[1], 2 * x.shape[2]]);

  const descend = () => {
    let x = input;
    const seen = weights.map(([w, bias], i) => {
      const before = x;
      const activation = i < layers.length - 1 ? "relu" : "linear";
      const y =
        i < firstDense
          ? tf.fused.conv2d({ x, filter: w, bias, strides: 1, pad: "same", activation })
          : tf.fused.matMul({ a: tf.reshape(x, [batch, -1]), b: w, bias, activation });
      x = i < firstDense ? tf.maxPool(y, 2, 2, "valid") : y;
      return [before, y, x];
    });
    const probabilities = tf.softmax(x);
    const loss = tf.neg(tf.mean(tf.log(tf.sum(tf.mul(probabilities, target), 1))));
    // The rate goes in here, so that each update is one subtraction.
    let g = tf.mul(tf.sub(probabilities, target), RATE / batch);
    const updated = [];
    for (let i = layers.length - 1; i >= 0; i--) {
      const [[w, bias], [before, y, after]] = [weights[i], seen[i]];
      if (i < layers.length - 1) g = tf.mul(tf.reshape(g, after.shape), tf.step(after));
      const biasChange = tf.sum(tf.reshape(g, [-1, bias.size]), 0);
      let change;
      if (i < firstDense) {
        g = tf.mul(doubled(g), tf.cast(tf.equal(y, doubled(after)), "float32"));
        const sums = tf.conv2d(tf.transpose(before, [3, 1, 2, 0]), tf.transpose(g, [1, 2, 0, 3]), 1, 1);
        change = tf.transpose(sums, [1, 2, 0, 3]);
        if (i > 0) g = tf.conv2d(g, tf.transpose(tf.reverse(w, [0, 1]), [0, 1, 3, 2]), 1, "same");
      } else {
        change = tf.matMul(tf.transpose(tf.reshape(before, [batch, -1])), g);
        if (i > 0) g = tf.matMul(g, tf.transpose(w));
      }
      updated[i] = [tf.sub(w, change), tf.sub(bias, biasChange)];
    }
    return [updated, loss.dataSync()[0]];
  };
  const step = () => {
    const [updated, loss] = tf.tidy(descend);
    tf.dispose(weights);
    weights = updated;
    return loss;
  };
  return contestant("TensorFlow.js", step, () => tf.dispose([weights, input, target]));
}

/** As its users write it, with its own gradients and optimiser. On wasm that works only without convolutions. */
export async function tensorflowOwnStep({ layers, images, oneHot }) {
  await (await import("./tensorflow.js")).tensorflow();
  const tf = await import("@tensorflow/tfjs-core");
  const tensor = ({ shape, data }) => tf.tensor(data, shape);
  // Importing this registers the gradients.
  await import("@tensorflow/tfjs-layers");
  const weights = tf.tidy(() => layers.map((layer) => layer.map((it) => tf.variable(tf.transpose(tensor(it))))));
  const [input, target] = [tf.tensor(images.data, [images.shape[0], 28 * 28]), tensor(oneHot)];
  const optimizer = tf.train.sgd(RATE);
  const dense = (a, [b, bias], i) =>
    tf.fused.matMul({ a, b, bias, activation: i < layers.length - 1 ? "relu" : "linear" });
  const loss = () => tf.losses.softmaxCrossEntropy(target, weights.reduce(dense, input));
  const step = () => tf.tidy(() => optimizer.minimize(loss, true, weights.flat()).dataSync()[0]);
  return contestant("TensorFlow.js, own gradients", step, () => tf.dispose([weights, input, target]));
}

/** The whole step is under `jit`. A call consumes its arguments unless they are passed by `ref`. */
export async function jaxStep({ layers, images, oneHot }) {
  await (await import("./jax.js")).jax();
  const { jit, lax, nn, numpy: np, tree, valueAndGrad } = await import("@jax-js/jax");
  const array = ({ shape, data }) => np.array(data, { shape, device: "wasm" });
  let weights = layers.map((layer) => layer.map(array));
  const [input, target] = [images, oneHot].map(array);
  const [batch] = images.shape;
  const lossOf = (parameters, first, wanted) => {
    const logits = parameters.reduce((x, [w, bias], i) => {
      if (w.ndim === 4) {
        const y = nn.relu(lax.conv(x, w, [1, 1], "SAME").add(bias.reshape([-1, 1, 1])));
        return lax.reduceWindow(y, np.max, [2, 2], [2, 2]);
      }
      const y = np.matmul(x.reshape([batch, -1]), w.transpose()).add(bias);
      return i < layers.length - 1 ? nn.relu(y) : y;
    }, first);
    return nn
      .logSoftmax(logits)
      .mul(wanted)
      .sum()
      .mul(-1 / batch);
  };
  const descend = jit((parameters, x, y) => {
    const [loss, gradients] = valueAndGrad(lossOf)(tree.ref(parameters), x, y);
    return [tree.map((w, g) => w.sub(g.mul(RATE)), parameters, gradients), loss];
  });
  const step = async () => {
    const [updated, loss] = descend(weights, input.ref, target.ref);
    weights = updated;
    for (const weight of weights.flat()) await weight.blockUntilReady();
    return (await loss.data())[0];
  };
  return contestant("jax-js", step, () => [descend.dispose(), tree.dispose([weights, input, target])]);
}
