import { onTestFinished } from "vitest";
import { Random } from "../../src/base/random.js";
import { createEngine } from "../../src/entries/index-node.js";
import { NetworkBuilder } from "../../src/entries/train.js";
import { parametersOf } from "../../src/nnet/components/component.js";

/** An engine that lasts as long as the running test. */
export async function testEngine(options = {}) {
  const engine = await createEngine(options);
  onTestFinished(() => engine.dispose());
  return engine;
}

export function normals(length, seed) {
  const random = new Random(seed);
  return Float32Array.from({ length }, () => random.normal());
}

export function integers(length, bound, seed) {
  const random = new Random(seed);
  return Int32Array.from({ length }, () => random.integer(bound));
}

/** The network's own arrays, by names such as "affine1.bias". */
export function parameters(network) {
  return new Map(
    [...network.components.values()].flatMap((component) =>
      parametersOf(component).map(([key, values]) => [`${component.name}.${key}`, values]),
    ),
  );
}

/** `layers` gets the builder and the input, and gives the output. */
export function networkOf(inputDim, layers, output = {}) {
  const net = new NetworkBuilder();
  net.output(layers(net, net.input(inputDim)), output);
  return net.build({ seed: 1 });
}

/** Has every kind of state that a checkpoint must hold, if it is trained with `tokens` and `carryState`. */
export function statefulNetwork() {
  return networkOf(7, (net, input) => {
    const dropped = net.dropout(net.embedding(input, { dim: 4 }), { proportion: 0.25 });
    return net.logSoftmax(net.affine(net.batchNorm(net.lstm(dropped, { dim: 5 })), { dim: 7 }));
  });
}

/** Four frames of three sequences, for `statefulNetwork`. */
export function tokenBatch(seed) {
  return { sequences: 3, input: integers(12, 7, seed), target: integers(12, 7, seed + 1000) };
}

export const VERSE = "the cat sat on the mat\nthe dog lay by the door\n";
