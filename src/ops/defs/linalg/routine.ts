/**
 * What the factorisations share. Each takes a batch of matrices, and computes in float64 whatever its dtype. A matrix
 * that it cannot factor ends the program with a `LinearAlgebraError`.
 */

import type { Shape } from "../../../base/layout.js";
import type { Checker } from "../../checker.js";
import { FLOATS } from "../../definition.js";
import type { View } from "../../view.js";

export interface FactorizationOp {
  /** Operands of matrices have the shape [count, rows, columns], and are stacks: see `isStack`. */
  readonly a: View;
  readonly count: number;
  /** Contiguous float64 memory for the wasm kernel, if it needs more than `SMALL_WORK` numbers. */
  readonly work?: View;
}

/** How many numbers fit the part of the workspace that assembly/kernels/linalg/ keeps for matrices. */
export const SMALL_WORK = 1 << 16;

/** The most numbers that a working matrix takes, with the padding of its rows. */
export function room(rows: number, columns: number): number {
  return rows * (columns + 16);
}

/** Whether each matrix lies below the one before, so that a kernel can take them as the rows of one. */
export function isStack({ shape, strides }: View): boolean {
  return shape[0] === 1 || shape.includes(0) || strides[0] === shape[1] * strides[1];
}

export const FACTORIZATION = {
  dtypes: FLOATS,
  folder: "linalg",
  // One item, so that it runs on the thread that can throw.
  work: () => ({ items: 1, cost: 1 }),
};

export function checkStack(check: Checker, view: View | undefined, name: string, shape: Shape): void {
  if (!view) return;
  check.view(view, name, shape);
  if (!isStack(view)) check.fail(`the matrices of ${name} do not lie one below another`);
}

/** Checks `a`, `count` and `work`, and returns the shape of `a`. */
export function checkShared(op: FactorizationOp, check: Checker, workLength: number, isSquare = true): Shape {
  const [, rows, columns] = check.shapeOf(op.a, "a", 3);
  checkStack(check, op.a, "a", [op.count, rows, isSquare ? rows : columns]);
  if (!op.work && workLength > SMALL_WORK) check.fail("it needs work");
  check.contiguous(op.work, "work", [workLength], "float64");
  return op.a.shape;
}
