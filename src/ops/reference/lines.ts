/** Views of any rank and strides, cut into short dense lines so that the arithmetic is written as simple loops. */

import { ARRAY_TYPES, type DType, saturate, type TypedArray } from "../../base/dtype.js";
import type { Axis } from "../axes.js";
import type { Code, Leaf } from "../expression.js";
import { INTEGER_LOOPS, LOOPS } from "./elementwise.js";
import { elementsOf } from "./host-block.js";

const LINE_LENGTH = 1024;

/** Calls `visit` with each operand's offset at every position of `axes`, in row-major order. */
export function forEachPosition(axes: readonly Axis[], offsets: number[], visit: () => void, level = 0): void {
  if (level === axes.length) {
    visit();
    return;
  }
  const { length, strides } = axes[level];
  for (let i = 0; i < length; i++) {
    forEachPosition(axes, offsets, visit, level + 1);
    advance(offsets, strides, 1);
  }
  advance(offsets, strides, -length);
}

/** As `forEachPosition`, but takes up to LINE_LENGTH positions of the last axis, `line`, at a time. */
export function forEachLine(outer: readonly Axis[], line: Axis, offsets: number[], visit: (n: number) => void): void {
  forEachPosition(outer, offsets, () => {
    for (let done = 0; done < line.length; done += LINE_LENGTH) {
      const n = Math.min(LINE_LENGTH, line.length - done);
      visit(n);
      advance(offsets, line.strides, n);
    }
    advance(offsets, line.strides, -line.length);
  });
}

function advance(offsets: number[], strides: readonly number[], steps: number): void {
  for (let operand = 0; operand < offsets.length; operand++) offsets[operand] += steps * strides[operand];
}

const buffers: Record<DType, TypedArray[]> = { float32: [], float64: [], int32: [], uint8: [] };

/** Room for one line of a register. Its contents last until the next op. */
function lineBuffer(dtype: DType, register: number): TypedArray {
  buffers[dtype][register] ??= new ARRAY_TYPES[dtype](LINE_LENGTH);
  return buffers[dtype][register];
}

/** A line of a leaf as a dense array: in place if it is one, and otherwise in the register's buffer. */
function readLine(leaf: Leaf, dtype: DType, register: number, offset: number, stride: number, n: number): TypedArray {
  if (typeof leaf === "number")
    return lineBuffer(dtype, register).fill(dtype === "int32" ? saturate(leaf) : leaf, 0, n);
  const data = elementsOf(leaf);
  if (stride === 1) return data.subarray(offset, offset + n);
  const buffer = lineBuffer(leaf.dtype, register);
  for (let i = 0; i < n; i++) buffer[i] = data[offset + i * stride];
  return buffer;
}

/**
 * Computes `n` elements of a line, where the leaves have the given offsets, and returns the registers.
 * The last instruction writes to `out`, if there is one.
 */
export function evaluateLine(
  { leaves, instructions }: Code,
  dtype: DType,
  offsets: readonly number[],
  line: Axis,
  n: number,
  out?: TypedArray,
): TypedArray[] {
  const registers = leaves.map((leaf, i) => readLine(leaf, dtype, i, offsets[i], line.strides[i], n));
  for (const instruction of instructions) {
    const [a, b, c] = instruction.inputs;
    const result = (instruction === instructions.at(-1) && out) || lineBuffer(dtype, instruction.out);
    const compute = (dtype === "int32" && INTEGER_LOOPS[instruction.fn]) || LOOPS[instruction.fn];
    compute(n, result, registers[a], registers[b], registers[c]);
    registers[instruction.out] = result;
  }
  return registers;
}
