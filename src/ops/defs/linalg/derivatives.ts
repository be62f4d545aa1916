/** What the derivatives of the factorisations are written with. Each function takes and gives stacks of matrices. */

import { transpose, unsqueeze } from "../../../base/layout.js";
import { type Backward, counting } from "../../backward.js";
import { apply, type Expression } from "../../expression.js";
import type { View } from "../../view.js";
import { SMALL_WORK } from "./routine.js";

/** The error of a factorisation, which computes in float64, as a fraction of its largest value. */
export const ROUNDING = 8 * Number.EPSILON;

export function product(back: Backward, first: View, ...others: View[]): View {
  const times = (a: View, b: View) => back.gemm(back.scratch(a.shape.with(2, b.shape[2]), a.dtype), [a], [b]);
  return others.reduce(times, first);
}

/** As a routine reads it. */
export function transposed(back: Backward, stack: View): View {
  return back.like(transpose(stack), transpose(stack));
}

export function workFor(back: Backward, length: number): View | undefined {
  return length > SMALL_WORK ? back.scratch([length], "float64") : undefined;
}

/** The row and the column of each element of square matrices, in their dtype. */
export function positions(back: Backward, { shape: [, n], dtype }: View): View[] {
  const line = back.like({ shape: [n], dtype }, counting(back, [n]));
  return [unsqueeze(line, 1), line];
}

/** The elements of square matrices that are below the diagonal, or above it, and those on it times `diagonal`. */
export function triangle(back: Backward, stack: View, upper: boolean, diagonal: number): Expression {
  const [row, column] = positions(back, stack);
  const onDiagonal = apply("where", apply("equal", row, column), diagonal && apply("mul", stack, diagonal), 0);
  return apply("where", upper ? apply("less", row, column) : apply("less", column, row), stack, onDiagonal);
}

/** Adds the gradient of a symmetric matrix to the triangle that stands for it, whose elements count twice. */
export function addSymmetric(back: Backward, a: View, upper: boolean, gradient: View): void {
  back.add(a, triangle(back, back.like(a, apply("add", gradient, transpose(gradient))), upper, 0.5));
}
