/**
 * A step that diverges changes nothing. Programs have no branches, so a step computes a scalar, `accepted`, of 1 or 0.
 * At 0 the optimiser's update is zero, and what the forward pass has changed is put back.
 */

import { StridewiseError } from "../../../base/errors.js";
import type { ProgramBuilder } from "../../../ops/builder.js";
import type { View } from "../../../ops/view.js";

/** A step's loss, gradient, statistics or update would not have been finite. The trainer is as it was before it. */
export class DivergenceError extends StridewiseError {
  override readonly name = "DivergenceError";
  readonly code = "ERR_DIVERGENCE";
}

export const MAX_FLOAT = 3.4e38;

/** 1 if the scalar is finite, and otherwise 0. */
export function finiteFlag(ops: ProgramBuilder, value: View): View {
  const flag = ops.map("abs", ops.scratch([]), value);
  return ops.map("less", flag, flag, MAX_FLOAT);
}

/** 1 if every element of every view is finite, and otherwise 0. */
export function allFinite(ops: ProgramBuilder, views: readonly View[]): View {
  const total = ops.map("copy", ops.scratch([]), 0);
  for (const view of views) if (view.dtype !== "int32") ops.reduce("sum", total, [view], { beta: 1 });
  return finiteFlag(ops, total);
}

/** Copies each view in `before`, and in `after` puts it back unless the step is accepted. */
export function undoUnless(
  accepted: View,
  views: readonly View[],
  before: ProgramBuilder,
  after: ProgramBuilder,
): void {
  for (const view of views) {
    const saved = before.map("copy", before.scratch(view.shape, view.dtype), view);
    const flag = view.dtype === accepted.dtype ? accepted : after.map("copy", after.scratch([], view.dtype), accepted);
    after.map("where", view, flag, view, saved);
  }
}
