/**
 * The elementwise functions, from which expressions are made. To add one, give it a row here, a function of the same
 * name in assembly/kernels/elementwise.ts, and a line in src/backend/webgpu/kernels/map.ts.
 */

import { saturate, type TypedArray } from "../base/dtype.js";
import { erf, pow, sigmoid } from "./reference/math.js";

type Loop = (n: number, out: TypedArray, a: TypedArray, b: TypedArray, c: TypedArray) => void;

/** A formula in the inputs a, b and c, the result y, and the gradient g of that result. `["mul", "g", 2]` is g·2. */
export type Formula = number | "a" | "b" | "c" | "y" | "g" | readonly [string, Formula, Formula?, Formula?];

export interface ElementwiseFunction {
  /** The gradient of each input, so its length is the number of inputs. At a tie, the first input gets it all. */
  readonly derivative: readonly Formula[];
  /** The reference. Each function has a loop of its own, since a shared one would make a call for every element. */
  readonly loop: Loop;
  /** Present if it is defined on int32: `true` if `loop` is right for that too, and otherwise a loop of its own. */
  readonly integers?: true | Loop;
  /** How many units in the last place a kernel may be from the reference. By default, none. */
  readonly ulps?: number;
  /** Its cost, counted in additions, which decides how threads share it. By default, one. */
  readonly cost?: number;
}

