import type { MapFunction } from "../ops/op.js";
import type { View } from "../ops/view.js";
import type { Device } from "./device.js";
import * as elementwise from "./elementwise.js";
import { HANDLE, type Handle } from "./handle.js";
import type { Indexes } from "./indexes.js";
import * as norms from "./norms.js";
import type {
  AxisOptions,
  NormOptions,
  Operand,
  OutOptions,
  ReduceOptions,
  ScaledOptions,
  VarianceOptions,
} from "./options.js";
import { PackedWeights } from "./packed-weights.js";
import { pick } from "./pick.js";
import * as product from "./product.js";
import * as reduce from "./reduce.js";
import { Resource } from "./resource.js";
import { softmax } from "./softmax.js";
import type { Tensor } from "./tensor.js";

/** The methods of `Tensor` that compute. Each returns a new tensor, or writes into `{ out }` and returns that. */
export abstract class Arithmetic extends Resource {
  // Element by element

  /** this + other, element by element. Here and in all that take an `Operand`, shapes broadcast as in NumPy. */
  add(other: Operand, options?: OutOptions): Tensor {
    return this.#map("add", "add", [this.#view, this.#input("add", other)], options);
  }

  /** this − other */
  sub(other: Operand, options?: OutOptions): Tensor {
    return this.#map("sub", "sub", [this.#view, this.#input("sub", other)], options);
  }

  /** this·other; or, with the options, alpha·this·other + beta·out. */
  mul(other: Operand, options?: ScaledOptions): Tensor {
    return this.#result(elementwise.multiply(this.#device, this.#view, this.#input("mul", other), options), options);
  }

  /** this / other, in floating point even for int32. */
  div(other: Operand, options?: OutOptions): Tensor {
    return this.#map("div", "div", [this.#view, this.#input("div", other)], options);
  }

  /** this to the power of `exponent`, in floating point. */
  pow(exponent: Operand, options?: OutOptions): Tensor {
    return this.#map("pow", "pow", [this.#view, this.#input("pow", exponent)], options);
  }

  /** The lesser of each two elements, or NaN if either is. */
  minimum(other: Operand, options?: OutOptions): Tensor {
    return this.#map("minimum", "min", [this.#view, this.#input("minimum", other)], options);
  }

  /** The greater of each two elements, or NaN if either is. */
  maximum(other: Operand, options?: OutOptions): Tensor {
    return this.#map("maximum", "max", [this.#view, this.#input("maximum", other)], options);
  }

  /** Each element brought within `min` to `max`. Use an infinity for an open end. */
  clamp(min: Operand, max: Operand, options?: OutOptions): Tensor {
    return this.#result(
      elementwise.clamp(this.#device, this.#view, this.#input("clamp", min), this.#input("clamp", max), options),
      options,
    );
  }

  /** The same elements, with `to` in place of each that equals `from`. NaN matches NaN. */
  replace(from: number, to: number, options?: OutOptions): Tensor {
    return this.#result(elementwise.replace(this.#device, this.#view, from, to, options), options);
  }

  /** −x */
  neg(options?: OutOptions): Tensor {
    return this.#map("neg", "neg", [this.#view], options);
  }

  /** |x| */
  abs(options?: OutOptions): Tensor {
    return this.#map("abs", "abs", [this.#view], options);
  }

  /** 1 / x */
  reciprocal(options?: OutOptions): Tensor {
    return this.#map("reciprocal", "div", [1, this.#view], options);
  }

  /** Each element rounded down. */
  floor(options?: OutOptions): Tensor {
    return this.#map("floor", "floor", [this.#view], options);
  }

  /** √x */
  sqrt(options?: OutOptions): Tensor {
    return this.#map("sqrt", "sqrt", [this.#view], options);
  }

  /** eˣ */
  exp(options?: OutOptions): Tensor {
    return this.#map("exp", "exp", [this.#view], options);
  }

  /** The natural logarithm. */
  log(options?: OutOptions): Tensor {
    return this.#map("log", "log", [this.#view], options);
  }

  /** The sine of radians. */
  sin(options?: OutOptions): Tensor {
    return this.#map("sin", "sin", [this.#view], options);
  }

  /** The cosine of radians. */
  cos(options?: OutOptions): Tensor {
    return this.#map("cos", "cos", [this.#view], options);
  }

  /** The hyperbolic tangent. */
  tanh(options?: OutOptions): Tensor {
    return this.#map("tanh", "tanh", [this.#view], options);
  }

  /** 1 / (1 + e⁻ˣ) */
  sigmoid(options?: OutOptions): Tensor {
    return this.#map("sigmoid", "sigmoid", [this.#view], options);
  }

  /** max(x, 0) */
  relu(options?: OutOptions): Tensor {
    return this.#map("relu", "relu", [this.#view], options);
  }

  /** 1 where this = other, and 0 elsewhere. */
  equal(other: Operand, options?: OutOptions): Tensor {
    return this.#map("equal", "equal", [this.#view, this.#input("equal", other)], options);
  }

  /** 1 where this ≠ other, and 0 elsewhere. */
  notEqual(other: Operand, options?: OutOptions): Tensor {
    return this.#map("notEqual", "notEqual", [this.#view, this.#input("notEqual", other)], options);
  }

  /** 1 where this < other, and 0 elsewhere. */
  less(other: Operand, options?: OutOptions): Tensor {
    return this.#map("less", "less", [this.#view, this.#input("less", other)], options);
  }

  /** 1 where this ≤ other, and 0 elsewhere. */
  lessEqual(other: Operand, options?: OutOptions): Tensor {
    return this.#map("lessEqual", "lessEqual", [this.#view, this.#input("lessEqual", other)], options);
  }

