import type { DType } from "../../base/dtype.js";
import { broadcastTo, reshape, type Shape, sizeOf } from "../../base/layout.js";
import { useLinalg } from "../../extensions/linalg.js";
import { isStack, SMALL_WORK } from "../../ops/defs/linalg/routine.js";
import type { View } from "../../ops/view.js";
import { Call } from "../methods/call.js";
import { sumDType } from "../methods/promotion.js";
import { resultOf, type Tensor } from "../tensor.js";
import { checkMatrices, deviceOf, requireFactorizations } from "./operands.js";

/** A call that is one routine on a batch of matrices, with copies only where a dtype or a layout needs them. */
export class Factorization extends Call {
  readonly views: readonly View[];
  readonly dtype: DType;
  /** Those of the first tensor. */
  readonly batch: Shape;
  readonly rows: number;
  readonly columns: number;
  readonly #out: Tensor | undefined;
  readonly #target: View | undefined;

  constructor(name: string, tensors: readonly Tensor[], form: "square" | "any", out?: Tensor) {
    super(deviceOf(name, ...tensors), name);
    requireFactorizations(name, this.device);
    useLinalg();
    this.views = tensors.map((tensor) => this.viewOf(tensor));
    [this.rows, this.columns] = checkMatrices(name, this.views[0].shape, form === "square");
    this.batch = this.views[0].shape.slice(0, -2);
    this.#out = out;
    this.#target = this.optionalTarget(out);
    this.dtype = sumDType(this, this.views, this.#target, true);
  }

  /** Matrices, broadcast to `batch`, as a routine reads them. */
  stack(view = this.views[0], batch = this.batch): View {
    const sides = view.shape.slice(-2);
    const all = broadcastTo(view, [...batch, ...sides]);
    const shape = [sizeOf(batch), ...sides];
    const stack = reshape(all, shape);
    if (stack && isStack(stack) && view.dtype === this.dtype) return stack;
    return reshape(this.map("copy", this.scratch(all.shape, this.dtype), all), shape) as View;
  }

  /** New memory for one item of this shape for each matrix, as a routine writes it. */
  output(...shape: Shape): View {
    return this.scratch([sizeOf(this.batch), ...shape], this.dtype);
  }

  work(length: number): View | undefined {
    return length > SMALL_WORK ? this.scratch([length], "float64") : undefined;
  }

  /** Runs the call, and returns its outputs with the batch's own axes. */
  tensors(...outputs: readonly View[]): Tensor[] {
    return this.finishAll(outputs.map((view) => this.#unstack(view))).map((view) => resultOf(this.device, view));
  }

  /** As `tensors`, for one output, which may go to `out`. That is written last, so a refused matrix leaves it unchanged. */
  tensor(output: View, shape = this.#unstack(output).shape): Tensor {
    const computed = reshape(output, shape) as View;
    const result = this.#target ? this.map("copy", this.result(this.#target, shape, this.dtype), computed) : computed;
    return resultOf(this.device, this.finish(result), { out: this.#out });
  }

  #unstack(output: View): View {
    return reshape(output, [...this.batch, ...output.shape.slice(1)]) as View;
  }
}
