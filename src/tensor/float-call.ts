/** What the functions of `stridewise/nn` and `stridewise/fft` are written with: a call that computes in one float type. */

import { describe } from "../base/describe.js";
import type { DType } from "../base/dtype.js";
import { ArgumentError } from "../base/errors.js";
import { isContiguous, type Shape } from "../base/layout.js";
import type { Expression } from "../ops/expression.js";
import type { View } from "../ops/view.js";
import { refOf } from "./memory/storage-ref.js";
import { Call } from "./methods/call.js";
import { reshaped } from "./methods/indexing/staging.js";
import { resultDType } from "./methods/promotion.js";
import { resultOf, type Tensor } from "./tensor.js";

export class FloatCall extends Call {
  readonly dtype: DType;
  readonly #out: Tensor | undefined;
  readonly #target: View | undefined;

  /** The first of the `operands` decides the engine, and the widest the dtype. The others may be absent. */
  constructor(name: string, operands: readonly unknown[], out?: Tensor) {
    const device = refOf(operands[0])?.device;
    if (!device) throw new ArgumentError(`${name} needs a tensor, not ${describe(operands[0])}`);
    super(device, name);
    this.#out = out;
    this.#target = this.optionalTarget(out);
    const views = operands.filter((operand) => operand !== undefined).map((operand) => this.viewOf(operand));
    this.dtype = resultDType(this, views, this.#target, true);
  }

  /** A tensor argument, in the call's dtype. */
  read(tensor: unknown): View {
    return this.input(this.viewOf(tensor), this.dtype);
  }

  temporary(shape: Shape): View {
    return this.scratch(shape, this.dtype);
  }

  table(values: ArrayLike<number>, shape?: Shape): View {
    return this.constant(this.dtype === "float64" ? new Float64Array(values) : new Float32Array(values), shape);
  }

  /** `view` under another shape, for reading. It is copied if no strides can express that. */
  reshaped(view: View, shape: Shape): View {
    return reshaped(this, view, shape);
  }

  /** As `assign`, into new memory. */
  evaluate(shape: Shape, expression: Expression): View {
    return this.assign(this.temporary(shape), expression);
  }

  /** Runs the call. `emit` computes its result, into a contiguous view. */
  returning(shape: Shape, emit: (result: View) => void): Tensor {
    const target = this.result(this.#target, shape, this.dtype);
    const result = isContiguous(target) ? target : this.temporary(shape);
    if (!shape.includes(0)) emit(result);
    return resultOf(this.device, this.finish(result), { out: this.#out });
  }
}
