import type { View } from "../view.js";
import { elementsOf } from "./host-block.js";

/** Negative, zero or positive, for an order in which −0 equals 0 and NaN is the greatest. */
export function compare(a: number, b: number): number {
  return a - b || Number(Number.isNaN(a)) - Number(Number.isNaN(b));
}

/** Sorts each row of `input` stably, and keeps as many values and columns as `out` is wide. */
export function sortRows(op: { out: View; indexes?: View; input: View }, order: typeof compare): void {
  const { out, indexes, input } = op;
  const at = ({ offset, strides }: View, row: number, column: number) =>
    offset + row * strides[0] + column * strides[1];
  const [from, to, positions] = [elementsOf(input), elementsOf(out), indexes && elementsOf(indexes)];
  for (let row = 0; row < out.shape[0]; row++) {
    const values = new Float64Array(input.shape[1]).map((_, j) => from[at(input, row, j)]);
    const columns = [...values.keys()].sort((i, j) => order(values[i], values[j]));
    for (let j = 0; j < out.shape[1]; j++) {
      to[at(out, row, j)] = values[columns[j]];
      if (positions) positions[at(indexes as View, row, j)] = columns[j];
    }
  }
}
