/** Components whose output is one trainable row, whatever the input. */

import { addBiasGradient } from "./core/blocks.js";
import type { Behaviour } from "./core/component.js";
import type { ComponentConfig } from "./core/component-config.js";
import { UPDATABLE } from "./core/field-groups.js";
import { boolean, dimension, float, vector } from "./core/fields.js";
import { defineComponent } from "./core/schema.js";

const CONSTANT = {
  output: vector,
  isUpdatable: boolean.default(true).setting(),
  useNaturalGradient: boolean.default(true).setting(),
};

/** A setting that Kaldi writes for these types but cannot read back, so we leave it out of files. */
const unreadable = float.obsolete().setting();

function init(config: ComponentConfig) {
  return { output: config.randomVector(config.dimension("output-dim"), config.distribution("output", { stddev: 0 })) };
}

function constantBehaviour(inputDim: number, value: Float32Array, isUpdatable: boolean): Behaviour {
  return {
    inputDim,
    outputDim: value.length,
    parameters: isUpdatable ? { value } : {},
    forward({ ops, output }) {
      ops.map("copy", output, ops.parameter(value));
    },
    backward({ ops, outputDeriv, inputDeriv, update }) {
      if (update && isUpdatable) addBiasGradient(ops, value, outputDeriv);
      if (inputDeriv) ops.map("copy", inputDeriv, 0);
    },
  };
}

/** Needs no input, so it can be computed at any index. */
export const constant = defineComponent({
  type: "ConstantComponent",
  fields: { ...UPDATABLE, l2Regularize: unreadable, ...CONSTANT },
  init,
  behaviour: ({ output, isUpdatable }) => ({
    ...constantBehaviour(output.length, output, isUpdatable),
    visitInputs() {},
  }),
});

/** Can be computed only where its input can. */
export const constantFunction = defineComponent({
  type: "ConstantFunctionComponent",
  fields: { ...UPDATABLE, maxChange: unreadable, l2Regularize: unreadable, inputDim: dimension.setting(), ...CONSTANT },
  init,
  behaviour: ({ inputDim, output, isUpdatable }) => constantBehaviour(inputDim, output, isUpdatable),
});
