/** Builds operands in host memory, with guard bands, and runs an op on them on any backend. */

import type { Backend } from "../../src/backend/backend.js";
import { ARRAY_TYPES, type DType, dtypeOf, type TypedArray } from "../../src/base/dtype.js";
import { type Layout, rowMajorStrides, type Shape, spanOf } from "../../src/base/layout.js";
import { Random } from "../../src/base/random.js";
import { ConstantBlock } from "../../src/ops/builder.js";
import { orderOf, rootsOf } from "../../src/ops/fourier.js";
import type { Op } from "../../src/ops/op.js";
import { forEachView, replaceViews, rolesOf } from "../../src/ops/operands.js";
import { packedLength, panelsOf } from "../../src/ops/packed.js";
import { validateProgram } from "../../src/ops/validate.js";
import type { Block, View } from "../../src/ops/view.js";

/** Odd, so that no operand is aligned to a vector. */
const GUARD_LENGTH = 19;
/** Around and between an operand's elements: a write changes it, and a read spoils the result. */
const GUARD = 1234567936;

const STRIDES = {
  dense: rowMajorStrides,
  narrowed: (shape: Shape) => rowMajorStrides(shape.map((length) => length + 3)),
  transposed: (shape: Shape) => rowMajorStrides(shape.toReversed().map((length) => length + 1)).reverse(),
  stepped: (shape: Shape) => rowMajorStrides(shape).map((stride) => 3 * stride),
  reversed: (shape: Shape) => rowMajorStrides(shape).map((stride) => -stride),
  upsideDown: (shape: Shape) => rowMajorStrides(shape).map((stride, axis) => (axis === 0 ? -stride : stride)),
  sameRows: (shape: Shape) => rowMajorStrides(shape).map((stride, axis) => (axis === 0 ? 0 : stride)),
  sameColumns: (shape: Shape) => rowMajorStrides(shape).map((stride, axis) => (axis === shape.length - 1 ? 0 : stride)),
  uniform: (shape: Shape) => shape.map(() => 0),
};

export type Arrangement = keyof typeof STRIDES;

export const ARRANGEMENTS = Object.keys(STRIDES) as Arrangement[];

/** Those that repeat no element, as an output must not. */
export const WRITABLE: Arrangement[] = ["dense", "narrowed", "transposed", "stepped", "reversed", "upsideDown"];

/** The offset of each element, in row-major order. */
export function offsetsOf({ offset, shape, strides }: Layout): Int32Array {
  let offsets = Int32Array.of(offset);
  shape.forEach((length, axis) => {
    const finer = new Int32Array(offsets.length * length);
    for (let i = 0, at = 0; i < offsets.length; i++) {
      for (let j = 0; j < length; j++) finer[at++] = offsets[i] + j * strides[axis];
    }
    offsets = finer;
  });
  return offsets;
}

export class OpFixture {
  readonly random: Random;

  constructor(
    readonly dtype: DType = "float32",
    /** What an output holds before an op that must not read it. */
    readonly stale = Number.NaN,
    seed = 1,
  ) {
    this.random = new Random(seed);
  }

  /** Floats in [−2, 2), or integers in [−9, 9]. */
  readonly ordinary = (): number =>
    this.dtype === "int32" ? this.random.integer(19) - 9 : 4 * (this.random.uniform() + 1e-9) - 2;

  pick<T>(choices: readonly T[]): T {
    return choices[this.random.integer(choices.length)];
  }

  view(
    shape: Shape,
    arrangement: Arrangement = "dense",
    values: ArrayLike<number> | ((index: number) => number) = this.ordinary,
    dtype = this.dtype,
  ): View {
    const strides = STRIDES[arrangement](shape);
    const { start, end } = spanOf({ offset: 0, shape, strides });
    const data = new ARRAY_TYPES[dtype](end - start + 2 * GUARD_LENGTH).fill(GUARD);
    const view = { block: new ConstantBlock(data), dtype, offset: GUARD_LENGTH - start, shape, strides };
    const offsets = offsetsOf(view);
    for (let i = 0; i < offsets.length; i++) data[offsets[i]] = typeof values === "function" ? values(i) : values[i];
    return view;
  }

  output(shape: Shape, arrangement: Arrangement = "dense", beta = 0, dtype = this.dtype): View {
    return this.view(shape, arrangement, beta === 0 ? () => this.stale : this.ordinary, dtype);
  }

  /** A packed matrix of ordinary values. */
  packed(shape: Shape) {
    const format = this.dtype;
    const matrix = { format, shape, data: this.view([packedLength(format, shape)]) };
    const [, k, width] = panelsOf(matrix).shape;
    const columnOf = (index: number) => Math.floor(index / (k * width)) * width + (index % width);
    return {
      ...matrix,
      data: this.view(matrix.data.shape, "dense", (i) => (columnOf(i) < shape[1] ? this.ordinary() : 0)),
    };
  }

  integers(values: ArrayLike<number>, shape: Shape = [values.length]): View {
    return this.view(shape, "dense", values, "int32");
  }

  /** The tables that `fft` takes, for n values that make so many points. */
  fourierTables(n: number, points = n / 2) {
    return { roots: this.view([n, 2], "dense", rootsOf(n)), order: this.integers(orderOf(points)) };
  }
}

/** The elements of `out`, as `runForOutputs` gives them. */
export async function runOp(backend: Backend, op: Op, how?: "run" | "prepare"): Promise<TypedArray> {
  return (await runForOutputs(backend, op, how)).out;
}

/**
 * Runs an op whose views came from an `OpFixture`, and returns the elements of each output in row-major order.
 * Throws if anything changed that the op may not write.
 */
export async function runForOutputs(backend: Backend, op: Op, how: "run" | "prepare" = "run") {
  validateProgram([op]);
  const blocks = new Map<ConstantBlock, Block>();
  const bound = replaceViews(op, (view) => {
    const host = view.block as ConstantBlock;
    const block = blocks.get(host) ?? backend.allocate(host.bytes);
    blocks.set(host, block);
    backend.write(block, 0, host.data);
    return { ...view, block };
  });
  if (how === "run") backend.run(bound);
  else {
    const executable = backend.prepare([bound]);
    executable.run();
    executable.dispose();
  }

  const outputs: Record<string, TypedArray> = {};
  for (const [host, block] of blocks) {
    const before = host.data;
    const after = new ARRAY_TYPES[dtypeOf(before)](before.length);
    await backend.read(block, 0, after);
    backend.free(block);
    forEachView(op, (view, access, name) => {
      if (access === "read" || view.block !== host) return;
      const offsets = offsetsOf(view);
      const values = new ARRAY_TYPES[view.dtype](offsets.length);
      for (let i = 0; i < offsets.length; i++) values[i] = after[offsets[i]];
      for (const at of offsets) after[at] = before[at];
      // An operand that is only worked in holds nothing of note.
      if (name === "out" || rolesOf(op)[name] !== "update") outputs[name] = values;
    });
    for (let at = 0; at < after.length; at++) {
      if (!Object.is(after[at], before[at])) throw new Error(`${op.kind} wrote ${after[at]} outside its output`);
    }
  }
  return outputs;
}