// biome-ignore format: a table
const FUNCTIONS = {
  /** As the only function of an op, it converts from any dtype. To int32 it truncates and saturates, and NaN gives 0. */
  copy:      { derivative: ["g"],
               loop: (n, out, a) => { for (let i = 0; i < n; i++) out[i] = a[i]; },
               integers: (n, out, a) => { for (let i = 0; i < n; i++) out[i] = saturate(a[i]); } },
  neg:       { derivative: [["neg", "g"]], integers: true,
               loop: (n, out, a) => { for (let i = 0; i < n; i++) out[i] = -a[i]; } },
  abs:       { derivative: [["mul", "g", ["sub", ["less", 0, "a"], ["less", "a", 0]]]], integers: true,
               loop: (n, out, a) => { for (let i = 0; i < n; i++) out[i] = Math.abs(a[i]); } },
  relu:      { derivative: [["where", "y", "g", 0]], integers: true,
               loop: (n, out, a) => { for (let i = 0; i < n; i++) out[i] = Math.max(a[i], 0); } },
  floor:     { derivative: [0], integers: true,
               loop: (n, out, a) => { for (let i = 0; i < n; i++) out[i] = Math.floor(a[i]); } },
  sqrt:      { derivative: [["div", "g", ["mul", 2, "y"]]],
               loop: (n, out, a) => { for (let i = 0; i < n; i++) out[i] = Math.sqrt(a[i]); } },
  exp:       { derivative: [["mul", "g", "y"]], ulps: 2, cost: 6,
               loop: (n, out, a) => { for (let i = 0; i < n; i++) out[i] = Math.exp(a[i]); } },
  log:       { derivative: [["div", "g", "a"]], ulps: 2, cost: 8,
               loop: (n, out, a) => { for (let i = 0; i < n; i++) out[i] = Math.log(a[i]); } },
  sin:       { derivative: [["mul", "g", ["cos", "a"]]], ulps: 2, cost: 24,
               loop: (n, out, a) => { for (let i = 0; i < n; i++) out[i] = Math.sin(a[i]); } },
  cos:       { derivative: [["mul", "g", ["neg", ["sin", "a"]]]], ulps: 2, cost: 24,
               loop: (n, out, a) => { for (let i = 0; i < n; i++) out[i] = Math.cos(a[i]); } },
  tanh:      { derivative: [["tanhGradient", "y", "g"]], ulps: 3, cost: 8,
               loop: (n, out, a) => { for (let i = 0; i < n; i++) out[i] = Math.tanh(a[i]); } },
  sigmoid:   { derivative: [["sigmoidGradient", "y", "g"]], ulps: 3, cost: 8,
               loop: (n, out, a) => { for (let i = 0; i < n; i++) out[i] = sigmoid(a[i]); } },
  erf:       { derivative: [["mul", "g", ["mul", 2 / Math.sqrt(Math.PI), ["exp", ["neg", ["mul", "a", "a"]]]]]], ulps: 3, cost: 16,
               loop: (n, out, a) => { for (let i = 0; i < n; i++) out[i] = erf(a[i]); } },

  /** Integer arithmetic wraps. */
  add:       { derivative: ["g", "g"], integers: true,
               loop: (n, out, a, b) => { for (let i = 0; i < n; i++) out[i] = a[i] + b[i]; } },
  sub:       { derivative: ["g", ["neg", "g"]], integers: true,
               loop: (n, out, a, b) => { for (let i = 0; i < n; i++) out[i] = a[i] - b[i]; } },
  mul:       { derivative: [["mul", "g", "b"], ["mul", "g", "a"]],
               loop: (n, out, a, b) => { for (let i = 0; i < n; i++) out[i] = a[i] * b[i]; },
               integers: (n, out, a, b) => { for (let i = 0; i < n; i++) out[i] = Math.imul(a[i], b[i]); } },
  div:       { derivative: [["div", "g", "b"], ["mul", "g", ["neg", ["div", "y", "b"]]]],
               loop: (n, out, a, b) => { for (let i = 0; i < n; i++) out[i] = a[i] / b[i]; } },
  pow:       { derivative: [["mul", "g", ["where", "b", ["mul", "b", ["pow", "a", ["sub", "b", 1]]], 0]],
                            ["mul", "g", ["where", "a", ["mul", "y", ["log", "a"]], 0]]], ulps: 4, cost: 48,
               loop: (n, out, a, b) => { for (let i = 0; i < n; i++) out[i] = pow(a[i], b[i]); } },
  /** min, max, relu and clamp give NaN if any input is NaN. */
  min:       { derivative: [["where", ["less", "b", "a"], 0, "g"], ["where", ["less", "b", "a"], "g", 0]], integers: true,
               loop: (n, out, a, b) => { for (let i = 0; i < n; i++) out[i] = Math.min(a[i], b[i]); } },
  max:       { derivative: [["where", ["less", "a", "b"], 0, "g"], ["where", ["less", "a", "b"], "g", 0]], integers: true,
               loop: (n, out, a, b) => { for (let i = 0; i < n; i++) out[i] = Math.max(a[i], b[i]); } },
  /** Comparisons give 1 or 0. */
  equal:     { derivative: [0, 0], integers: true,
               loop: (n, out, a, b) => { for (let i = 0; i < n; i++) out[i] = a[i] === b[i] ? 1 : 0; } },
  notEqual:  { derivative: [0, 0], integers: true,
               loop: (n, out, a, b) => { for (let i = 0; i < n; i++) out[i] = a[i] !== b[i] ? 1 : 0; } },
  less:      { derivative: [0, 0], integers: true,
               loop: (n, out, a, b) => { for (let i = 0; i < n; i++) out[i] = a[i] < b[i] ? 1 : 0; } },
  lessEqual: { derivative: [0, 0], integers: true,
               loop: (n, out, a, b) => { for (let i = 0; i < n; i++) out[i] = a[i] <= b[i] ? 1 : 0; } },
  /** These take the gradient b back through a sigmoid, or a tanh, whose result was a. */
  sigmoidGradient: { derivative: [["mul", ["mul", "g", "b"], ["mulAdd", -2, "a", 1]], ["sigmoidGradient", "a", "g"]], ulps: 2,
               loop: (n, out, a, b) => { for (let i = 0; i < n; i++) out[i] = b[i] * (a[i] * (1 - a[i])); } },
  tanhGradient: { derivative: [["mul", ["mul", "g", "b"], ["mul", -2, "a"]], ["tanhGradient", "a", "g"]], ulps: 2,
               loop: (n, out, a, b) => { for (let i = 0; i < n; i++) out[i] = b[i] * (1 - a[i] * a[i]); } },

  mulAdd:    { derivative: [["mul", "g", "b"], ["mul", "g", "a"], "g"], ulps: 1,
               loop: (n, out, a, b, c) => { for (let i = 0; i < n; i++) out[i] = a[i] * b[i] + c[i]; },
               integers: (n, out, a, b, c) => { for (let i = 0; i < n; i++) out[i] = Math.imul(a[i], b[i]) + c[i]; } },
  where:     { derivative: [0, ["where", "a", "g", 0], ["where", "a", 0, "g"]], integers: true,
               loop: (n, out, a, b, c) => { for (let i = 0; i < n; i++) out[i] = a[i] !== 0 ? b[i] : c[i]; } },
  /** min(max(a, b), c), so c wins where b > c. */
  clamp:     { derivative: [["where", ["mul", ["lessEqual", "b", "a"], ["lessEqual", "a", "c"]], "g", 0],
                            ["where", ["mul", ["less", "a", "b"], ["lessEqual", "b", "c"]], "g", 0],
                            ["where", ["less", "c", ["max", "a", "b"]], "g", 0]], integers: true,
               loop: (n, out, a, b, c) => { for (let i = 0; i < n; i++) out[i] = Math.min(Math.max(a[i], b[i]), c[i]); } },
} satisfies Record<string, ElementwiseFunction>;

export type MapFunction = keyof typeof FUNCTIONS;

export const ELEMENTWISE: Readonly<Record<MapFunction, ElementwiseFunction>> = FUNCTIONS;

export function arityOf(fn: MapFunction): number {
  return ELEMENTWISE[fn].derivative.length;
}
