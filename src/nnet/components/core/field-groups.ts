/** Fields that many component types share. They concern training, and computing does not use them. */

import type { ComponentConfig } from "./component-config.js";
import { boolean, dimension, double, float, vector } from "./fields.js";

/** The header of a component with trainable parameters. */
export const UPDATABLE = {
  learningRateFactor: float.sparse(1).setting(),
  isGradient: boolean.sparse(false),
  maxChange: float.sparse(0).setting(),
  l2Regularize: float.sparse(0).setting(),
  learningRate: float.default(Math.fround(0.001)).setting(),
};

/** How Kaldi marks a self-repair threshold that was left to the component. */
const UNSET_THRESHOLD = -1000;

const statistic = vector.default(new Float32Array(0));

/** All that an element-wise nonlinearity holds: its size, what training saw of it, and its self-repair. */
export const NONLINEARITY = {
  dim: dimension.setting(),
  blockDim: dimension.optional().setting(),
  valueAvg: statistic,
  derivAvg: statistic,
  count: double.default(0),
  oderivRms: statistic,
  oderivCount: double.default(0),
  numDimsSelfRepaired: double.default(0),
  numDimsProcessed: double.default(0),
  selfRepairLowerThreshold: float.sparse(UNSET_THRESHOLD).setting(),
  selfRepairUpperThreshold: float.sparse(UNSET_THRESHOLD).setting(),
  selfRepairScale: float.sparse(0).setting(),
};

/** Left in older files by types that were once nonlinearities. */
export const FORMER_NONLINEARITY = {
  valueAvg: vector.obsolete(),
  derivAvg: vector.obsolete(),
  count: double.obsolete(),
  oderivRms: vector.obsolete(),
  oderivCount: double.obsolete(),
  numDimsSelfRepaired: double.obsolete(),
  numDimsProcessed: double.obsolete(),
};

/** The ranks of the natural-gradient estimates for a weight matrix. A negative setting asks for the default. */
export function configureRanks(
  config: ComponentConfig,
  inputDim: number,
  outputDim: number,
  mostIn = 20,
): [number, number] {
  const rank = (key: string, dim: number, most: number) => {
    const given = config.integer(key, -1);
    return given >= 0 ? given : Math.min(most, Math.ceil(dim / 2));
  };
  return [rank("rank-in", inputDim, mostIn), rank("rank-out", outputDim, 80)];
}
