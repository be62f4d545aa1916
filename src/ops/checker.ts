import { bytesPerElement, type DType } from "../base/dtype.js";
import { ComputationError } from "../base/errors.js";
import { formatShape, isContiguous, type Shape, sameNumbers, spanOf } from "../base/layout.js";
import { arityOf, ELEMENTWISE } from "./elementwise.js";
import { type Expression, isApplication } from "./expression.js";
import type { View } from "./view.js";

/** The checks from which an op's rules are written. */
export class Checker {
  readonly #label: () => string;
  readonly #dtype: DType;

  /** `label` names the op in a message. `dtype` is that of its `out`, and the default for its other views. */
  constructor(label: () => string, dtype: DType) {
    this.#label = label;
    this.#dtype = dtype;
  }

  fail(reason: string): never {
    throw new ComputationError(`${this.#label()}: ${reason}`);
  }

  insideBlock(view: View, name: string): void {
    const { offset, shape, strides } = view;
    const wellFormed =
      Number.isSafeInteger(offset) &&
      strides.length === shape.length &&
      shape.every((length, axis) => length >= 0 && Number.isSafeInteger(length) && Number.isSafeInteger(strides[axis]));
    if (!wellFormed) {
      this.fail(`${name} is malformed: offset ${offset}, shape ${formatShape(shape)}, strides ${formatShape(strides)}`);
    }
    const { start, end } = spanOf(view);
    const size = bytesPerElement(view.dtype);
    if (start < end && !(start >= 0 && end * size <= view.block.bytes)) {
      this.fail(`${name} spans bytes ${start * size} to ${end * size}, but its block has ${view.block.bytes}`);
    }
  }

  /** The shape of a view that must have `rank` axes. */
  shapeOf(view: View, name: string, rank: number): Shape {
    if (view.shape.length !== rank) this.fail(`${name} has shape ${formatShape(view.shape)}, but needs rank ${rank}`);
    return view.shape;
  }

  view(view: View, name: string, shape: Shape, dtype: DType = this.#dtype): void {
    if (view.dtype !== dtype) this.fail(`${name} is ${view.dtype}, not ${dtype}`);
    if (!sameNumbers(view.shape, shape)) {
      this.fail(`${name} has shape ${formatShape(view.shape)}, not ${formatShape(shape)}`);
    }
  }

  contiguous(view: View | undefined, name: string, shape: Shape, dtype?: DType): void {
    if (!view) return;
    this.view(view, name, shape, dtype);
    if (!isContiguous(view)) this.fail(`${name} is not contiguous`);
  }

  /** A float32 matrix with unit stride along its rows. */
  denseRows(view: View | undefined, name: string, rows: number, cols: number): void {
    if (!view) return;
    this.view(view, name, [rows, cols], "float32");
    if (view.strides[1] !== 1 && cols > 1 && rows > 0) this.fail(`${name} needs unit stride along its rows`);
  }

  arity(inputs: readonly unknown[], arity: number): void {
    if (inputs.length !== arity) this.fail(`it has ${inputs.length} inputs, not ${arity}`);
  }

  /** An expression whose views all have this shape and dtype. */
  expression(expression: Expression, shape: Shape, dtype: DType): void {
    if (!isApplication(expression)) {
      if (typeof expression !== "number") this.view(expression, "an input", shape, dtype);
      return;
    }
    const { fn, inputs } = expression;
    if (!Object.hasOwn(ELEMENTWISE, fn)) this.fail("there is no such function");
    if (dtype === "int32" && !ELEMENTWISE[fn].integers) this.fail("it is not defined on int32");
    if (dtype !== "int32" && ELEMENTWISE[fn].floats === false) this.fail("it is defined only on int32");
    this.arity(inputs, arityOf(fn));
    for (const input of inputs) this.expression(input, shape, dtype);
  }
}
