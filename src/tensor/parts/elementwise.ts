import type { MapFunction } from "../../ops/elementwise.js";
import { REF } from "../memory/storage-ref.js";
import * as elementwise from "../methods/elementwise.js";

import { computed } from "./core.js";
import type { Operand, OutOptions, ScaledOptions } from "./options.js";
import { TransferMethods } from "./transfer.js";

/** Functions of one element from each operand. */
export abstract class ElementwiseMethods<Self> extends TransferMethods<Self> {
  /** this + other, element by element. Here and in all that take an `Operand`, shapes broadcast as in NumPy. */
  add(other: Operand<Self>, options?: OutOptions<Self>): Self {
    return this.#binary("add", "add", other, options);
  }

  /** this − other */
  sub(other: Operand<Self>, options?: OutOptions<Self>): Self {
    return this.#binary("sub", "sub", other, options);
  }

  /** this·other; or, with the options, alpha·this·other + beta·out. */
  mul(other: Operand<Self>, options?: ScaledOptions<Self>): Self {
    return computed(
      this,
      elementwise.multiply(
        this[REF].device,
        this[REF].view,
        elementwise.inputOf(this[REF].device, "mul", other),
        options,
      ),
      options,
    );
  }

  /** this / other, in floating point even for int32. */
  div(other: Operand<Self>, options?: OutOptions<Self>): Self {
    return this.#binary("div", "div", other, options);
  }

  /** this to the power of `exponent`, in floating point. */
  pow(exponent: Operand<Self>, options?: OutOptions<Self>): Self {
    return this.#binary("pow", "pow", exponent, options);
  }

  /** The lesser of each two elements, or NaN if either is. */
  minimum(other: Operand<Self>, options?: OutOptions<Self>): Self {
    return this.#binary("minimum", "min", other, options);
  }

  /** The greater of each two elements, or NaN if either is. */
  maximum(other: Operand<Self>, options?: OutOptions<Self>): Self {
    return this.#binary("maximum", "max", other, options);
  }

  /** Each element brought within `min` to `max`. Use an infinity for an open end. */
  clamp(min: Operand<Self>, max: Operand<Self>, options?: OutOptions<Self>): Self {
    return computed(
      this,
      elementwise.clamp(
        this[REF].device,
        this[REF].view,
        elementwise.inputOf(this[REF].device, "clamp", min),
        elementwise.inputOf(this[REF].device, "clamp", max),
        options,
      ),
      options,
    );
  }

  /** The same elements, with `to` in place of each that equals `from`. NaN matches NaN. */
  replace(from: number, to: number, options?: OutOptions<Self>): Self {
    return computed(this, elementwise.replace(this[REF].device, this[REF].view, from, to, options), options);
  }

  /** −x */
  neg(options?: OutOptions<Self>): Self {
    return this.#unary("neg", "neg", options);
  }

  /** |x| */
  abs(options?: OutOptions<Self>): Self {
    return this.#unary("abs", "abs", options);
  }

  /** 1 / x */
  reciprocal(options?: OutOptions<Self>): Self {
    return this.#map("reciprocal", "div", [1, this[REF].view], options);
  }

  /** Each element rounded down. */
  floor(options?: OutOptions<Self>): Self {
    return this.#unary("floor", "floor", options);
  }

  /** √x */
  sqrt(options?: OutOptions<Self>): Self {
    return this.#unary("sqrt", "sqrt", options);
  }

  /** eˣ */
  exp(options?: OutOptions<Self>): Self {
    return this.#unary("exp", "exp", options);
  }

  /** The natural logarithm. */
  log(options?: OutOptions<Self>): Self {
    return this.#unary("log", "log", options);
  }

  /** The sine of radians. */
  sin(options?: OutOptions<Self>): Self {
    return this.#unary("sin", "sin", options);
  }

  /** The cosine of radians. */
  cos(options?: OutOptions<Self>): Self {
    return this.#unary("cos", "cos", options);
  }

  /** The hyperbolic tangent. */
  tanh(options?: OutOptions<Self>): Self {
    return this.#unary("tanh", "tanh", options);
  }

  /** 1 / (1 + e⁻ˣ) */
  sigmoid(options?: OutOptions<Self>): Self {
    return this.#unary("sigmoid", "sigmoid", options);
  }

  /** The error function. */
  erf(options?: OutOptions<Self>): Self {
    return this.#unary("erf", "erf", options);
  }

  /** max(x, 0) */
  relu(options?: OutOptions<Self>): Self {
    return this.#unary("relu", "relu", options);
  }

  /** 1 where this = other, and 0 elsewhere. */
  equal(other: Operand<Self>, options?: OutOptions<Self>): Self {
    return this.#binary("equal", "equal", other, options);
  }

  /** 1 where this ≠ other, and 0 elsewhere. */
  notEqual(other: Operand<Self>, options?: OutOptions<Self>): Self {
    return this.#binary("notEqual", "notEqual", other, options);
  }

  /** 1 where this < other, and 0 elsewhere. */
  less(other: Operand<Self>, options?: OutOptions<Self>): Self {
    return this.#binary("less", "less", other, options);
  }

  /** 1 where this ≤ other, and 0 elsewhere. */
  lessEqual(other: Operand<Self>, options?: OutOptions<Self>): Self {
    return this.#binary("lessEqual", "lessEqual", other, options);
  }

  /** 1 where this > other, and 0 elsewhere. */
  greater(other: Operand<Self>, options?: OutOptions<Self>): Self {
    return this.#map(
      "greater",
      "less",
      [elementwise.inputOf(this[REF].device, "greater", other), this[REF].view],
      options,
    );
  }

  /** 1 where this ≥ other, and 0 elsewhere. */
  greaterEqual(other: Operand<Self>, options?: OutOptions<Self>): Self {
    return this.#map(
      "greaterEqual",
      "lessEqual",
      [elementwise.inputOf(this[REF].device, "greaterEqual", other), this[REF].view],
      options,
    );
  }

  #unary(call: string, fn: MapFunction, options?: OutOptions<Self>): Self {
    return this.#map(call, fn, [this[REF].view], options);
  }

  #binary(call: string, fn: MapFunction, other: Operand<Self>, options?: OutOptions<Self>): Self {
    return this.#map(call, fn, [this[REF].view, elementwise.inputOf(this[REF].device, call, other)], options);
  }

  #map(call: string, fn: MapFunction, inputs: readonly elementwise.Input[], options?: OutOptions<Self>): Self {
    return computed(this, elementwise.map(this[REF].device, call, fn, inputs, options), options);
  }
}
