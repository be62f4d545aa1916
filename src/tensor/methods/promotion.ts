/**
 * The dtype that a call computes in: the latest of its operands' in the order int32, float32, float64.
 * A number counts as int32 if it is one, and otherwise as float32, so it never widens a float tensor.
 */

import { checkFinite, isInt32 } from "../../base/checks.js";
import type { DType } from "../../base/dtype.js";
import { ArgumentError } from "../../base/errors.js";
import type { Scaling } from "../../ops/builder.js";
import type { View } from "../../ops/view.js";

export function promote(operands: readonly (View | number)[], needsFloat = false): DType {
  let dtype: DType = needsFloat ? "float32" : "int32";
  for (const operand of operands) {
    const own = typeof operand !== "number" ? operand.dtype : isInt32(operand) ? "int32" : "float32";
    if (own === "float64" || dtype === "int32") dtype = own;
  }
  return dtype;
}

/** A float64 `out` widens the computation, which loses nothing. An int32 one cannot take a float result. */
export function resultDType(
  call: string,
  operands: readonly (View | number)[],
  out: View | undefined,
  needsFloat = false,
): DType {
  const dtype = out?.dtype === "float64" ? "float64" : promote(operands, needsFloat);
  if (out?.dtype !== "int32" || dtype === "int32") return dtype;
  throw new ArgumentError(`${call}: a ${dtype} result cannot be written to an int32 tensor. Use cast or copyFrom`);
}

export function checkScaling(call: string, { alpha = 1, beta = 0 }: Scaling): Required<Scaling> {
  return { alpha: checkFinite(`${call}: alpha`, alpha), beta: checkFinite(`${call}: beta`, beta) };
}

/** A scaled result is a float one. */
export function scales({ alpha, beta }: Required<Scaling>): boolean {
  return alpha !== 1 || beta !== 0;
}
