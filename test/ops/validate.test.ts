import { expect, it } from "vitest";
import { ComputationError } from "../../src/base/errors.js";
import { narrow, transpose } from "../../src/base/layout.js";
import { ProgramBuilder } from "../../src/ops/builder.js";
import { formatProgram } from "../../src/ops/print.js";
import { validateProgram } from "../../src/ops/validate.js";
import { useExtensions } from "../support/extensions.js";

useExtensions();

const builder = new ProgramBuilder();
const floats = (...shape) => builder.scratch(shape);
const ints = (...shape) => builder.scratch(shape, "int32");
const fill = (out) => ({ kind: "map", fn: "copy", out, inputs: [0] });
const square = floats(2, 2);
const twice = ints(2, 2);
const scaling = { alpha: 1, beta: 0 };
const gemm = { kind: "gemm", out: floats(2, 3), a: [floats(2, 4)], b: [floats(4, 3)], ...scaling };
const gather = { kind: "addRowsMulti", out: square, sources: [], starts: ints(3), entries: ints(0, 2), ...scaling };

it.each([
  ["out spans bytes 4 to 20, but its block has 16", fill({ ...square, offset: 1 })],
  ["out spans bytes -8 to 8", fill({ ...square, strides: [-2, 1] })],
  ["out is malformed", fill({ ...square, offset: 0.5 })],
  ["out is malformed", fill({ ...square, shape: [-1, 2] })],
  ["repeats elements", fill({ ...square, strides: [0, 1] })],
  ["repeats elements", fill({ ...floats(20), shape: [3, 4], strides: [3, 2] })],
  ["(map.add): it has 1 inputs, not 2", { ...fill(square), fn: "add" }],
  ["no such function", { ...fill(square), fn: "gamma" }],
  ["no such op", { kind: "wavelet", out: square }],
  ["not defined on int32", { ...fill(ints(2)), fn: "exp" }],
  ["an input is int32, not float32", { ...fill(square), fn: "neg", inputs: [ints(2, 2)] }],
  ["out is float32, not int32", { kind: "reduce", fn: "argmax", out: floats(2), inputs: [square], ...scaling }],
  ["only sums of floats", { kind: "reduce", fn: "max", out: floats(2), inputs: [square], alpha: 2, beta: 0 }],
  ["b has shape [3, 3], not [4, 3]", { ...gemm, b: [floats(3, 3)] }],
  ["0 taps", { ...gemm, a: [], b: [] }],
  ["the data of b has shape [31]", { ...gemm, b: [{ format: "float32", shape: [4, 3], data: floats(31) }] }],
  ["b is packed as float64", { ...gemm, b: [{ format: "float64", shape: [4, 3], data: floats(32) }] }],
  ["a has shape [2, 4], but needs rank 3", { ...gemm, out: floats(5, 2, 3) }],
  ["an input is int32", { ...fill(square), inputs: [{ fn: "neg", inputs: [ints(2, 2)] }] }],
  [
    "expression is too large",
    {
      ...fill(square),
      fn: "where",
      inputs: [1, 2, 3].map(() => ({ fn: "clamp", inputs: [floats(2, 2), floats(2, 2), floats(2, 2)] })),
    },
  ],
  ["bias is not contiguous", { ...gemm, bias: narrow(floats(6), 0, 0, 3, 2) }],
  ["not [16]", { kind: "pack", out: floats(2, 2), source: square, format: "float32" }],
  ["indexes is the same view as out", { kind: "topk", out: twice, indexes: twice, input: ints(2, 3) }],
  ["needs rank 2", { kind: "softmax", out: floats(2), input: floats(2), log: false }],
  ["source is the same view as out", { kind: "copyRows", out: square, source: square, indexes: ints(2) }],
  ["inputs shares elements with out", { ...fill(square), inputs: [transpose(square)] }],
  ["a shares elements with out", { ...gemm, out: narrow(gemm.a[0], 1, 1, 3) }],
  ["indexes has shape [1], not [2]", { kind: "copyRows", out: square, source: floats(5, 2), indexes: ints(1) }],
  ["starts has shape [2], not [3]", { ...gather, starts: ints(2) }],
  ["gates needs unit stride", { kind: "lstm", out: floats(2, 4), gates: transpose(floats(8, 2)), previous: square }],
  ["state has shape [1]", { kind: "uniform", out: square, state: ints(1) }],
  ["25 real values", { kind: "fft", out: floats(1, 13), re: floats(1, 25), roots: floats(25, 2), order: floats(12) }],
])("refuses an op with: %s", (message, op) => {
  const validate = () => validateProgram([gemm, gather, op]);
  expect(validate).toThrow(ComputationError);
  expect(validate).toThrow(/^Op 2 /);
  expect(validate).toThrow(message);
});

it("accepts an output whose axes interleave without meeting", () => {
  expect(() => validateProgram([fill({ ...floats(20), shape: [2, 3], strides: [3, 2] })])).not.toThrow();
});

it("accepts an input beside or between the rows of its output", () => {
  const matrix = floats(100_000, 512);
  const copy = (out, input) => ({ ...fill(out), inputs: [input] });
  const halves = copy(narrow(matrix, 1, 0, 256), narrow(matrix, 1, 256, 256));
  const alternate = copy(narrow(matrix, 0, 0, 30_000, 2), narrow(matrix, 0, 1, 30_000, 2));
  const gathered = { kind: "copyRows", out: narrow(matrix, 0, 0, 2), source: matrix, indexes: ints(2) };
  expect(() => validateProgram([halves, alternate, gathered])).not.toThrow();
});

it("prints one line for each op", () => {
  const program = new ProgramBuilder();
  const sum = program.map("add", floats(2, 3), narrow(floats(7), 0, 4, 3), 1);
  program.gemm(square, [sum], [transpose(sum)], { relu: true, beta: 1 });
  expect(formatProgram(program.program).split("\n")).toEqual([
    "0: b0:f32[2, 3] = map.add inputs=(b1+4:f32[2, 3]/[0, 1], 1)",
    "1: b2:f32[2, 2] = gemm a=(b0:f32[2, 3]) b=(b0:f32[3, 2]/[1, 3]) beta=1 relu",
  ]);
});
