/**
 * The elementwise functions, from which expressions are made. To add one, give it a row here, a function of the same
 * name in assembly/kernels/elementwise.ts, and a line in reference/elementwise.ts and in src/backend/webgpu/kernels/map.ts.
 */

/** A formula in the inputs a, b and c, the result y, and the gradient g of that result. `["mul", "g", 2]` is g·2. */
export type Formula = number | "a" | "b" | "c" | "y" | "g" | readonly [string, Formula, Formula?, Formula?];

export interface ElementwiseFunction {
  /** The gradient of each input, so its length is the number of inputs. At a tie, the first input gets it all. */
  readonly derivative: readonly Formula[];
  /** Whether it is defined on int32. */
  readonly integers?: true;
  /** `false` if it is defined only on int32. */
  readonly floats?: false;
  /** How many units in the last place a kernel may be from the reference. By default, none. */
  readonly ulps?: number;
  /** Its cost, counted in additions, which decides how threads share it. By default, one. */
  readonly cost?: number;
}

const ONE_LESS_SQUARE: Formula = ["mul", ["sub", 1, "a"], ["add", 1, "a"]];
const RADIUS: Formula = ["hypot", "a", "b"];
const BITWISE = { derivative: [0, 0], integers: true, floats: false } as const;

// biome-ignore format: a table
const FUNCTIONS = {
  /**
   * As the only function of an op, it converts from any dtype. To int32 it truncates, and to uint8 it rounds halves to even.
   * Both saturate, and make NaN 0.
   */
  copy:      { derivative: ["g"], integers: true },
  neg:       { derivative: [["neg", "g"]], integers: true },
  abs:       { derivative: [["mul", "g", ["sub", ["less", 0, "a"], ["less", "a", 0]]]], integers: true },
  relu:      { derivative: [["where", "y", "g", 0]], integers: true },
  floor:     { derivative: [0], integers: true },
  sqrt:      { derivative: [["div", "g", ["mul", 2, "y"]]] },
  exp:       { derivative: [["mul", "g", "y"]], ulps: 2, cost: 6 },
  log:       { derivative: [["div", "g", "a"]], ulps: 2, cost: 8 },
  sin:       { derivative: [["mul", "g", ["cos", "a"]]], ulps: 2, cost: 24 },
  cos:       { derivative: [["mul", "g", ["neg", ["sin", "a"]]]], ulps: 2, cost: 24 },
  tanh:      { derivative: [["tanhGradient", "y", "g"]], ulps: 3, cost: 8 },
  sigmoid:   { derivative: [["sigmoidGradient", "y", "g"]], ulps: 3, cost: 8 },
  erf:       { derivative: [["mul", "g", ["mul", 2 / Math.sqrt(Math.PI), ["exp", ["neg", ["mul", "a", "a"]]]]]], ulps: 3, cost: 16 },

  /** Integer arithmetic wraps. */
  add:       { derivative: ["g", "g"], integers: true },
  sub:       { derivative: ["g", ["neg", "g"]], integers: true },
  mul:       { derivative: [["mul", "g", "b"], ["mul", "g", "a"]], integers: true },
  div:       { derivative: [["div", "g", "b"], ["mul", "g", ["neg", ["div", "y", "b"]]]] },
  pow:       { derivative: [["mul", ["mul", "g", "b"], ["pow", "a", ["sub", "b", ["notEqual", "b", 0]]]],
                            ["mul", "g", ["where", "a", ["mul", "y", ["log", "a"]], 0]]], ulps: 4, cost: 48 },
  /** min, max, relu and clamp give NaN if any input is NaN. */
  min:       { derivative: [["where", ["less", "b", "a"], 0, "g"], ["where", ["less", "b", "a"], "g", 0]], integers: true },
  max:       { derivative: [["where", ["less", "a", "b"], 0, "g"], ["where", ["less", "a", "b"], "g", 0]], integers: true },
  /** Comparisons give 1 or 0. */
  equal:     { derivative: [0, 0], integers: true },
  notEqual:  { derivative: [0, 0], integers: true },
  less:      { derivative: [0, 0], integers: true },
  lessEqual: { derivative: [0, 0], integers: true },
  /** These take the gradient b back through a sigmoid, or a tanh, whose result was a. */
  sigmoidGradient: { derivative: [["mul", ["mul", "g", "b"], ["mulAdd", -2, "a", 1]], ["sigmoidGradient", "a", "g"]], ulps: 2 },
  tanhGradient: { derivative: [["mul", ["mul", "g", "b"], ["mul", -2, "a"]], ["tanhGradient", "a", "g"]], ulps: 2 },

  mulAdd:    { derivative: [["mul", "g", "b"], ["mul", "g", "a"], "g"], ulps: 1, integers: true },
  where:     { derivative: [0, ["where", "a", "g", 0], ["where", "a", 0, "g"]], integers: true },
  /** min(max(a, b), c), so c wins where b > c. */
  clamp:     { derivative: [["where", ["mul", ["lessEqual", "b", "a"], ["lessEqual", "a", "c"]], "g", 0],
                            ["where", ["mul", ["less", "a", "b"], ["lessEqual", "b", "c"]], "g", 0],
                            ["where", ["less", "c", ["max", "a", "b"]], "g", 0]], integers: true },

  /** Halves go to the even integer. */
  round:     { derivative: [0] },
  sign:      { derivative: [0], integers: true },
  copysign:  { derivative: [["mul", "g", ["sign", ["mul", ["sign", "a"], "y"]]], 0] },
  nextafter: { derivative: ["g", 0] },
  /** As in Python, the quotient is rounded down. An integer divided by 0 gives 0, and leaves 0. */
  floorDivide: { derivative: [0, 0], ulps: 1, cost: 24, integers: true },
  remainder: { derivative: ["g", ["neg", ["mul", "g", ["floorDivide", "a", "b"]]]], cost: 24, integers: true },

  expm1:     { derivative: [["mul", "g", ["exp", "a"]]], ulps: 3, cost: 8 },
  log1p:     { derivative: [["div", "g", ["add", 1, "a"]]], ulps: 3, cost: 12 },
  log2:      { derivative: [["div", ["mul", "g", Math.LOG2E], "a"]], ulps: 3, cost: 10 },
  log10:     { derivative: [["div", ["mul", "g", Math.LOG10E], "a"]], ulps: 3, cost: 10 },
  logAddExp: { derivative: [["mul", "g", ["sigmoid", ["sub", "a", "b"]]], ["mul", "g", ["sigmoid", ["sub", "b", "a"]]]],
               ulps: 3, cost: 20 },
  tan:       { derivative: [["mul", "g", ["mulAdd", "y", "y", 1]]], ulps: 4, cost: 48 },
  asin:      { derivative: [["div", "g", ["sqrt", ONE_LESS_SQUARE]]], ulps: 4, cost: 16 },
  acos:      { derivative: [["neg", ["div", "g", ["sqrt", ONE_LESS_SQUARE]]]], ulps: 4, cost: 16 },
  atan2:     { derivative: [["mul", "g", ["div", ["div", "b", RADIUS], RADIUS]], ["mul", "g", ["div", ["div", ["neg", "a"], RADIUS], RADIUS]]],
               ulps: 3, cost: 12 },
  hypot:     { derivative: [["mul", "g", ["where", "y", ["div", "a", "y"], 0]], ["mul", "g", ["where", "y", ["div", "b", "y"], 0]]],
               ulps: 2, cost: 6 },
  sinh:      { derivative: [["mul", "g", ["cosh", "a"]]], ulps: 4, cost: 12 },
  cosh:      { derivative: [["mul", "g", ["sinh", "a"]]], ulps: 4, cost: 12 },
  asinh:     { derivative: [["div", "g", ["hypot", "a", 1]]], ulps: 4, cost: 16 },
  acosh:     { derivative: [["div", "g", ["mul", ["sqrt", ["sub", "a", 1]], ["sqrt", ["add", "a", 1]]]]], ulps: 4, cost: 16 },
  atanh:     { derivative: [["div", "g", ONE_LESS_SQUARE]], ulps: 4, cost: 16 },

  bitwiseAnd: BITWISE,
  bitwiseOr:  BITWISE,
  bitwiseXor: BITWISE,
  /** A count that is not from 0 to 31 shifts all the bits out. */
  leftShift:  { ...BITWISE, cost: 4 },
  rightShift: { ...BITWISE, cost: 4 },
} satisfies Record<string, ElementwiseFunction>;

export type MapFunction = keyof typeof FUNCTIONS;

export const ELEMENTWISE: Readonly<Record<MapFunction, ElementwiseFunction>> = FUNCTIONS;

export function arityOf(fn: MapFunction): number {
  return ELEMENTWISE[fn].derivative.length;
}
