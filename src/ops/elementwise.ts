/**
 * The elementwise functions, from which expressions are made. To add one, give it a row here, a function of the same
 * name in assembly/kernels/elementwise.ts, and a line in src/backend/webgpu/kernels/map.ts.
 */

import { saturate, type TypedArray } from "../base/dtype.js";
import * as math from "./reference/math.js";

type Loop = (n: number, out: TypedArray, a: TypedArray, b: TypedArray, c: TypedArray) => void;

/** A formula in the inputs a, b and c, the result y, and the gradient g of that result. `["mul", "g", 2]` is g·2. */
export type Formula = number | "a" | "b" | "c" | "y" | "g" | readonly [string, Formula, Formula?, Formula?];

export interface ElementwiseFunction {
  /** The gradient of each input, so its length is the number of inputs. At a tie, the first input gets it all. */
  readonly derivative: readonly Formula[];
  /** The reference. A common function has a loop of its own, since a shared one would make a call for every element. */
  readonly loop: Loop;
  /** Present if it is defined on int32: `true` if `loop` is right for that too, and otherwise a loop of its own. */
  readonly integers?: true | Loop;
  /** `false` if it is defined only on int32. */
  readonly floats?: false;
  /** How many units in the last place a kernel may be from the reference. By default, none. */
  readonly ulps?: number;
  /** Its cost, counted in additions, which decides how threads share it. By default, one. */
  readonly cost?: number;
}

/** The loop of a function that costs much more than a call does, or is seldom used. */
function each(fn: (a: number, b: number) => number): Loop {
  return (n, out, a, b = a) => {
    for (let i = 0; i < n; i++) out[i] = fn(a[i], b[i]);
  };
}

const ONE_LESS_SQUARE: Formula = ["mul", ["sub", 1, "a"], ["add", 1, "a"]];
const RADIUS: Formula = ["hypot", "a", "b"];
const BITWISE = { derivative: [0, 0], integers: true, floats: false } as const;

// biome-ignore format: a table
const FUNCTIONS = {
  /** As the only function of an op, it converts from any dtype. To int32 it truncates, and to uint8 it rounds halves to even.
   * Both saturate, and make NaN 0. */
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
               loop: (n, out, a) => { for (let i = 0; i < n; i++) out[i] = math.sigmoid(a[i]); } },
  erf:       { derivative: [["mul", "g", ["mul", 2 / Math.sqrt(Math.PI), ["exp", ["neg", ["mul", "a", "a"]]]]]], ulps: 3, cost: 16,
               loop: (n, out, a) => { for (let i = 0; i < n; i++) out[i] = math.erf(a[i]); } },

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
  pow:       { derivative: [["mul", ["mul", "g", "b"], ["pow", "a", ["sub", "b", ["notEqual", "b", 0]]]],
                            ["mul", "g", ["where", "a", ["mul", "y", ["log", "a"]], 0]]], ulps: 4, cost: 48,
               loop: (n, out, a, b) => { for (let i = 0; i < n; i++) out[i] = math.pow(a[i], b[i]); } },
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

  /** Halves go to the even integer. */
  round:     { derivative: [0], loop: each(math.roundToEven) },
  sign:      { derivative: [0], integers: true, loop: each((a) => Math.sign(a) + 0) },
  copysign:  { derivative: [["mul", "g", ["sign", ["mul", ["sign", "a"], "y"]]], 0], loop: each(math.copysign) },
  nextafter: { derivative: ["g", 0],
               loop: (n, out, a, b) => { for (let i = 0; i < n; i++) out[i] = math.nextafter(a[i], b[i], out.BYTES_PER_ELEMENT); } },
  /** As in Python, the quotient is rounded down. An integer divided by 0 gives 0, and leaves 0. */
  floorDivide: { derivative: [0, 0], ulps: 1, cost: 24, loop: each(math.floorDivide), integers: true },
  remainder: { derivative: ["g", ["neg", ["mul", "g", ["floorDivide", "a", "b"]]]], cost: 24, loop: each(math.remainder), integers: true },

  expm1:     { derivative: [["mul", "g", ["exp", "a"]]], ulps: 3, cost: 8, loop: each(Math.expm1) },
  log1p:     { derivative: [["div", "g", ["add", 1, "a"]]], ulps: 3, cost: 12, loop: each(Math.log1p) },
  log2:      { derivative: [["div", ["mul", "g", Math.LOG2E], "a"]], ulps: 3, cost: 10, loop: each(Math.log2) },
  log10:     { derivative: [["div", ["mul", "g", Math.LOG10E], "a"]], ulps: 3, cost: 10, loop: each(Math.log10) },
  logAddExp: { derivative: [["mul", "g", ["sigmoid", ["sub", "a", "b"]]], ["mul", "g", ["sigmoid", ["sub", "b", "a"]]]],
               ulps: 3, cost: 20, loop: each(math.logAddExp) },
  tan:       { derivative: [["mul", "g", ["mulAdd", "y", "y", 1]]], ulps: 4, cost: 48, loop: each(Math.tan) },
  asin:      { derivative: [["div", "g", ["sqrt", ONE_LESS_SQUARE]]], ulps: 4, cost: 16, loop: each(Math.asin) },
  acos:      { derivative: [["neg", ["div", "g", ["sqrt", ONE_LESS_SQUARE]]]], ulps: 4, cost: 16, loop: each(Math.acos) },
  atan2:     { derivative: [["mul", "g", ["div", ["div", "b", RADIUS], RADIUS]], ["mul", "g", ["div", ["div", ["neg", "a"], RADIUS], RADIUS]]],
               ulps: 3, cost: 12, loop: each(Math.atan2) },
  hypot:     { derivative: [["mul", "g", ["where", "y", ["div", "a", "y"], 0]], ["mul", "g", ["where", "y", ["div", "b", "y"], 0]]],
               ulps: 2, cost: 6, loop: each(Math.hypot) },
  sinh:      { derivative: [["mul", "g", ["cosh", "a"]]], ulps: 4, cost: 12, loop: each(Math.sinh) },
  cosh:      { derivative: [["mul", "g", ["sinh", "a"]]], ulps: 4, cost: 12, loop: each(Math.cosh) },
  asinh:     { derivative: [["div", "g", ["hypot", "a", 1]]], ulps: 4, cost: 16, loop: each(Math.asinh) },
  acosh:     { derivative: [["div", "g", ["mul", ["sqrt", ["sub", "a", 1]], ["sqrt", ["add", "a", 1]]]]], ulps: 4, cost: 16, loop: each(Math.acosh) },
  atanh:     { derivative: [["div", "g", ONE_LESS_SQUARE]], ulps: 4, cost: 16, loop: each(Math.atanh) },

  bitwiseAnd: { ...BITWISE, loop: each((a, b) => a & b) },
  bitwiseOr:  { ...BITWISE, loop: each((a, b) => a | b) },
  bitwiseXor: { ...BITWISE, loop: each((a, b) => a ^ b) },
  /** A count that is not from 0 to 31 shifts all the bits out. */
  leftShift:  { ...BITWISE, cost: 4, loop: each((a, b) => (b >>> 5 ? 0 : a << b)) },
  rightShift: { ...BITWISE, cost: 4, loop: each((a, b) => a >> (b >>> 5 ? 31 : b)) },
} satisfies Record<string, ElementwiseFunction>;

export type MapFunction = keyof typeof FUNCTIONS;

export const ELEMENTWISE: Readonly<Record<MapFunction, ElementwiseFunction>> = FUNCTIONS;

export function arityOf(fn: MapFunction): number {
  return ELEMENTWISE[fn].derivative.length;
}
