/** The losses, as ops between the network's output and that output's derivative. */

import { describe } from "../../../base/describe.js";
import { ArgumentError } from "../../../base/errors.js";
import type { ProgramBuilder } from "../../../ops/builder.js";
import type { View } from "../../../ops/view.js";
import type { BatchEmitter } from "./batch.js";

/** "cross-entropy" is −log softmax(output)[label]; "squared-error" is ½·Σ (output − target)², as in Kaldi. */
export type LossName = "cross-entropy" | "squared-error";

export interface LossContext {
  readonly ops: BatchEmitter;
  readonly output: View;
  /** Whether the batches have `scoredRows`. */
  readonly masked: boolean;
  /** A scalar, which gets the mean loss of a row. */
  readonly mean: View;
  /** Gets `scale` times the derivative of the rows' total loss. */
  readonly derivative?: { readonly out: View; readonly scale: number };
}

export const LOSSES: Readonly<Record<LossName, (context: LossContext) => void>> = {
  "cross-entropy": crossEntropy,
  "squared-error": squaredError,
};

export function checkLoss(loss: LossName): LossName {
  if (Object.hasOwn(LOSSES, loss)) return loss;
  throw new ArgumentError(`loss must be "cross-entropy" or "squared-error", not ${describe(loss)}`);
}

function crossEntropy({ ops, output, masked, mean, derivative }: LossContext): void {
  const [rows, classes] = output.shape;
  const scores = derivative?.out ?? ops.scratch(output.shape);
  ops.emit({ kind: "softmax", out: scores, input: output, log: true });

  // With the matrix seen as one column, taking an element from each row is a row gather.
  const [stride] = scores.strides;
  const column: View = { ...scores, shape: [(rows - 1) * stride + classes, 1], strides: [1, 1] };
  const positions = new Int32Array(rows);
  const indexes = ops.accept([rows], "int32", ({ target }) => {
    for (let row = 0; row < rows; row++) positions[row] = row * stride + target[row];
    return positions;
  });
  const picked = ops.scratch([rows, 1]);
  ops.emit({ kind: "copyRows", out: picked, source: column, indexes });
  const mask = masked && ops.accept([rows, 1], "float32", ({ scoredRows }) => scoredRows as Float32Array);
  if (mask) {
    const count = ops.reduce("sum", ops.scratch([]), [mask]);
    ops.map("div", mean, ops.reduce("dot", mean, [picked, mask], { alpha: -1 }), ops.map("max", count, count, 1));
  } else ops.reduce("sum", mean, [picked], { alpha: -1 / rows });
  if (!derivative) return;

  // The derivative is the probabilities, less the labels' rows of the identity.
  ops.emit({ kind: "softmax", out: scores, input: scores, log: false });
  const pairs = new Int32Array(2 * rows);
  const entries = ops.accept([rows, 2], "int32", ({ target }) => {
    for (let row = 0; row < rows; row++) pairs[2 * row + 1] = target[row];
    return pairs;
  });
  ops.emit({
    kind: "addRowsMulti",
    out: scores,
    sources: [identity(ops, classes)],
    starts: ops.constant(Int32Array.from({ length: rows + 1 }, (_, row) => row)),
    entries,
    alpha: -derivative.scale,
    beta: derivative.scale,
  });
  if (mask) ops.map("mul", scores, scores, mask);
}

/** The rows are overlapping windows on one vector, which has a 1 in its middle. */
function identity(ops: ProgramBuilder, size: number): View {
  const vector = new Float32Array(2 * size - 1);
  vector[size - 1] = 1;
  return { ...ops.constant(vector), offset: size - 1, shape: [size, size], strides: [-1, 1] };
}

function squaredError({ ops, output, mean, derivative }: LossContext): void {
  const targets = ops.accept(output.shape, "float32", ({ target }) => target);
  ops.reduce("squaredDistance", mean, [output, targets], { alpha: 0.5 / output.shape[0] });
  if (derivative) ops.map("mul", derivative.out, ops.map("sub", derivative.out, output, targets), derivative.scale);
}
