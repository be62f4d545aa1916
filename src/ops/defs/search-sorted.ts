import type { RoutineDefinition } from "../definition.js";
import type { View } from "../view.js";

/**
 * For each of `values`, how many of the ascending `sorted` come before it; with `right`, also counting those that equal it.
 * The order is that of `sort`. All three are vectors, and `out` is contiguous.
 */
export interface SearchSortedOp {
  readonly kind: "searchSorted";
  readonly out: View;
  readonly sorted: View;
  readonly values: View;
  readonly right: boolean;
  /** The dtype of `sorted` and `values`: 32 or 64 for a float, and 0 for int32. */
  readonly floatBits: number;
}

export function floatBitsOf({ dtype }: View): number {
  return dtype === "float64" ? 64 : dtype === "float32" ? 32 : 0;
}

export const searchSorted: RoutineDefinition<SearchSortedOp> = {
  operands: { out: "write", sorted: "read", values: "read" },
  settings: ["right", "floatBits"],
  dtypes: ["int32"],

  check({ out, sorted, values, floatBits }, check) {
    check.contiguous(out, "out", check.shapeOf(values, "values", 1));
    check.view(sorted, "sorted", check.shapeOf(sorted, "sorted", 1), values.dtype);
    if (floatBits !== floatBitsOf(values)) check.fail(`floatBits does not match ${values.dtype}`);
  },

  work: ({ out }) => ({ items: out.shape[0], cost: 200 }),
};
