/** What the functions of linalg, fft and nn are written with: a call that computes in one float type. */

import type { DType } from "../base/dtype.js";
import { isContiguous, type Shape } from "../base/layout.js";
import type { Expression } from "../ops/expression.js";
import type { View } from "../ops/view.js";
import { Call } from "./methods/call.js";
import { resultDType, type sumDType } from "./methods/promotion.js";
import { checkOperands } from "./operands.js";
import { resultOf, type Tensor } from "./tensor.js";

export class FloatCall extends Call {
  readonly dtype: DType;
  readonly #out: Tensor | undefined;
  readonly #target: View | undefined;

  /** The first of the `operands` decides the engine, and `promotion` the dtype. The others may be absent. */
  constructor(name: string, operands: readonly unknown[], out?: Tensor, promotion: typeof sumDType = resultDType) {
    super(checkOperands(name, operands[0]), name);
    this.#out = out;
    this.#target = this.optionalTarget(out);
    const views = operands.filter((operand) => operand !== undefined).map((operand) => this.viewOf(operand));
    this.dtype = promotion(this, views, this.#target, true);
  }

  /** A tensor argument, in the call's dtype. */
  read(tensor: unknown): View {
    return this.input(this.viewOf(tensor), this.dtype);
  }

  temporary(shape: Shape): View {
    return this.scratch(shape, this.dtype);
  }

  /** Constants from the host, in the call's dtype. */
  table(values: ArrayLike<number>, shape?: Shape): View {
    return this.constant(this.dtype === "float64" ? new Float64Array(values) : new Float32Array(values), shape);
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

  /** Runs the call, whose result is in a temporary. Any `out` is written last, so an op that fails leaves it unchanged. */
  returnOne(computed: View): Tensor {
    if (!this.#target) return this.returnAll([computed])[0];
    return this.returning(computed.shape, (result) => this.map("copy", result, computed));
  }

  /** Runs the call, whose results are in temporaries. */
  returnAll(computed: readonly View[]): Tensor[] {
    return this.finishAll(computed).map((view) => resultOf(this.device, view));
  }
}
