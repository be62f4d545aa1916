import { sizeOf } from "../../../base/layout.js";
import { axesOf, coalesce, inMemoryOrder, stridesOf } from "../../../ops/axes.js";
import { inputDTypeOf, type MapOp } from "../../../ops/defs/map.js";
import type { MapFunction } from "../../../ops/elementwise.js";
import { type Code, type Expression, linearize } from "../../../ops/expression.js";
import type { View } from "../../../ops/view.js";
import { type Dispatcher, within } from "../dispatcher.js";
import { bitsOf, type Fields, type Kernel, launch, type Operand, type Scalar, scalarOf } from "../kernel.js";
import { DERIVED_MATH } from "./derived-math.js";
import { MATH } from "./math.js";
import { AXIS, axisItems, groupsFor, LOCATE } from "./threads.js";

/** The functions that need `DERIVED_MATH`. */
const DERIVED = {
  copysign: "copysign(a, select(b, 1, isNan(b)))",
  nextafter: "nextafter(a, b)",
  floorDivide: "floorDivide(a, b)",
  remainder: "remainder(a, b)",
  expm1: "expm1(a)",
  log1p: "log1p(a)",
  log2: "logTwo(a)",
  log10: "logTen(a)",
  logAddExp: "logAddExp(a, b)",
  tan: "tangent(a)",
  asin: "angleOf(a, otherLeg(a))",
  acos: "angleOf(otherLeg(a), a)",
  atan2: "angleOf(a, b)",
  hypot: "hypot(a, b)",
  sinh: "hyperbolicSine(a)",
  cosh: "hyperbolicCosine(a)",
  asinh: "areaSine(a)",
  acosh: "areaCosine(a)",
  atanh: "areaTangent(a)",
};

/** WGSL in the inputs a, b and c. `Out` is the type of the result. */
const EXPRESSIONS: Readonly<Record<MapFunction, string>> = {
  copy: "Out(a)",
  neg: "-a",
  abs: "abs(a)",
  relu: "greatest(a, 0)",
  floor: "floor(a)",
  sqrt: "squareRoot(a)",
  exp: "exponential(a)",
  log: "logarithm(a)",
  sin: "sine(a)",
  cos: "cosine(a)",
  tanh: "hyperbolicTangent(a)",
  sigmoid: "sigmoid(a)",
  erf: "errorFunction(a)",
  add: "a + b",
  sub: "a - b",
  mul: "a * b",
  div: "quotient(a, b)",
  pow: "power(a, b)",
  min: "least(a, b)",
  max: "greatest(a, b)",
  equal: "Out(a == b && areOrdered(a, b))",
  notEqual: "Out(a != b || !areOrdered(a, b))",
  less: "Out(a < b && areOrdered(a, b))",
  lessEqual: "Out(a <= b && areOrdered(a, b))",
  sigmoidGradient: "b * (a * (1 - a))",
  tanhGradient: "b * (1 - a * a)",
  mulAdd: "a * b + c",
  where: "select(b, c, a == 0)",
  clamp: "least(greatest(a, b), c)",
  round: "flipBySign(round(abs(a)), a)",
  sign: "select(f32(a > 0) - f32(a < 0), a, isNan(a))",
  bitwiseAnd: "a & b",
  bitwiseOr: "a | b",
  bitwiseXor: "a ^ b",
  leftShift: "select(a << u32(b), 0, u32(b) > 31)",
  rightShift: "a >> min(u32(b), 31)",
  ...DERIVED,
};

/** Where an int32 input needs something else. */
const INTEGER_EXPRESSIONS: Readonly<Partial<Record<MapFunction, string>>> = {
  relu: "max(a, 0)",
  floor: "a",
  min: "min(a, b)",
  max: "max(a, b)",
  equal: "Out(a == b)",
  notEqual: "Out(a != b)",
  less: "Out(a < b)",
  lessEqual: "Out(a <= b)",
  clamp: "min(max(a, b), c)",
  sign: "sign(a)",
  floorDivide: "integerQuotient(a, b)",
  remainder: "select(a - integerQuotient(a, b) * b, 0, b == 0)",
};

/** From float32. WGSL's own conversion stops at the greatest int32 that is also a float32. */
const TO_INTEGER: Readonly<Partial<Record<MapFunction, string>>> = {
  copy: "select(select(i32(a), 0x7fffffff, a >= 0x1p31f), 0, isNan(a))",
  round: "select(i32(round(a)), 0, isNan(a))",
};

/** A nest steps through four operands, so an expression with more has several nests of the same axes. */
const PER_NEST = 4;

