/**
 * The dtype that a call computes in: the widest of its operands', in the order int32, float32, float64.
 * uint8 counts as int32, so that it never wraps at 256. Only a call that just moves elements keeps it.
 * A number counts as int32 if it is one, and otherwise as float32, so it never widens a float tensor.
 * Integers are an exception: their sums, and their arithmetic with an integer past int32, are float64.
 */

import { checkFinite, isInt32 } from "../../base/checks.js";
import { type DType, isInteger } from "../../base/dtype.js";
import { ArgumentError } from "../../base/errors.js";
import type { Scaling } from "../../ops/builder.js";
import type { View } from "../../ops/view.js";
import { type Call, notBytes } from "./call.js";

export function promote(operands: readonly (View | number)[], needsFloat = false): DType {
  let dtype: DType = needsFloat ? "float32" : "int32";
  for (const operand of operands) {
    const own = typeof operand !== "number" ? operand.dtype : isInt32(operand) ? "int32" : "float32";
    if (own === "float64" || (own === "float32" && dtype === "int32")) dtype = own;
  }
  return dtype;
}

function areIntegers(operands: readonly (View | number)[]): boolean {
  return operands.every((operand) =>
    typeof operand === "number" ? Number.isSafeInteger(operand) : isInteger(operand.dtype),
  );
}

/** A float64 `out` widens the computation, which loses nothing. An int32 one cannot take a float result. */
export function resultDType(
  call: Call,
  operands: readonly (View | number)[],
  out: View | undefined,
  needsFloat = false,
): DType {
  let dtype = out?.dtype === "float64" ? "float64" : promote(operands, needsFloat);
  if (dtype === "float32" && !needsFloat && areIntegers(operands)) dtype = call.device.widestFloat;
  if (out?.dtype === "uint8") throw notBytes(call.name, dtype);
  if (out?.dtype !== "int32" || dtype === "int32") return dtype;
  throw new ArgumentError(`${call.name}: a ${dtype} result cannot be written to an int32 tensor. Use cast or copyFrom`);
}

/** As `resultDType`, for a call whose result holds only elements of its `sources`. */
export function movedDType(call: Call, sources: readonly View[], out: View | undefined): DType {
  const keepsBytes = [...sources, out ?? sources[0]].every(({ dtype }) => dtype === "uint8");
  return keepsBytes ? "uint8" : resultDType(call, sources, out);
}

/** As `resultDType`, for a call that adds up many terms. In int32 they would wrap, and in float32 be rounded. */
export function sumDType(call: Call, operands: readonly View[], out: View | undefined, needsFloat = false): DType {
  const dtype = resultDType(call, operands, out, needsFloat);
  return areIntegers(operands) ? call.device.widestFloat : dtype;
}

export function checkScaling(call: string, { alpha = 1, beta = 0 }: Scaling): Required<Scaling> {
  return { alpha: checkFinite(`${call}: alpha`, alpha), beta: checkFinite(`${call}: beta`, beta) };
}

/** Whether alpha or beta has any effect, which makes the result a float. */
export function scales({ alpha, beta }: Required<Scaling>): boolean {
  return alpha !== 1 || beta !== 0;
}
