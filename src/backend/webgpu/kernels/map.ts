import { sizeOf } from "../../../base/layout.js";
import { MAP_FUNCTIONS, type MapFunction, type MapOp } from "../../../ops/op.js";
import type { View } from "../../../ops/view.js";
import { axesOf, coalesce, inMemoryOrder } from "../../axes.js";
import { bitsOf, type Kernel, launch, type Scalar, scalarOf } from "../kernel.js";
import { type Lowering, within } from "../lowering.js";
import { MATH } from "./math.js";
import { AXIS, axisItems, groupsFor, LOCATE } from "./threads.js";

/** Of a, b and c. `Out` is the type of the result. */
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
};

/** WGSL's own conversion stops at the greatest int32 that is also a float32. */
const TRUNCATE = "select(select(i32(a), 0x7fffffff, a >= 0x1p31f), 0, isNan(a))";

const HEADER = { count: "u32", rank: "u32", out: "Operand", a: "Operand", b: "Operand", c: "Operand" } as const;

function mapKernel(fn: MapFunction, from: Scalar, to: Scalar): Kernel<typeof HEADER, typeof AXIS> {
  const { arity } = MAP_FUNCTIONS[fn];
  const special = from === "i32" ? INTEGER_EXPRESSIONS[fn] : to === "i32" ? TRUNCATE : undefined;
  const inputs = ["a", "b", "c"].slice(0, arity);
  const eachLane = (line: (lane: number) => string) => [0, 1, 2, 3].map(line);
  const offsetsOf = (operand: number) => `vec4i(${eachLane((lane) => `places[${lane}][${operand}]`)})`;
  return {
    name: `map.${fn} ${from} to ${to}`,
    header: HEADER,
    item: AXIS,
    code: () => /* wgsl */ `
      ${MATH} ${LOCATE}
      alias In = ${from};
      alias Out = ${to};

      fn apply(${inputs.map((name) => `${name}: In`)}) -> Out { return ${special ?? EXPRESSIONS[fn]}; }

      // Four elements to a thread, since one alone would leave the memory idle for most of the time.
      fn run(group: u32, thread: u32) {
        let first = 4 * group * THREADS + thread;
        if first >= p.count { return; }
        let indexes = vec4u(four(first, THREADS, p.count));
        let places = array(${eachLane((lane) => `locate(indexes[${lane}], 0, p.rank)`)});
        ${inputs.map((name, i) => `let ${name} = bitcast<vec4<In>>(loadFourBits(p.${name}, ${offsetsOf(i + 1)}));`).join("\n")}
        let results = vec4(${eachLane((lane) => `apply(${inputs.map((name) => `${name}[${lane}]`)})`)});
        storeFourBits(p.out, ${offsetsOf(0)}, bitcast<vec4u>(results));
      }`,
  };
}

export function map({ fn, out, inputs }: Omit<MapOp, "kind">, lowering: Lowering): void {
  const to = scalarOf(out.dtype);
  const from = typeof inputs[0] === "number" ? to : scalarOf(inputs[0].dtype);
  // A plain copy moves bits, whatever they stand for.
  const kernel = fn === "copy" && from === to ? mapKernel(fn, "i32", "i32") : mapKernel(fn, from, to);
  lowering.cover(out.shape, (box) => {
    const target = within(out, ...box);
    const operands = inputs.map((input) => (typeof input === "number" ? bitsOf(input, to) : within(input, ...box)));
    const strides = [target, ...operands].map((operand) => (typeof operand === "number" ? [] : operand.strides));
    const axes = axisItems(coalesce(inMemoryOrder(axesOf(target.shape, strides), 0)));
    const [a, b = 0, c = 0] = operands;
    const count = sizeOf(target.shape);
    return launch(kernel, groupsFor(count / 4), { count, rank: axes.length, out: target, a, b, c }, axes);
  });
}

/** For ops that are made of others. */
export function mapInto(lowering: Lowering, fn: MapFunction, out: View, ...inputs: (View | number)[]): View {
  if (!out.shape.includes(0)) map({ fn, out, inputs }, lowering);
  return out;
}
