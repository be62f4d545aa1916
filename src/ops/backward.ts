import type { DType, TypedArray } from "../base/dtype.js";
import type { Shape } from "../base/layout.js";
import type { Expression } from "./expression.js";
import type { View } from "./view.js";

/**
 * What a derivative is written with. It emits ordinary ops, so its result can be differentiated in turn. A gradient is
 * named by the operand that it belongs to, or by any other view of that operand's elements.
 */
export interface Backward<Emitted = never> {
  /** Whether it depends on the argument that is being differentiated. `add` and `into` pass over what does not. */
  wants(input: Expression | undefined): boolean;
  /** Whether the value may depend on this output, or this part of one, whose gradient is otherwise 0. */
  reaches(output: View | undefined): boolean;
  /** The gradient of an output, with its strides. */
  of(output: View): View;
  /** Adds `term`, broadcast, to the gradient of `input`, and so by the chain rule to its views. `value` holds `input`. */
  add(input: Expression | undefined, term: Expression, value?: View): void;
  /** As `add`, where `write` computes out = term + beta·out. Beta is 0 or 1, and `out` has the shape of `input`. */
  into(input: View, write: (out: View, beta: number) => void): void;
  /** Ends with an error that says that `what` has no derivative. */
  refuse(what: string): never;

  /** New contiguous memory with the shape and dtype of `like`, which holds the expression if there is one. */
  like(like: Pick<View, "shape" | "dtype">, expression?: Expression): View;
  // These are `ProgramBuilder`'s.
  scratch(shape: Shape, dtype: DType): View;
  constant(data: TypedArray, shape?: Shape): View;
  assign(out: View, expression: Expression): View;
  reduce(fn: "sum" | "dot" | "max", out: View, inputs: readonly View[]): View;
  gemm(out: View, a: readonly View[], b: readonly View[], scaling?: { alpha?: number; beta?: number }): View;
  copyRows(out: View, source: View, indexes: View): View;
  emit(op: Emitted): void;
}

/** The int32 values 0, step, 2·step … in the given shape, of which only the first length may be over 1. */
export function counting(back: Backward, shape: Shape, step = 1): View {
  return back.constant(
    new Int32Array(shape[0]).map((_, i) => i * step),
    shape,
  );
}