/** The body of `apply`, whose parameters r0, r1 … are the leaves. */
function statementsOf({ instructions, results }: Code, from: Scalar, to: Scalar): string {
  const lines = instructions.map(({ fn, inputs, out }, index) => {
    const special = from === "i32" ? INTEGER_EXPRESSIONS[fn] : to === "i32" ? TO_INTEGER[fn] : undefined;
    const value = special ?? EXPRESSIONS[fn];
    // Each intermediate result is rounded, as on the other backends.
    const rounded = to === "f32" && index < instructions.length - 1 ? `fenced(${value})` : value;
    return `{ ${inputs.map((input, i) => `let ${"abc"[i]} = r${input};`).join(" ")} r${out} = ${rounded}; }`;
  });
  const variables = Array.from(new Set(instructions.map(({ out }) => out)), (out) => `var r${out}: Out;`);
  return [...variables, ...lines, `return r${results[0]};`].join("\n");
}

function mapKernel(code: Code, from: Scalar, to: Scalar): Kernel<Fields, typeof AXIS> {
  const inputs = code.leaves.map((_, i) => `r${i}`);
  const header: Record<string, Fields[string]> = { count: "u32", rank: "u32", out: "Operand" };
  for (const name of inputs) header[name] = "Operand";
  const eachLane = (line: (lane: number) => string) => [0, 1, 2, 3].map(line);
  const placesIn = (nest: number) =>
    `let places${nest} = array(${eachLane((lane) => `locate(indexes[${lane}], ${nest} * p.rank, ${nest + 1} * p.rank)`)});`;
  const offsetsOf = (operand: number) =>
    `vec4i(${eachLane((lane) => `places${Math.floor(operand / PER_NEST)}[${lane}][${operand % PER_NEST}]`)})`;
  return {
    name: `map ${code.instructions.map(({ fn, inputs }) => `${fn}(${inputs})`).join(" ")} ${from} to ${to}`,
    header,
    item: AXIS,
    code: () => /* wgsl */ `
      ${MATH} ${code.instructions.some(({ fn }) => fn in DERIVED) ? DERIVED_MATH : ""} ${LOCATE}
      alias In = ${from};
      alias Out = ${to};

      fn apply(${inputs.map((name) => `${name}: In`)}) -> Out { ${statementsOf(code, from, to)} }

      // Four elements to a thread, since one alone would leave the memory idle for most of the time.
      fn run(group: u32, thread: u32) {
        let first = 4 * group * THREADS + thread;
        if first >= p.count { return; }
        let indexes = vec4u(four(first, THREADS, p.count));
        ${Array.from({ length: 1 + Math.floor(inputs.length / PER_NEST) }, (_, nest) => placesIn(nest)).join(" ")}
        ${inputs.map((name, i) => `let ${name} = bitcast<vec4<In>>(loadFourBits(p.${name}, ${offsetsOf(i + 1)}));`).join("\n")}
        let results = vec4(${eachLane((lane) => `apply(${inputs.map((name) => `${name}[${lane}]`)})`)});
        storeFourBits(p.out, ${offsetsOf(0)}, bitcast<vec4u>(results));
      }`,
  };
}

export function map(op: Omit<MapOp, "kind">, dispatcher: Dispatcher): void {
  const [from, to] = [inputDTypeOf(op), op.out.dtype].map(scalarOf);
  // A float is rounded on its way to uint8, and the store saturates.
  const rounds = op.out.dtype === "uint8" && from === "f32";
  const code = linearize([rounds ? { fn: "round", inputs: op.inputs } : op]);
  // A plain copy moves bits, whatever they stand for.
  const movesBits = op.fn === "copy" && code.instructions.length === 1 && from === to;
  const kernel = movesBits ? mapKernel(code, "i32", "i32") : mapKernel(code, from, to);
  dispatcher.cover(op.out.shape, (box) => {
    const out = within(op.out, ...box);
    const leaves = code.leaves.map((leaf) => (typeof leaf === "number" ? bitsOf(leaf, to) : within(leaf, ...box)));
    const axes = coalesce(inMemoryOrder(axesOf(out.shape, [out, ...leaves].map(stridesOf)), 0));
    const items = axisItems(axes);
    const count = sizeOf(out.shape);
    const header: Record<string, Operand> = { count, rank: items.length, out };
    for (const [i, leaf] of leaves.entries()) header[`r${i}`] = leaf;
    for (let first = PER_NEST; first <= leaves.length; first += PER_NEST) {
      items.push(...axisItems(axes.map(({ length, strides }) => ({ length, strides: strides.slice(first) }))));
    }
    return launch(kernel, groupsFor(count / 4), header, items);
  });
}

/** For ops that are made of others. */
export function mapInto(dispatcher: Dispatcher, fn: MapFunction, out: View, ...inputs: Expression[]): View {
  if (!out.shape.includes(0)) map({ fn, out, inputs }, dispatcher);
  return out;
}
