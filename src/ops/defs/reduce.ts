import { ARITHMETIC_DTYPES, type OpDefinition } from "../definition.js";
import { apply, type Expression, fitsOneOp, leavesOf } from "../expression.js";
import type { View } from "../view.js";

/** The reductions: how many inputs each takes, and whether it is defined on int32. */
export const REDUCE_FUNCTIONS = {
  /** Float sums keep their accuracy over any length; integer sums wrap. */
  sum: { arity: 1, integers: true },
  /** Σ a·b */
  dot: { arity: 2, integers: true },
  /** Σ (a − b)² */
  squaredDistance: { arity: 2, integers: false },
  /** NaN wins. Over no elements they give the dtype's greatest and least value: ±∞ for floats. */
  min: { arity: 1, integers: true },
  max: { arity: 1, integers: true },
  /** Into int32: the row-major position of the first extreme, or of the first NaN; −1 over no elements. */
  argmin: { arity: 1, integers: true },
  argmax: { arity: 1, integers: true },
} as const;

export type ReduceFunction = keyof typeof REDUCE_FUNCTIONS;

/** out = alpha·fn(inputs) + beta·out. The inputs' shape is that of `out` followed by the axes to reduce. */
export interface ReduceOp {
  readonly kind: "reduce";
  readonly fn: ReduceFunction;
  readonly out: View;
  readonly inputs: readonly Expression[];
  /** Other than 1 and 0 only for the three sums, on floats. */
  readonly alpha: number;
  readonly beta: number;
}

/** The first view among the inputs. All have its shape and dtype. */
export function reducedView({ inputs }: Pick<ReduceOp, "inputs">): View {
  return leavesOf(inputs).find((leaf) => typeof leaf !== "number") as View;
}

export const reduce: OpDefinition<ReduceOp> = {
  operands: { out: "accumulate", inputs: "read" },
  dtypes: ARITHMETIC_DTYPES,

  check(op, check) {
    const { fn, out, inputs, alpha, beta } = op;
    const { arity, integers } = REDUCE_FUNCTIONS[fn] ?? check.fail("there is no such function");
    check.arity(inputs, arity);
    const { dtype, shape } = reducedView(op) ?? check.fail("it reduces no view");
    if (dtype === "int32" && !integers) check.fail("it is not defined on int32");
    for (const input of inputs) check.expression(input, shape, dtype);
    if (!fitsOneOp(inputs)) check.fail("its expression is too large");
    check.view(out, "out", shape.slice(0, out.shape.length), fn === "argmin" || fn === "argmax" ? "int32" : dtype);
    const scalable = dtype !== "int32" && (fn === "sum" || fn === "dot" || fn === "squaredDistance");
    if (!scalable && (alpha !== 1 || beta !== 0)) check.fail("only sums of floats take alpha and beta");
  },

  /** Equal extremes share the gradient equally. */
  derivative(op, back) {
    const { fn, out, alpha } = op;
    const [a, b] = op.inputs;
    const terms = reducedView(op);
    const spread = (view: View) => ({
      ...view,
      shape: terms.shape,
      strides: terms.shape.map((_, i) => view.strides[i] ?? 0),
    });
    const g = spread(alpha === 1 ? back.of(out) : back.like(out, apply("mul", back.of(out), alpha)));
    if (fn === "sum") back.add(a, g);
    else if (fn === "dot") back.add(apply("mul", a, b), g);
    else if (b !== undefined) back.add(apply("sub", a, b), apply("mul", apply("sub", a, b), apply("mul", g, 2)));
    else {
      const isExtreme = back.like(terms, apply("equal", a, spread(out)));
      back.add(a, apply("mul", isExtreme, apply("div", g, spread(back.reduce("sum", back.like(out), [isExtreme])))));
    }
  },
};
