import { isInteger } from "../../base/dtype.js";
import type { Formula, MapFunction } from "../../ops/elementwise.js";
import { REF } from "../memory/storage-ref.js";
import * as elementwise from "../methods/elementwise.js";

import { computed, type TensorCore } from "./core.js";
import type { Operand, OutOptions, ScaledOptions } from "./options.js";
import { TransferMethods } from "./transfer.js";

/** Arithmetic and rounding, element by element. */
export abstract class ArithmeticMethods<Self> extends TransferMethods<Self> {
  /** this + other, element by element. Here and in all that take an `Operand`, shapes broadcast as in NumPy. */
  add(other: Operand<Self>, options?: OutOptions<Self>): Self {
    return binary(this, "add", other, options);
  }

  /** this − other */
  sub(other: Operand<Self>, options?: OutOptions<Self>): Self {
    return binary(this, "sub", other, options);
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
    return binary(this, "div", other, options);
  }

  /** this / other, rounded down, as Python's `//`. For int32, dividing by 0 gives 0. */
  floorDivide(other: Operand<Self>, options?: OutOptions<Self>): Self {
    return binary(this, "floorDivide", other, options);
  }

  /** What `floorDivide` leaves. It has the sign of `other`, as Python's `%` and unlike JavaScript's. */
  remainder(other: Operand<Self>, options?: OutOptions<Self>): Self {
    return binary(this, "remainder", other, options);
  }

  /** this to the power of `exponent`, in floating point. */
  pow(exponent: Operand<Self>, options?: OutOptions<Self>): Self {
    return computed(
      this,
      elementwise.pow(
        this[REF].device,
        this[REF].view,
        elementwise.inputOf(this[REF].device, "pow", exponent),
        options,
      ),
      options,
    );
  }

  /** The lesser of each two elements, or NaN if either is. */
  minimum(other: Operand<Self>, options?: OutOptions<Self>): Self {
    return binary(this, "minimum", other, options, "min");
  }

  /** The greater of each two elements, or NaN if either is. */
  maximum(other: Operand<Self>, options?: OutOptions<Self>): Self {
    return binary(this, "maximum", other, options, "max");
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
    return unary(this, "neg", options);
  }

  /** |x| */
  abs(options?: OutOptions<Self>): Self {
    return unary(this, "abs", options);
  }

  /** 1 / x */
  reciprocal(options?: OutOptions<Self>): Self {
    return mapped(this, "reciprocal", "div", [1, this[REF].view], options);
  }

  /** Each element rounded down. */
  floor(options?: OutOptions<Self>): Self {
    return unary(this, "floor", options);
  }

  /** Each element rounded up. */
  ceil(options?: OutOptions<Self>): Self {
    return rounded(this, "ceil", ["neg", ["floor", ["neg", "a"]]], options);
  }

  /** Each element rounded towards 0. */
  trunc(options?: OutOptions<Self>): Self {
    return rounded(this, "trunc", ["copysign", ["floor", ["abs", "a"]], "a"], options);
  }

  /** The nearest integer. A half goes to the even one, unlike in `Math.round`. */
  round(options?: OutOptions<Self>): Self {
    return rounded(this, "round", ["round", "a"], options);
  }

  /** −1, 0 or 1, or NaN for NaN. */
  sign(options?: OutOptions<Self>): Self {
    return unary(this, "sign", options);
  }

  /** x². That of int32 is int32, and wraps. */
  square(options?: OutOptions<Self>): Self {
    return mapped(this, "square", "mul", [this[REF].view, this[REF].view], options);
  }

  /** The magnitude of this with the sign of `other`, in floating point. */
  copysign(other: Operand<Self>, options?: OutOptions<Self>): Self {
    return binary(this, "copysign", other, options);
  }

  /** The next float after this in the direction of `other`. */
  nextafter(other: Operand<Self>, options?: OutOptions<Self>): Self {
    return binary(this, "nextafter", other, options);
  }
}

/** @internal */
export function mapped<Self>(
  tensor: TensorCore<Self>,
  call: string,
  fn: MapFunction,
  inputs: readonly elementwise.Input[],
  options?: OutOptions<Self>,
): Self {
  return computed(tensor, elementwise.map(tensor[REF].device, call, fn, inputs, options), options);
}

/** @internal */
export function unary<Self>(tensor: TensorCore<Self>, fn: MapFunction, options?: OutOptions<Self>): Self {
  return mapped(tensor, fn, fn, [tensor[REF].view], options);
}

/** @internal */
export function binary<Self>(
  tensor: TensorCore<Self>,
  call: string,
  other: unknown,
  options?: OutOptions<Self>,
  fn = call as MapFunction,
): Self {
  const { device, view } = tensor[REF];
  return mapped(tensor, call, fn, [view, elementwise.inputOf(device, call, other)], options);
}

function rounded<Self>(tensor: TensorCore<Self>, call: string, formula: Formula, options?: OutOptions<Self>): Self {
  const { device, view } = tensor[REF];
  return computed(
    tensor,
    elementwise.compose(device, call, isInteger(view.dtype) ? ["floor", "a"] : formula, [view], options),
    options,
  );
}
