import { broadcastTo, transpose } from "../../base/layout.js";
import { FLOATS, type OpDefinition } from "../definition.js";
import { apply } from "../expression.js";
import { isPacked, type PackedMatrix, packedDType, packedLength, productDType } from "../packed.js";
import type { View } from "../view.js";
import { asMatrices, rowsOfPanels, unpacked } from "./pack.js";

/**
 * The matrix product with the elementwise work that often follows it, for floats:
 *
 *     out = relu(alpha·Σ a[i]·b[i] + beta·out + bias)·scale + offset + residualScale·residual
 *
 * Each absent part is skipped. `out` is m×n, a[i] is m×kᵢ, b[i] is kᵢ×n, and there is at least one tap i.
 * If `out` has a batch axis before those, so have a[i], `residual`, and a b[i] that is not packed.
 */
export interface GemmOp {
  readonly kind: "gemm";
  readonly out: View;
  readonly a: readonly View[];
  /** All are packed, in one format, or none is. */
  readonly b: readonly (View | PackedMatrix)[];
  readonly alpha: number;
  readonly beta: number;
  /** These three are contiguous vectors of n values. */
  readonly bias?: View;
  readonly scale?: View;
  readonly offset?: View;
  readonly relu?: boolean;
  /** Shaped as `out`. */
  readonly residual?: View;
  /** 1 if absent. */
  readonly residualScale?: number;
}

export const gemm: OpDefinition<GemmOp, GemmOp> = {
  operands: { out: "accumulate", a: "read", b: "read", bias: "read", scale: "read", offset: "read", residual: "read" },
  dtypes: FLOATS,

  check(op, check) {
    const { out, a, b } = op;
    const rank = out.shape.length === 3 ? 3 : 2;
    const [m, n] = check.shapeOf(out, "out", rank).slice(-2);
    const batch = out.shape.slice(0, -2);
    if (a.length === 0 || a.length !== b.length) check.fail(`it has ${a.length} taps in a and ${b.length} in b`);
    for (const [tap, right] of b.entries()) {
      const k = check.shapeOf(a[tap], "a", rank)[rank - 1];
      check.view(a[tap], "a", [...batch, m, k]);
      if (isPacked(right) !== isPacked(b[0])) check.fail("only some taps of b are packed");
      if (isPacked(right) && right.format !== (b[0] as PackedMatrix).format)
        check.fail("the taps of b differ in format");
      if (!isPacked(right)) check.view(right, "b", [...batch, k, n]);
      else if (productDType(right.format) !== out.dtype) check.fail(`b is packed as ${right.format}`);
      else {
        check.view({ ...right.data, shape: right.shape }, "b", [k, n], packedDType(right.format));
        check.contiguous(right.data, "the data of b", [packedLength(right.format, [k, n])], right.data.dtype);
      }
    }
    check.contiguous(op.bias, "bias", [n]);
    check.contiguous(op.scale, "scale", [n]);
    check.contiguous(op.offset, "offset", [n]);
    if (op.residual) check.view(op.residual, "residual", out.shape);
  },

  derivative(op, back) {
    const { out, alpha, bias, scale, offset, relu, residual, residualScale = 1 } = op;
    const spread = (row?: View) => row && broadcastTo(row, out.shape);
    const batch = out.shape.slice(0, -2);
    let g = back.of(out);
    back.add(residual, apply("mul", g, residualScale));
    back.add(spread(offset), g);
    if (relu || scale) {
      if (op.beta !== 0) back.refuse("gemm with both beta and an activation");
      const unscaled = back.like(out);
      back.emit({ kind: "gemm", out: unscaled, a: op.a, b: op.b, alpha, beta: 0, bias, relu });
      back.add(spread(scale), apply("mul", g, unscaled));
      g = back.like(out, apply("where", relu ? unscaled : 1, apply("mul", g, scale ?? 1), 0));
    }
    back.add(spread(bias), g);
    const addProduct = (input: View, a: View, b: View) =>
      back.into(input, (to, beta) => {
        // Products are written fastest along rows.
        const [sums, left, right] = to.strides.at(-1) === 1 ? [to, a, b] : [to, b, a].map(transpose);
        back.gemm(sums, [left], [right], { alpha, beta });
      });
    op.b.forEach((b, tap) => {
      const a = op.a[tap];
      const right = isPacked(b) ? unpacked(back, b) : b;
      const batched = broadcastTo(right, [...batch, ...right.shape.slice(-2)]);
      addProduct(a, g, transpose(batched));
      if (!isPacked(b)) addProduct(b, transpose(a), g);
      else {
        const panels = rowsOfPanels(b);
        const terms = back.like({ ...out, shape: [...batch, ...panels.shape] }, 0);
        back.gemm(asMatrices(terms, b), [transpose(a)], [g], { alpha });
        back.add(broadcastTo(panels, terms.shape), terms);
      }
    });
  },
};
