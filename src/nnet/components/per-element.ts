/** Components that scale or shift each column by its own number. */

import { narrow, splitAxis } from "../../base/layout.js";
import { fixed } from "./affine.js";
import { addBiasGradient, byColumn, repeated } from "./core/blocks.js";
import type { Behaviour, Emitter } from "./core/component.js";
import type { ComponentConfig } from "./core/component-config.js";
import { UPDATABLE } from "./core/field-groups.js";
import { boolean, dimension, float, integer, vector } from "./core/fields.js";
import { check, countBlocks, defineComponent } from "./core/schema.js";

/** ScaleAndOffset keeps its scales at least this far from zero, so that the input can be had back from the output. */
const LEAST_SCALE = 1e-4;

function scaling(scales: Float32Array): Behaviour {
  return {
    inputDim: scales.length,
    outputDim: scales.length,
    parameters: { scales },
    forward({ ops, input, output }) {
      ops.map("mul", output, input, ops.parameter(scales));
    },
    backward({ ops, input, outputDeriv, inputDeriv, update }) {
      if (update) ops.reduce("dot", ops.gradient(scales), [byColumn(outputDeriv), byColumn(input)], { beta: 1 });
      if (inputDeriv) ops.map("mul", inputDeriv, outputDeriv, ops.parameter(scales));
    },
  };
}

function shifting(offsets: Float32Array, dim = offsets.length): Behaviour {
  countBlocks(dim, offsets.length);
  return {
    inputDim: dim,
    outputDim: dim,
    parameters: { offsets },
    forward({ ops, input, output }) {
      ops.map("add", output, input, repeated(ops, offsets, dim));
    },
    backward({ ops, outputDeriv, inputDeriv, update }) {
      if (update) addBiasGradient(ops, offsets, outputDeriv);
      if (inputDeriv) ops.map("copy", inputDeriv, outputDeriv);
    },
  };
}

/** From the file that `fileKey` names, if it is given, and otherwise `dim` random values. */
function initVector(config: ComponentConfig, fileKey: string, draw: (dim: number) => Float32Array): Float32Array {
  if (!config.has(fileKey)) return draw(config.dimension("dim"));
  const values = config.vectorFile(fileKey);
  config.confirm("dim", values.length);
  return values;
}

function initScales(config: ComponentConfig, fileKey: string) {
  const draw = (dim: number) => config.randomVector(dim, config.distribution("param", { mean: 1, stddev: 0 }));
  return { params: initVector(config, fileKey, draw) };
}

export const perElementScale = defineComponent({
  type: "PerElementScaleComponent",
  fields: { ...UPDATABLE, params: vector },
  init: (config) => initScales(config, "vector"),
  behaviour: ({ params }) => scaling(params),
});

const { isGradient: _, ...headerWithoutIsGradient } = UPDATABLE;

export const naturalGradientPerElementScale = defineComponent({
  type: "NaturalGradientPerElementScaleComponent",
  fields: {
    ...headerWithoutIsGradient,
    params: vector,
    // Kaldi insists on finding it here.
    isGradient: boolean.default(false),
    rank: integer.default(8).setting(),
    updatePeriod: integer.default(10).setting(),
    numSamplesHistory: float.default(2000).setting(),
    alpha: float.default(4).setting(),
    maxChangePerMinibatch: float.obsolete(),
  },
  init: (config) => initScales(config, "scales"),
  behaviour: ({ params }) => scaling(params),
});

export const fixedScale = defineComponent({
  type: "FixedScaleComponent",
  fields: { scales: vector },
  init: (config) => ({
    scales: initVector(config, "scales", (dim) =>
      config.randomVector(dim, config.has("scale") ? { mean: config.float("scale"), stddev: 0 } : { stddev: 1 }),
    ),
  }),
  behaviour: ({ scales }) => fixed(scaling(scales)),
});

export const perElementOffset = defineComponent({
  type: "PerElementOffsetComponent",
  // Kaldi reads the last two together or not at all.
  fields: { ...UPDATABLE, offsets: vector, dim: dimension.optional(), useNaturalGradient: boolean.optional() },
  init(config) {
    const file = config.has("vector") ? config.vectorFile("vector") : undefined;
    const dim = config.dimension("dim", file?.length);
    const offsets =
      file ?? config.randomVector(config.dimension("block-dim", dim), config.distribution("param", { stddev: 0 }));
    return { offsets, dim, useNaturalGradient: config.boolean("use-natural-gradient", true) };
  },
  behaviour: ({ offsets, dim }) => shifting(offsets, dim),
});

export const fixedBias = defineComponent({
  type: "FixedBiasComponent",
  fields: { bias: vector },
  init: (config) => ({ bias: initVector(config, "bias", (dim) => config.randomVector(dim, { stddev: 1 })) }),
  behaviour: ({ bias }) => fixed(shifting(bias)),
});

export const scaleAndOffset = defineComponent({
  type: "ScaleAndOffsetComponent",
  fields: {
    ...UPDATABLE,
    dim: dimension.setting(),
    scales: vector,
    offsets: vector,
    useNaturalGradient: boolean.default(true).setting(),
    rank: integer.default(20).setting(),
  },
  init(config, { dim }) {
    const filled = (mean: number) => config.randomVector(config.dimension("block-dim", dim), { mean, stddev: 0 });
    return { scales: filled(1), offsets: filled(0) };
  },
  behaviour({ dim, scales, offsets }) {
    const blockDim = scales.length;
    const blocks = countBlocks(dim, blockDim);
    check(offsets.length === blockDim, `It has ${blockDim} scales, but ${offsets.length} offsets`);
    const nonzeroScales = (ops: Emitter) =>
      ops.derived(scales, "nonzero", [dim], (once, out) => {
        const raw = once.parameter(scales);
        const scratch = () => once.scratch([blockDim]);
        const below = once.map("min", scratch(), raw, -LEAST_SCALE);
        const above = once.map("max", scratch(), raw, LEAST_SCALE);
        once.map("where", splitAxis(out, 0, [blocks, blockDim]), once.map("less", scratch(), raw, 0), below, above);
      });
    return {
      inputDim: dim,
      outputDim: dim,
      parameters: { scales, offsets },
      forward({ ops, input, output }) {
        ops.map("mulAdd", output, input, nonzeroScales(ops), repeated(ops, offsets, dim));
      },
      backward({ ops, output, outputDeriv, inputDeriv, update }) {
        if (update) {
          // Σ deriv·input is (Σ deriv·output − offset·Σ deriv) / scale, which lets forward work in place.
          const derivs = byColumn(outputDeriv, blockDim);
          const negatedSums = ops.reduce("sum", ops.scratch([blockDim]), [derivs], { alpha: -1 });
          const products = ops.reduce("dot", ops.scratch([blockDim]), [derivs, byColumn(output, blockDim)]);
          ops.map("mulAdd", products, negatedSums, ops.parameter(offsets), products);
          ops.map("div", products, products, narrow(nonzeroScales(ops), 0, 0, blockDim));
          ops.accumulate(ops.gradient(scales), products);
          ops.accumulate(ops.gradient(offsets), negatedSums, -1);
        }
        if (inputDeriv) ops.map("mul", inputDeriv, outputDeriv, repeated(ops, scales, dim));
      },
    };
  },
});
