import { isInteger } from "../../base/dtype.js";
import type { Formula, MapFunction } from "../../ops/elementwise.js";
import { REF } from "../memory/storage-ref.js";
import * as elementwise from "../methods/elementwise.js";
import { binary, mapped } from "./arithmetic.js";
import { computed, type TensorCore } from "./core.js";
import { FunctionMethods } from "./functions.js";
import type { Operand, OutOptions } from "./options.js";

/** Comparisons, tests and functions of bits, element by element. */
export abstract class LogicMethods<Self> extends FunctionMethods<Self> {
  /** 1 where this = other, and 0 elsewhere. */
  equal(other: Operand<Self>, options?: OutOptions<Self>): Self {
    return binary(this, "equal", other, options);
  }

  /** 1 where this ≠ other, and 0 elsewhere. */
  notEqual(other: Operand<Self>, options?: OutOptions<Self>): Self {
    return binary(this, "notEqual", other, options);
  }

  /** 1 where this < other, and 0 elsewhere. */
  less(other: Operand<Self>, options?: OutOptions<Self>): Self {
    return binary(this, "less", other, options);
  }

  /** 1 where this ≤ other, and 0 elsewhere. */
  lessEqual(other: Operand<Self>, options?: OutOptions<Self>): Self {
    return binary(this, "lessEqual", other, options);
  }

  /** 1 where this > other, and 0 elsewhere. */
  greater(other: Operand<Self>, options?: OutOptions<Self>): Self {
    return mapped(
      this,
      "greater",
      "less",
      [elementwise.inputOf(this[REF].device, "greater", other), this[REF].view],
      options,
    );
  }

  /** 1 where this ≥ other, and 0 elsewhere. */
  greaterEqual(other: Operand<Self>, options?: OutOptions<Self>): Self {
    return mapped(
      this,
      "greaterEqual",
      "lessEqual",
      [elementwise.inputOf(this[REF].device, "greaterEqual", other), this[REF].view],
      options,
    );
  }

  /** 1 where this is NaN, and 0 elsewhere. */
  isNaN(options?: OutOptions<Self>): Self {
    return test(this, "isNaN", ["notEqual", "a", "a"], options);
  }

  /** 1 where this is +∞ or −∞, and 0 elsewhere. */
  isInf(options?: OutOptions<Self>): Self {
    return test(this, "isInf", ["less", elementwise.IS_FINITE, ["equal", "a", "a"]], options);
  }

  /** 1 where this is neither infinite nor NaN, and 0 elsewhere. */
  isFinite(options?: OutOptions<Self>): Self {
    return test(this, "isFinite", elementwise.IS_FINITE, options);
  }

  /** 1 where this is negative or −0, and 0 elsewhere, as for any NaN. */
  signbit(options?: OutOptions<Self>): Self {
    return test(this, "signbit", ["less", isInteger(this.dtype) ? "a" : ["copysign", 1, "a"], 0], options);
  }

  /** 1 where this is 0, and 0 elsewhere. */
  logicalNot(options?: OutOptions<Self>): Self {
    return binary(this, "logicalNot", 0, options, "equal");
  }

  /** 1 where neither is 0, and 0 elsewhere. */
  logicalAnd(other: Operand<Self>, options?: OutOptions<Self>): Self {
    return test(this, "logicalAnd", ["mul", ["notEqual", "a", 0], ["notEqual", "b", 0]], options, other);
  }

  /** 1 where either is not 0, and 0 elsewhere. */
  logicalOr(other: Operand<Self>, options?: OutOptions<Self>): Self {
    return test(this, "logicalOr", ["max", ["notEqual", "a", 0], ["notEqual", "b", 0]], options, other);
  }

  /** 1 where exactly one is not 0, and 0 elsewhere. */
  logicalXor(other: Operand<Self>, options?: OutOptions<Self>): Self {
    return test(this, "logicalXor", ["notEqual", ["notEqual", "a", 0], ["notEqual", "b", 0]], options, other);
  }

  /** ~this, of int32. */
  bitwiseInvert(options?: OutOptions<Self>): Self {
    return bitwise(this, "bitwiseInvert", "bitwiseXor", -1, options);
  }

  /** this & other, of int32. */
  bitwiseAnd(other: Operand<Self>, options?: OutOptions<Self>): Self {
    return bitwise(this, "bitwiseAnd", "bitwiseAnd", other, options);
  }

  /** this | other, of int32. */
  bitwiseOr(other: Operand<Self>, options?: OutOptions<Self>): Self {
    return bitwise(this, "bitwiseOr", "bitwiseOr", other, options);
  }

  /** this ^ other, of int32. */
  bitwiseXor(other: Operand<Self>, options?: OutOptions<Self>): Self {
    return bitwise(this, "bitwiseXor", "bitwiseXor", other, options);
  }

  /** this << count, of int32. A count that is not from 0 to 31 gives 0. */
  bitwiseLeftShift(count: Operand<Self>, options?: OutOptions<Self>): Self {
    return bitwise(this, "bitwiseLeftShift", "leftShift", count, options);
  }

  /** this >> count, of int32. A count that is not from 0 to 31 leaves only the sign: 0 or −1. */
  bitwiseRightShift(count: Operand<Self>, options?: OutOptions<Self>): Self {
    return bitwise(this, "bitwiseRightShift", "rightShift", count, options);
  }
}

function test<Self>(
  tensor: TensorCore<Self>,
  call: string,
  formula: Formula,
  options?: OutOptions<Self>,
  ...others: Operand<Self>[]
): Self {
  const { device, view } = tensor[REF];
  // All that matters of a number is whether it is 0, which rounding it to the dtype could change.
  const inputs = others.map((other) =>
    typeof other === "number" ? Number(other !== 0) : elementwise.inputOf(device, call, other),
  );
  return computed(tensor, elementwise.compose(device, call, formula, [view, ...inputs], options, true), options);
}

function bitwise<Self>(
  tensor: TensorCore<Self>,
  call: string,
  fn: MapFunction,
  other: Operand<Self>,
  options?: OutOptions<Self>,
): Self {
  const { device, view } = tensor[REF];
  return computed(
    tensor,
    elementwise.bitwise(device, call, fn, [view, elementwise.inputOf(device, call, other)], options),
    options,
  );
}
