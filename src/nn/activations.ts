/** Each activation is one expression. `relu`, `sigmoid`, `tanh` and `softmax` are methods of a tensor. */

import { checkChoice, checkFinite, checkOptions } from "../base/checks.js";
import { ArgumentError } from "../base/errors.js";
import { apply, type Expression } from "../ops/expression.js";
import type { View } from "../ops/view.js";
import { FloatCall } from "../tensor/float-call.js";
import type { OutOptions, Tensor } from "../tensor/tensor.js";

/** The options of `gelu`. */
export interface GeluOptions extends OutOptions {
  /** "tanh" gives the approximation that GPT-2 uses; "none" by default. */
  readonly approximate?: "none" | "tanh";
}

/** The options of `softplus`. */
export interface SoftplusOptions extends OutOptions {
  /** The sharpness of the bend; 1 by default. */
  readonly beta?: number;
}

/** The options of `leakyRelu`. */
export interface LeakyReluOptions extends OutOptions {
  /** The factor on negative values; 0.01 by default. */
  readonly negativeSlope?: number;
}

/** The options of `elu`. */
export interface EluOptions extends OutOptions {
  /** Very negative values approach −alpha; 1 by default. */
  readonly alpha?: number;
}

function activate<Options extends OutOptions>(
  name: string,
  input: Tensor,
  options: Options | undefined,
  formula: (x: View, options: Partial<Options>) => Expression,
  ...names: (keyof Options & string)[]
): Tensor {
  const checked = checkOptions(name, options, [...names, "out"]);
  const call = new FloatCall(name, [input], checked.out);
  const x = call.read(input);
  const expression = formula(x, checked);
  return call.returning(x.shape, (out) => call.assign(out, expression));
}

/** log(1 + eˣ). The exponent is never positive, so neither it nor its gradient overflows. */
function logOnePlusExp(x: Expression): Expression {
  return apply("add", apply("max", x, 0), apply("log1p", apply("exp", apply("min", apply("neg", x), x))));
}

function hardGate(x: View): Expression {
  return apply("div", apply("clamp", apply("add", x, 3), 0, 6), 6);
}

/** x·Φ(x), where Φ is the standard normal distribution function. */
export function gelu(input: Tensor, options?: GeluOptions): Tensor {
  const formula = (x: View, { approximate = "none" }: GeluOptions) => {
    if (checkChoice("gelu: approximate", approximate, ["none", "tanh"]) === "none") {
      return apply("mul", x, apply("mulAdd", apply("erf", apply("mul", x, Math.SQRT1_2)), 0.5, 0.5));
    }
    // (1 + tanh u) / 2 is sigmoid(2u).
    const slope = Math.sqrt(8 / Math.PI);
    const doubled = apply("mul", x, apply("mulAdd", apply("mul", x, x), 0.044715 * slope, slope));
    return apply("mul", x, apply("sigmoid", doubled));
  };
  return activate("gelu", input, options, formula, "approximate");
}

/** x·sigmoid(x), also called swish. */
export function silu(input: Tensor, options?: OutOptions): Tensor {
  return activate("silu", input, options, (x) => apply("mul", x, apply("sigmoid", x)));
}

/** log(1 + exp(beta·x)) / beta, without overflow. */
export function softplus(input: Tensor, options?: SoftplusOptions): Tensor {
  const formula = (x: View, { beta = 1 }: SoftplusOptions) => {
    if (checkFinite("softplus: beta", beta) === 0) throw new ArgumentError("softplus: beta must not be 0");
    return beta === 1 ? logOnePlusExp(x) : apply("div", logOnePlusExp(apply("mul", x, beta)), beta);
  };
  return activate("softplus", input, options, formula, "beta");
}

/** log(sigmoid(x)), accurate even where the sigmoid underflows. */
export function logSigmoid(input: Tensor, options?: OutOptions): Tensor {
  return activate("logSigmoid", input, options, (x) => apply("neg", logOnePlusExp(apply("neg", x))));
}

/** x·tanh(softplus(x)) */
export function mish(input: Tensor, options?: OutOptions): Tensor {
  return activate("mish", input, options, (x) => apply("mul", x, apply("tanh", logOnePlusExp(x))));
}

/** x where it is positive, and otherwise negativeSlope·x. */
export function leakyRelu(input: Tensor, options?: LeakyReluOptions): Tensor {
  const formula = (x: View, { negativeSlope = 0.01 }: LeakyReluOptions) =>
    apply("where", apply("less", 0, x), x, apply("mul", x, checkFinite("leakyRelu: negativeSlope", negativeSlope)));
  return activate("leakyRelu", input, options, formula, "negativeSlope");
}

/** x where it is positive, and otherwise alpha·(eˣ − 1). */
export function elu(input: Tensor, options?: EluOptions): Tensor {
  const formula = (x: View, { alpha = 1 }: EluOptions) =>
    apply("mulAdd", apply("expm1", apply("min", x, 0)), checkFinite("elu: alpha", alpha), apply("relu", x));
  return activate("elu", input, options, formula, "alpha");
}

/** x / 6 + 1 / 2, brought within 0 to 1. */
export function hardSigmoid(input: Tensor, options?: OutOptions): Tensor {
  return activate("hardSigmoid", input, options, hardGate);
}

/** x·hardSigmoid(x) */
export function hardSwish(input: Tensor, options?: OutOptions): Tensor {
  return activate("hardSwish", input, options, (x) => apply("mul", x, hardGate(x)));
}
