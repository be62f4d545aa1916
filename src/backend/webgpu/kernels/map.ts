import { sizeOf } from "../../../base/layout.js";
import { MAP_FUNCTIONS, type MapFunction, type MapOp } from "../../../ops/op.js";
import type { View } from "../../../ops/view.js";
import { axesOf, coalesce, inMemoryOrder } from "../../axes.js";
import { bitsOf, type Kernel, launch, type Scalar, scalarOf } from "../kernel.js";
import { type Lowering, within } from "../lowering.js";
import { MATH } from "./math.js";
import { AXIS, axisItems, EACH_ELEMENT, groupsFor, LOCATE } from "./threads.js";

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
  const loadInput = (name: string, i: number) => `let ${name} = bitcast<${from}>(load(p.${name}, offsets[${i + 1}]));`;
  return {
    name: `map.${fn} ${from} to ${to}`,
    header: HEADER,
    item: AXIS,
    code: () => /* wgsl */ `
      ${MATH} ${LOCATE} ${EACH_ELEMENT}
      alias Out = ${to};

      fn element(index: u32) {
        let offsets = locate(index, 0, p.rank);
        ${["a", "b", "c"].slice(0, arity).map(loadInput).join("\n")}
        store(p.out, offsets[0], bitcast<u32>(${special ?? EXPRESSIONS[fn]}));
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
    return launch(kernel, groupsFor(count), { count, rank: axes.length, out: target, a, b, c }, axes);
  });
}

/** For ops that are made of others. */
export function mapInto(lowering: Lowering, fn: MapFunction, out: View, ...inputs: (View | number)[]): View {
  if (!out.shape.includes(0)) map({ fn, out, inputs }, lowering);
  return out;
}
