import type { Backward } from "../backward.js";
import { ALL_DTYPES, type OpDefinition } from "../definition.js";
import { type Application, fitsOneOp, isApplication } from "../expression.js";
import type { View } from "../view.js";

/** out = fn(inputs), element by element. Its views have the shape of `out`, and any of them may be `out` itself. */
export interface MapOp extends Application {
  readonly kind: "map";
  readonly out: View;
  /** No gradient passes through it. */
  readonly stopsGradient?: true;
  /** In a trace, a derivative to use in place of its own, and the views that this is a function of. */
  readonly rule?: GradientRule;
  readonly ruleInputs?: readonly View[];
}

/** Adds to the gradients of the `inputs`, given the gradient `g` of the result. */
export type GradientRule = (back: Backward, g: View, ...inputs: View[]) => void;

/** The dtype of the op's leaves. Only a copy of a view may convert. */
export function inputDTypeOf({ fn, out, inputs }: Omit<MapOp, "kind">): View["dtype"] {
  const first = inputs[0];
  return fn === "copy" && typeof first === "object" && !isApplication(first) ? first.dtype : out.dtype;
}

export function isCopy({ fn, inputs }: Application): boolean {
  return fn === "copy" && !isApplication(inputs[0]);
}

export const map: OpDefinition<MapOp> = {
  operands: { out: "write", inputs: "read", ruleInputs: "read" },
  dtypes: ALL_DTYPES,
  inPlace: true,

  check(op, check) {
    if (op.out.dtype === "uint8" && !isCopy(op)) check.fail("only a copy is defined on uint8");
    check.expression(op, op.out.shape, inputDTypeOf(op));
    if (op.inputs.some(isApplication) && !fitsOneOp([op])) check.fail("its expression is too large");
  },

  derivative(op, back) {
    const [g, dtype] = [back.of(op.out), inputDTypeOf(op)];
    if (op.rule) op.rule(back, g, ...(op.ruleInputs as View[]));
    else back.add(op, dtype === g.dtype ? g : back.like({ ...g, dtype }, g), op.out);
  },
};
