import { saturate, type TypedArray } from "../../base/dtype.js";
import type { MapFunction, MapOp } from "../../ops/op.js";
import { axesOf, coalesce, inMemoryOrder } from "../axes.js";
import { elementsOf } from "./block.js";
import { forEachLine, LINE_LENGTH, lineBuffer, readLine } from "./lines.js";

type Loop = (n: number, out: TypedArray, a: TypedArray, b: TypedArray, c: TypedArray) => void;

// Each function has a loop of its own, since a shared loop would make a call for every element.
// biome-ignore format: a table
const LOOPS: Readonly<Record<MapFunction, Loop>> = {
  copy:            (n, out, a) =>       { for (let i = 0; i < n; i++) out[i] = a[i]; },
  neg:             (n, out, a) =>       { for (let i = 0; i < n; i++) out[i] = -a[i]; },
  abs:             (n, out, a) =>       { for (let i = 0; i < n; i++) out[i] = Math.abs(a[i]); },
  relu:            (n, out, a) =>       { for (let i = 0; i < n; i++) out[i] = Math.max(a[i], 0); },
  floor:           (n, out, a) =>       { for (let i = 0; i < n; i++) out[i] = Math.floor(a[i]); },
  sqrt:            (n, out, a) =>       { for (let i = 0; i < n; i++) out[i] = Math.sqrt(a[i]); },
  exp:             (n, out, a) =>       { for (let i = 0; i < n; i++) out[i] = Math.exp(a[i]); },
  log:             (n, out, a) =>       { for (let i = 0; i < n; i++) out[i] = Math.log(a[i]); },
  sin:             (n, out, a) =>       { for (let i = 0; i < n; i++) out[i] = Math.sin(a[i]); },
  cos:             (n, out, a) =>       { for (let i = 0; i < n; i++) out[i] = Math.cos(a[i]); },
  tanh:            (n, out, a) =>       { for (let i = 0; i < n; i++) out[i] = Math.tanh(a[i]); },
  sigmoid:         (n, out, a) =>       { for (let i = 0; i < n; i++) out[i] = sigmoid(a[i]); },
  add:             (n, out, a, b) =>    { for (let i = 0; i < n; i++) out[i] = a[i] + b[i]; },
  sub:             (n, out, a, b) =>    { for (let i = 0; i < n; i++) out[i] = a[i] - b[i]; },
  mul:             (n, out, a, b) =>    { for (let i = 0; i < n; i++) out[i] = a[i] * b[i]; },
  div:             (n, out, a, b) =>    { for (let i = 0; i < n; i++) out[i] = a[i] / b[i]; },
  pow:             (n, out, a, b) =>    { for (let i = 0; i < n; i++) out[i] = pow(a[i], b[i]); },
  min:             (n, out, a, b) =>    { for (let i = 0; i < n; i++) out[i] = Math.min(a[i], b[i]); },
  max:             (n, out, a, b) =>    { for (let i = 0; i < n; i++) out[i] = Math.max(a[i], b[i]); },
  equal:           (n, out, a, b) =>    { for (let i = 0; i < n; i++) out[i] = a[i] === b[i] ? 1 : 0; },
  notEqual:        (n, out, a, b) =>    { for (let i = 0; i < n; i++) out[i] = a[i] !== b[i] ? 1 : 0; },
  less:            (n, out, a, b) =>    { for (let i = 0; i < n; i++) out[i] = a[i] < b[i] ? 1 : 0; },
  lessEqual:       (n, out, a, b) =>    { for (let i = 0; i < n; i++) out[i] = a[i] <= b[i] ? 1 : 0; },
  sigmoidGradient: (n, out, a, b) =>    { for (let i = 0; i < n; i++) out[i] = b[i] * (a[i] * (1 - a[i])); },
  tanhGradient:    (n, out, a, b) =>    { for (let i = 0; i < n; i++) out[i] = b[i] * (1 - a[i] * a[i]); },
  mulAdd:          (n, out, a, b, c) => { for (let i = 0; i < n; i++) out[i] = a[i] * b[i] + c[i]; },
  where:           (n, out, a, b, c) => { for (let i = 0; i < n; i++) out[i] = a[i] !== 0 ? b[i] : c[i]; },
  clamp:           (n, out, a, b, c) => { for (let i = 0; i < n; i++) out[i] = Math.min(Math.max(a[i], b[i]), c[i]); },
};

/** Where storing the double into an Int32Array would not give the right answer. */
// biome-ignore format: a table
const INTEGER_LOOPS: Readonly<Partial<Record<MapFunction, Loop>>> = {
  copy:   (n, out, a) =>       { for (let i = 0; i < n; i++) out[i] = saturate(a[i]); },
  mul:    (n, out, a, b) =>    { for (let i = 0; i < n; i++) out[i] = Math.imul(a[i], b[i]); },
  mulAdd: (n, out, a, b, c) => { for (let i = 0; i < n; i++) out[i] = Math.imul(a[i], b[i]) + c[i]; },
};

export function sigmoid(x: number): number {
  const small = Math.exp(-Math.abs(x));
  return (x < 0 ? small : 1) / (1 + small);
}

/** IEEE 754 gives 1 in three cases where JavaScript gives NaN. */
function pow(x: number, y: number): number {
  return x === 1 || (x === -1 && Math.abs(y) === Infinity) ? 1 : x ** y;
}

export function map({ fn, out, inputs }: MapOp): void {
  const integers = out.dtype === "int32";
  const loop = (integers && INTEGER_LOOPS[fn]) || LOOPS[fn];
  const operands = [...inputs, out];
  const target = inputs.length;
  const strides = operands.map((operand) => (typeof operand === "number" ? [] : operand.strides));
  const offsets = operands.map((operand) => (typeof operand === "number" ? 0 : operand.offset));
  const outer = coalesce(inMemoryOrder(axesOf(out.shape, strides), target));
  const line = outer.pop() ?? { length: 1, strides: operands.map(() => 1) };

  const lines = operands.map((operand, i) =>
    typeof operand === "number"
      ? lineBuffer(out.dtype, i).fill(integers ? saturate(operand) : operand, 0, Math.min(line.length, LINE_LENGTH))
      : lineBuffer(operand.dtype, i),
  );
  const read = (i: number, n: number) => {
    const input = inputs[i];
    return typeof input === "object" ? readLine(elementsOf(input), offsets[i], line.strides[i], n, lines[i]) : lines[i];
  };
  const data = elementsOf(out);
  const stride = line.strides[target];
  forEachLine(outer, line, offsets, (n) => {
    const start = offsets[target];
    const result = stride === 1 ? data.subarray(start, start + n) : lines[target];
    loop(n, result, read(0, n), read(1, n), read(2, n));
    if (stride !== 1) for (let i = 0; i < n; i++) data[start + i * stride] = result[i];
  });
}
