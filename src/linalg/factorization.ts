import { broadcastTo, reshape, type Shape, sizeOf } from "../base/layout.js";
import { useLinalg } from "../extensions/linalg.js";
import { isStack, SMALL_WORK } from "../ops/defs/linalg/routine.js";
import type { View } from "../ops/view.js";
import { FloatCall } from "../tensor/float-call.js";
import { sumDType } from "../tensor/methods/promotion.js";
import type { Tensor } from "../tensor/tensor.js";
import { checkMatrices, requireFactorizations } from "./checks.js";

/** A call that is one routine on a batch of matrices, with copies only where a dtype or a layout needs them. */
export class Factorization extends FloatCall {
  readonly views: readonly View[];
  /** Those of the first tensor. */
  readonly batch: Shape;
  readonly rows: number;
  readonly columns: number;

  constructor(name: string, tensors: readonly Tensor[], form: "square" | "any", out?: Tensor) {
    super(name, tensors, out, sumDType);
    requireFactorizations(name, this.device);
    useLinalg();
    this.views = tensors.map((tensor) => this.viewOf(tensor));
    [this.rows, this.columns] = checkMatrices(name, this.views[0].shape, form === "square");
    this.batch = this.views[0].shape.slice(0, -2);
  }

  /** Matrices, broadcast to `batch`, as a routine reads them. */
  stack(view = this.views[0], batch = this.batch): View {
    const sides = view.shape.slice(-2);
    const all = broadcastTo(view, [...batch, ...sides]);
    const shape = [sizeOf(batch), ...sides];
    const stack = reshape(all, shape);
    if (stack && isStack(stack) && view.dtype === this.dtype) return stack;
    return reshape(this.evaluate(all.shape, all), shape) as View;
  }

  /** New memory for one item of this shape for each matrix, as a routine writes it. */
  output(...shape: Shape): View {
    return this.temporary([sizeOf(this.batch), ...shape]);
  }

  /** The routine's working memory, unless the thread's own workspace holds it. */
  work(length: number): View | undefined {
    return length > SMALL_WORK ? this.scratch([length], "float64") : undefined;
  }

  /** Runs the call, and returns its outputs with the batch's own axes. */
  tensors(...outputs: readonly View[]): Tensor[] {
    return this.returnAll(outputs.map((view) => this.#unstack(view)));
  }

  /** As `tensors`, for one output, which may go to `out`. */
  tensor(output: View): Tensor {
    return this.returnOne(this.#unstack(output));
  }

  #unstack(output: View): View {
    return reshape(output, [...this.batch, ...output.shape.slice(1)]) as View;
  }
}
