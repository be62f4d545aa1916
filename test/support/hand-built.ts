/** Shorthand for writing computations by hand. */

import type { Command, Computation, Submatrix } from "../../src/nnet/compiler/computation/computation.js";

type Range = readonly [start: number, end: number];

export function part(matrix: number, [rowOffset, rowEnd]: Range, [colOffset, colEnd]: Range): Submatrix {
  return { matrix, rowOffset, rows: rowEnd - rowOffset, colOffset, cols: colEnd - colOffset };
}

export function build(shapes: readonly (readonly [number, number])[], commands: readonly Command[]): Computation {
  return { matrices: shapes.map(([rows, cols]) => ({ rows, cols })), commands };
}

export const accept = (node: string, target: Submatrix): Command => ({
  kind: "acceptInput",
  node,
  derivative: false,
  target,
});
export const provide = (node: string, source: Submatrix): Command => ({
  kind: "provideOutput",
  node,
  derivative: false,
  source,
});
export const allocate = (matrix: number): Command => ({ kind: "allocate", matrix });
export const deallocate = (matrix: number): Command => ({ kind: "deallocate", matrix });
export const zero = (target: Submatrix): Command => ({ kind: "setConstant", target, value: 0 });
export const copy = (target: Submatrix, source: Submatrix, alpha = 1): Command => ({
  kind: "matrixCopy",
  target,
  source,
  alpha,
});
export const add = (target: Submatrix, source: Submatrix, alpha = 1): Command => ({
  kind: "matrixAdd",
  target,
  source,
  alpha,
});
export const ints = (...values: number[]) => Int32Array.from(values);
