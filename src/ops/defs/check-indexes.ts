import { ArgumentError } from "../../base/errors.js";
import type { RoutineDefinition } from "../definition.js";
import type { View } from "../view.js";

/**
 * Copies a vector of int32 `indexes` to the contiguous `out`, and checks that each is from `lowest` to limit − 1. It is
 * for indexes that were computed, and so could not be checked on the way in. A bad one ends the program with `indexError`.
 * A GPU cannot stop: there the index becomes −1, and the next read throws.
 */
export interface CheckIndexesOp {
  readonly kind: "checkIndexes";
  readonly out: View;
  readonly indexes: View;
  readonly lowest: number;
  readonly limit: number;
  /** Whether a negative index counts from the end, and so has `limit` added to it. */
  readonly fromEnd: boolean;
}

export function indexError(index: number, lowest: number, limit: number): ArgumentError {
  const range = lowest < limit ? `each must be from ${lowest} to ${limit - 1}` : "there is nothing to choose from";
  return new ArgumentError(`A tensor of indexes holds ${index}, where ${range}`);
}

export const checkIndexes: RoutineDefinition<CheckIndexesOp> = {
  operands: { out: "write", indexes: "read" },
  settings: ["lowest", "limit", "fromEnd"],
  dtypes: ["int32"],

  check({ out, indexes }, check) {
    check.contiguous(out, "out", check.shapeOf(indexes, "indexes", 1), indexes.dtype);
  },

  // One item, so that it runs on the thread that can throw.
  work: ({ out }) => ({ items: 1, cost: out.shape[0] }),
};
