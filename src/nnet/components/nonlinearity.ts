/** Components without parameters that act on each element, or on each row or group of columns. */

import { unsqueeze } from "../../base/layout.js";
import type { View } from "../../ops/view.js";
import { inBlocks, scaleInto } from "./core/blocks.js";
import type { Emitter } from "./core/component.js";
import { FORMER_NONLINEARITY, NONLINEARITY } from "./core/field-groups.js";
import { dimension, float } from "./core/fields.js";
import { countBlocks, defineComponent } from "./core/schema.js";

/** Keeps the logarithm of a posterior finite. */
const SOFTMAX_FLOOR = 1e-20;

/** The derivative of each of these follows from its output, so the input need not be kept. */
function defineNonlinearity(
  type: string,
  forward: (ops: Emitter, output: View, input: View) => void,
  backward: (ops: Emitter, inputDeriv: View, output: View, outputDeriv: View) => void,
) {
  return defineComponent({
    type,
    fields: NONLINEARITY,
    behaviour({ dim, blockDim = dim }) {
      countBlocks(dim, blockDim);
      return {
        inputDim: dim,
        outputDim: dim,
        forward({ ops, input, output }) {
          forward(ops, output, input);
        },
        backward({ ops, output, outputDeriv, inputDeriv }) {
          if (inputDeriv) backward(ops, inputDeriv, output, outputDeriv);
        },
      };
    },
  });
}

/** Minus the sum of each row of one matrix, or of the product of two, as a column. */
function negatedRowSums(ops: Emitter, ...factors: View[]): View {
  const sums = ops.scratch([factors[0].shape[0]]);
  return unsqueeze(ops.reduce(factors.length === 1 ? "sum" : "dot", sums, factors, { alpha: -1 }), 1);
}

export const rectifiedLinear = defineNonlinearity(
  "RectifiedLinearComponent",
  (ops, output, input) => ops.map("relu", output, input),
  (ops, inputDeriv, output, outputDeriv) => ops.map("where", inputDeriv, output, outputDeriv, 0),
);

export const sigmoid = defineNonlinearity(
  "SigmoidComponent",
  (ops, output, input) => ops.map("sigmoid", output, input),
  (ops, inputDeriv, output, outputDeriv) => ops.map("sigmoidGradient", inputDeriv, output, outputDeriv),
);

export const tanh = defineNonlinearity(
  "TanhComponent",
  (ops, output, input) => ops.map("tanh", output, input),
  (ops, inputDeriv, output, outputDeriv) => ops.map("tanhGradient", inputDeriv, output, outputDeriv),
);

export const softmax = defineNonlinearity(
  "SoftmaxComponent",
  (ops, output, input) => {
    ops.emit({ kind: "softmax", out: output, input, log: false });
    ops.map("max", output, output, SOFTMAX_FLOOR);
  },
  (ops, inputDeriv, output, outputDeriv) => {
    ops.map("add", inputDeriv, outputDeriv, negatedRowSums(ops, output, outputDeriv));
    ops.map("mul", inputDeriv, inputDeriv, output);
  },
);

export const logSoftmax = defineNonlinearity(
  "LogSoftmaxComponent",
  (ops, output, input) => ops.emit({ kind: "softmax", out: output, input, log: true }),
  (ops, inputDeriv, output, outputDeriv) => {
    const sums = negatedRowSums(ops, outputDeriv);
    ops.map("mulAdd", inputDeriv, ops.map("exp", inputDeriv, output), sums, outputDeriv);
  },
);

/** The Euclidean norm of each group of adjacent columns. */
export const pnorm = defineComponent({
  type: "PnormComponent",
  fields: { inputDim: dimension.setting(), outputDim: dimension.setting() },
  behaviour({ inputDim, outputDim }) {
    const groupDim = countBlocks(inputDim, outputDim);
    return {
      inputDim,
      outputDim,
      forward({ ops, input, output }) {
        const groups = inBlocks(input, groupDim);
        ops.map("sqrt", output, ops.reduce("dot", output, [groups, groups]));
      },
      backward({ ops, input, output, outputDeriv, inputDeriv }) {
        if (!inputDeriv) return;
        const ratio = ops.map("div", ops.scratch(output.shape), outputDeriv, output);
        ops.map("where", ratio, output, ratio, 0);
        ops.map("mul", inBlocks(inputDeriv, groupDim), inBlocks(input, groupDim), unsqueeze(ratio, 2));
      },
    };
  },
});

export const noOp = defineComponent({
  type: "NoOpComponent",
  fields: { dim: dimension.setting(), backpropScale: float.default(1).setting(), ...FORMER_NONLINEARITY },
  behaviour: ({ dim, backpropScale }) => ({
    inputDim: dim,
    outputDim: dim,
    forward({ ops, input, output }) {
      ops.map("copy", output, input);
    },
    backward({ ops, outputDeriv, inputDeriv }) {
      if (inputDeriv) scaleInto(ops, inputDeriv, outputDeriv, backpropScale);
    },
  }),
});
