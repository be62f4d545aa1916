import { narrow } from "../../base/layout.js";
import { FLOATS, type RoutineDefinition } from "../definition.js";
import { apply } from "../expression.js";
import type { View } from "../view.js";

/**
 * The running sums, or products, along each row of a float matrix. `input` may be `out` itself. Float32 stays accurate
 * at any length: a processor keeps the total in float64, and a GPU combines the terms in a tree.
 */
export interface ScanOp {
  readonly kind: "scan";
  readonly out: View;
  readonly input: View;
  readonly multiplies: boolean;
}

export const scan: RoutineDefinition<ScanOp, ScanOp> = {
  operands: { out: "write", input: "read" },
  settings: ["multiplies"],
  dtypes: FLOATS,
  inPlace: true,

  check({ out, input }, check) {
    check.view(input, "input", check.shapeOf(out, "out", 2));
  },

  work: ({ out }) => ({ items: out.shape[0], cost: 8 * out.shape[1] }),

  /**
   * For products it is y[i − 1]·r[i], where r[i] = g[i] + x[i + 1]·r[i + 1]. That recurrence is solved in steps that
   * double, with no division, so zeros need no care.
   */
  derivative(op, back) {
    const { out, input } = op;
    const n = out.shape[1];
    const head = (view: View, less: number) => narrow(view, 1, 0, view.shape[1] - less);
    const tail = (view: View, less: number) => narrow(view, 1, less, view.shape[1] - less);
    const r = back.like(out, back.of(out));
    if (op.multiplies) {
      for (let step = 1, x = tail(input, 1); step < n; step *= 2) {
        back.assign(head(r, step), back.like(x, apply("mulAdd", x, tail(r, step), head(r, step))));
        if (2 * step < n) x = back.like(head(x, step), apply("mul", head(x, step), tail(x, step)));
      }
      back.assign(tail(r, 1), apply("mul", tail(r, 1), head(out, 1)));
    } else {
      const reversed = narrow(r, 1, n - 1, n, -1);
      back.emit({ ...op, out: reversed, input: reversed });
    }
    back.add(input, r);
  },
};
