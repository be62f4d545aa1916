import { ALL_DTYPES, type RoutineDefinition } from "../definition.js";
import { elementsOf, vectorOf } from "../reference/host-block.js";
import type { View } from "../view.js";

/**
 * Row i of `source` is copied, or added, to row indexes[i] of `out`, in the order of i. So of copies to one row the last
 * stays, and sums do not depend on threads. An index that names no row is passed over, and other rows are left as they are.
 * Adding is the adjoint of `copyRows`.
 */
export interface ScatterRowsOp {
  readonly kind: "scatterRows";
  readonly out: View;
  readonly source: View;
  /** Contiguous int32. */
  readonly indexes: View;
  readonly add: boolean;
}

export const scatterRows: RoutineDefinition<ScatterRowsOp> = {
  operands: { out: "update", source: "read", indexes: "read" },
  settings: ["add"],
  dtypes: ALL_DTYPES,

  check({ out, source, indexes }, check) {
    const [rows] = check.shapeOf(source, "source", 2);
    check.view(source, "source", [rows, check.shapeOf(out, "out", 2)[1]]);
    check.contiguous(indexes, "indexes", [rows], "int32");
  },

  // An item is 64 columns of all rows.
  work: ({ source }) => ({ items: Math.ceil(source.shape[1] / 64), cost: 64 * source.shape[0] }),

  reference({ out, source, indexes, add }) {
    const [to, from, chosen] = [elementsOf(out), elementsOf(source), vectorOf(indexes)];
    const [toStep, fromStep] = [out.strides[1], source.strides[1]];
    for (let i = 0; i < chosen.length; i++) {
      if (chosen[i] < 0 || chosen[i] >= out.shape[0]) continue;
      let at = out.offset + chosen[i] * out.strides[0];
      let origin = source.offset + i * source.strides[0];
      for (let left = out.shape[1]; left > 0; left--, at += toStep, origin += fromStep) {
        to[at] = add ? to[at] + from[origin] : from[origin];
      }
    }
  },
};
