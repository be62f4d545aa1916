import type { View } from "../../../ops/view.js";
import type { Component } from "../../components/core/component.js";
import { batchNorm } from "../../components/normalize.js";
import type { Memory } from "../../runtime/machine/memory.js";
import type { Weights } from "../../runtime/machine/weights.js";

/** The least weight of a batch in the running statistics, which therefore follow about the last fifty batches. */
const MIN_SHARE = 0.02;

/** A batch-norm component in training, which normalises by each batch and keeps averages for test mode. */
export interface TrackedBatchNorm {
  readonly component: Component;
  /** What its forward pass changes. */
  readonly statistics: readonly View[];
  /** The ordinary component, with the statistics at the time of the call. */
  read(): Promise<Component>;
}

/** Undefined for a component of any other type. */
export function trackBatchNorm(memory: Memory, weights: Weights, plain: Component): TrackedBatchNorm | undefined {
  const values = batchNorm.valuesOf(plain);
  if (!values) return undefined;
  const [count, mean, variance] = [Float32Array.of(values.count), values.statsMean, values.statsVar].map((source) =>
    weights.learn(source),
  );
  const component: Component = {
    ...plain,
    forward(context) {
      const { ops, mode, input } = context;
      const memo = plain.forward({ ...context, mode: { ...mode, batchNorm: "train" } });
      if (!memo) return undefined;
      const rows = (input.shape[0] * values.dim) / values.blockDim;
      const share = ops.map("div", ops.scratch([1]), rows, ops.map("add", count, count, rows));
      ops.map("max", share, share, MIN_SHARE);
      for (const [average, latest] of [
        [mean, memo.mean],
        [variance, memo.variance],
      ]) {
        ops.map("mulAdd", average, ops.map("sub", ops.scratch(average.shape), latest, average), share, average);
      }
      return memo;
    },
    backward: (context) => plain.backward({ ...context, mode: { ...context.mode, batchNorm: "train" } }),
  };
  return {
    component,
    statistics: [count, mean, variance],
    async read() {
      const reads = [count, mean, variance].map((view) => memory.read(view) as Promise<Float32Array>);
      const [total, statsMean, statsVar] = await Promise.all(reads);
      return batchNorm.create(plain.name, { ...values, count: total[0], statsMean, statsVar });
    },
  };
}
