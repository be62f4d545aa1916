/** Builds operands in host memory, with guard bands, and runs an op on them on any backend. */

import type { Backend } from "../../src/backend/backend.js";
import { ARRAY_TYPES, type DType, dtypeOf, type TypedArray } from "../../src/base/dtype.js";
import { type Layout, rowMajorStrides, type Shape, spanOf } from "../../src/base/layout.js";
import { Random } from "../../src/base/random.js";
import { ConstantBlock } from "../../src/ops/builder.js";
import type { Op } from "../../src/ops/op.js";
import { forEachView, replaceViews } from "../../src/ops/table.js";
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

  integers(values: ArrayLike<number>, shape: Shape = [values.length]): View {
    return this.view(shape, "dense", values, "int32");
  }

  /** The table that `powerSpectrum` takes. */
  twiddles(n: number): View {
    return this.view([2, n], "dense", (index) => {
      const entry = Math.max(index % n, 1);
      const h = 2 ** (31 - Math.clz32(entry));
      return (index < n ? Math.cos : Math.sin)((-Math.PI * (entry - h)) / h);
    });
  }
}

/**
 * Runs an op whose views came from an `OpFixture`, and returns the elements of `out` in row-major order.
 * Throws if anything changed that the op may not write.
 */
export async function runOp(backend: Backend, op: Op, how: "run" | "prepare" = "run"): Promise<TypedArray> {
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

  const outOffsets = offsetsOf(op.out);
  const result = new ARRAY_TYPES[op.out.dtype](outOffsets.length);
  for (const [host, block] of blocks) {
    const before = host.data;
    const after = new ARRAY_TYPES[dtypeOf(before)](before.length);
    await backend.read(block, 0, after);
    backend.free(block);
    if (host === op.out.block) for (let i = 0; i < result.length; i++) result[i] = after[outOffsets[i]];
    forEachView(op, (view, access) => {
      if (access !== "read" && view.block === host) for (const at of offsetsOf(view)) after[at] = before[at];
    });
    for (let at = 0; at < after.length; at++) {
      if (!Object.is(after[at], before[at])) throw new Error(`${op.kind} wrote ${after[at]} outside its output`);
    }
  }
  return result;
}
