/** Components that multiply each row by one matrix, and mostly add a bias. */

import type { HostMatrix } from "../../base/host-matrix.js";
import { transpose } from "../../base/layout.js";
import { addBiasGradient } from "./core/blocks.js";
import type { Behaviour } from "./core/component.js";
import type { ComponentConfig } from "./core/component-config.js";
import { configureRanks, UPDATABLE } from "./core/field-groups.js";
import { boolean, double, float, integer, matrix, pair, vector } from "./core/fields.js";
import { check, defineComponent } from "./core/schema.js";

/** The weights, with a row for each output, and the bias. */
export const AFFINE = { linearParams: matrix, biasParams: vector };

export function checkBias(weights: HostMatrix, bias: Float32Array): void {
  check(bias.length === weights.rows, `It has ${weights.rows} rows of weights, but ${bias.length} biases`);
}

/** Weights that by default, or if `param-stddev` is negative, keep the variance of their input. */
function randomWeights(config: ComponentConfig, rows: number, cols: number): HostMatrix {
  const given = config.float("param-stddev", -1);
  return config.randomMatrix(rows, cols, { stddev: given < 0 ? 1 / Math.sqrt(cols) : given });
}

export function affineBehaviour(weights: HostMatrix, bias?: Float32Array): Behaviour {
  if (bias) checkBias(weights, bias);
  return {
    inputDim: weights.cols,
    outputDim: weights.rows,
    parameters: { weights, ...(bias && { bias }) },
    forward({ ops, input, output }) {
      ops.gemm(output, [input], [transpose(ops.parameter(weights))], bias && { bias: ops.parameter(bias) });
    },
    backward({ ops, input, outputDeriv, inputDeriv, update }) {
      if (inputDeriv) ops.gemm(inputDeriv, [outputDeriv], [ops.parameter(weights)]);
      if (!update) return;
      ops.gemm(ops.gradient(weights), [transpose(outputDeriv)], [input], { beta: 1 });
      if (bias) addBiasGradient(ops, bias, outputDeriv);
    },
  };
}

/** The same behaviour with parameters that training leaves alone. */
export function fixed({ parameters: _, ...behaviour }: Behaviour): Behaviour {
  return { ...behaviour, backward: (context) => behaviour.backward({ ...context, update: false }) };
}

function confirmShape(config: ComponentConfig, weights: HostMatrix): HostMatrix {
  config.confirm("input-dim", weights.cols);
  config.confirm("output-dim", weights.rows);
  return weights;
}

/** From the file `matrix=`, whose last column is the bias. */
export function readAffine(config: ComponentConfig) {
  const { rows, cols: width, data } = config.matrixFile("matrix");
  check(width > 1, `The matrix needs columns of weights and one of biases, but has ${width}`);
  const cols = width - 1;
  const weights = new Float32Array(rows * cols);
  for (let row = 0; row < rows; row++) weights.set(data.subarray(row * width, row * width + cols), row * cols);
  return {
    linearParams: confirmShape(config, { rows, cols, data: weights }),
    biasParams: Float32Array.from({ length: rows }, (_, row) => data[row * width + cols]),
  };
}

/** Weights and biases drawn as the settings `param-stddev`, `bias-mean` and `bias-stddev` say. */
export function randomAffine(config: ComponentConfig, rows: number, cols: number, biasStddev = 1) {
  return {
    linearParams: randomWeights(config, rows, cols),
    biasParams: config.randomVector(rows, config.distribution("bias", { stddev: biasStddev })),
  };
}

function initAffine(config: ComponentConfig) {
  if (config.has("matrix")) return readAffine(config);
  return randomAffine(config, config.dimension("output-dim"), config.dimension("input-dim"));
}

const orthonormalConstraint = float.sparse(0).setting();
const updatePeriod = integer.default(4).setting();
const numSamplesHistory = float.default(2000).setting();
const alpha = float.default(4).setting();

export const affine = defineComponent({
  type: "AffineComponent",
  fields: { ...UPDATABLE, ...AFFINE, orthonormalConstraint },
  init: initAffine,
  behaviour: ({ linearParams, biasParams }) => affineBehaviour(linearParams, biasParams),
});

export const naturalGradientAffine = defineComponent({
  type: "NaturalGradientAffineComponent",
  fields: {
    ...UPDATABLE,
    ...AFFINE,
    rankIn: integer,
    rankOut: integer,
    orthonormalConstraint,
    updatePeriod,
    numSamplesHistory,
    alpha,
    maxChangePerSample: float.obsolete(),
    updateCount: double.obsolete(),
    activeScalingCount: double.obsolete(),
    maxChangeScaleStats: double.obsolete(),
  },
  init(config) {
    const parameters = initAffine(config);
    const [rankIn, rankOut] = configureRanks(config, parameters.linearParams.cols, parameters.linearParams.rows);
    return { ...parameters, rankIn, rankOut };
  },
  behaviour: ({ linearParams, biasParams }) => affineBehaviour(linearParams, biasParams),
});

export const linear = defineComponent({
  type: "LinearComponent",
  fields: {
    ...UPDATABLE,
    params: matrix,
    orthonormalConstraint,
    useNaturalGradient: boolean.default(true).setting(),
    rankInOut: pair(integer),
    alpha,
    numSamplesHistory,
    updatePeriod,
  },
  init(config) {
    const params = config.has("matrix")
      ? confirmShape(config, config.matrixFile("matrix"))
      : randomWeights(config, config.dimension("output-dim"), config.dimension("input-dim"));
    return { params, rankInOut: configureRanks(config, params.cols, params.rows) };
  },
  behaviour: ({ params }) => affineBehaviour(params),
});

export const fixedAffine = defineComponent({
  type: "FixedAffineComponent",
  fields: AFFINE,
  init(config) {
    if (config.has("matrix")) return readAffine(config);
    const linearParams = config.randomMatrix(config.dimension("output-dim"), config.dimension("input-dim"), {
      stddev: 1,
    });
    return { linearParams, biasParams: config.randomVector(linearParams.rows, { stddev: 1 }) };
  },
  behaviour: ({ linearParams, biasParams }) => fixed(affineBehaviour(linearParams, biasParams)),
});