  /** 1 where this > other, and 0 elsewhere. */
  greater(other: Operand, options?: OutOptions): Tensor {
    return this.#map("greater", "less", [this.#input("greater", other), this.#view], options);
  }

  /** 1 where this ≥ other, and 0 elsewhere. */
  greaterEqual(other: Operand, options?: OutOptions): Tensor {
    return this.#map("greaterEqual", "lessEqual", [this.#input("greaterEqual", other), this.#view], options);
  }

  // Reductions

  /**
   * The sum, over all axes unless `axis` names some; or, with the options, alpha·sum + beta·out.
   * Float sums stay accurate at any length; int32 sums wrap.
   */
  sum(options?: ReduceOptions & ScaledOptions): Tensor {
    return this.#result(reduce.sum(this.#device, this.#view, options), options);
  }

  /**
   * The dot product of two vectors. With `axis`, the sum of this·other over it, for any shapes that broadcast,
   * and without forming the products: `m.dot(n.t(), { axis: 1 })` is the diagonal of m·n.
   */
  dot(other: Tensor, options?: ReduceOptions & ScaledOptions): Tensor {
    return this.#result(reduce.dot(this.#device, this.#view, this.#device.viewOf("dot", other), options), options);
  }

  /** The mean, in floating point. That of no elements is NaN. */
  mean(options?: ReduceOptions): Tensor {
    return this.#result(reduce.mean(this.#device, this.#view, options), options);
  }

  /** The mean squared distance from the mean. */
  variance(options?: VarianceOptions): Tensor {
    return this.#result(reduce.variance(this.#device, this.#view, options), options);
  }

  /** The p-norm of the elements, (Σ|x|ᵖ)^(1/p); by default the Euclidean one. */
  norm(options?: NormOptions): Tensor {
    return this.#result(norms.norm(this.#device, this.#view, options), options);
  }

  /** The least element, or NaN if any is. That of no elements is +∞, or the greatest int32. */
  min(options?: ReduceOptions): Tensor {
    return this.#result(reduce.extreme(this.#device, "min", this.#view, options), options);
  }

  /** The greatest element, or NaN if any is. That of no elements is −∞, or the least int32. */
  max(options?: ReduceOptions): Tensor {
    return this.#result(reduce.extreme(this.#device, "max", this.#view, options), options);
  }

  /** The row-major position, within the reduced axes, of the first least element or first NaN; −1 among none. */
  argmin(options?: ReduceOptions): Tensor {
    return this.#result(reduce.argExtreme(this.#device, "argmin", this.#view, options), options);
  }

  /** The row-major position, within the reduced axes, of the first greatest element or first NaN; −1 among none. */
  argmax(options?: ReduceOptions): Tensor {
    return this.#result(reduce.argExtreme(this.#device, "argmax", this.#view, options), options);
  }

  /** How many elements are not 0, as int32. */
  countNonzero(options?: ReduceOptions): Tensor {
    return this.#result(reduce.countNonzero(this.#device, this.#view, options), options);
  }

  /**
   * Whether ‖this − other‖ ≤ tolerance·‖this‖, which is Kaldi's test. The tolerance is 0.01 by default.
   * NaN and infinity fail it. It waits, as `read` does.
   */
  async approxEqual(other: Tensor, tolerance = 0.01): Promise<boolean> {
    return norms.approxEqual(this.#device, this.#view, this.#device.viewOf("approxEqual", other), tolerance);
  }

  // Along one axis

  /** eˣ / Σeˣ along `axis`, by default the last. Large inputs do not overflow. */
  softmax(options?: AxisOptions & OutOptions): Tensor {
    return this.#result(softmax(this.#device, false, this.#view, options), options);
  }

  /** The logarithm of `softmax`, accurate even where that underflows. */
  logSoftmax(options?: AxisOptions & OutOptions): Tensor {
    return this.#result(softmax(this.#device, true, this.#view, options), options);
  }

  /** The vector of this[i, indexes[i]], for a matrix; with `axis` 0, of this[indexes[i], i]. An index of −1 gives 0. */
  pick(indexes: Indexes, options?: AxisOptions & OutOptions): Tensor {
    return this.#result(pick(this.#device, this.#view, indexes, options), options);
  }

  /**
   * The matrix product; or, with the options, BLAS's gemm and gemv: alpha·this·other + beta·out. As in NumPy, either
   * side may be a vector, and axes before the last two are batches, which broadcast. To transpose, pass a `t()`.
   */
  matmul(other: Tensor | PackedWeights, options?: ScaledOptions): Tensor {
    const device = this.#device;
    const right =
      other instanceof PackedWeights
        ? { view: device.handleOf("matmul", other, "packed matrix").view, packedFrom: other.shape }
        : { view: device.viewOf("matmul", other) };
    return this.#result(product.matmul(device, this.#view, right, options), options);
  }

  get #view(): View {
    return this[HANDLE].view;
  }

  get #device(): Device {
    return this[HANDLE].device;
  }

  #input(call: string, operand: Operand): elementwise.Input {
    return elementwise.inputOf(this.#device, call, operand);
  }

  #map(call: string, fn: MapFunction, inputs: readonly elementwise.Input[], options?: OutOptions): Tensor {
    return this.#result(elementwise.map(this.#device, call, fn, inputs, options), options);
  }

  #result(view: View, options?: OutOptions): Tensor {
    // Importing the subclass would make a cycle.
    return options?.out ?? new (this.constructor as new (handle: Handle) => Tensor)(this.#device.own(view));
  }
}
