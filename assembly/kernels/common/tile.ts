/**
 * Expressions and reductions cut views of any rank and strides into small matrices, called tiles. The arithmetic needs
 * operands whose rows are dense, or one vector repeated. Any other is first *staged*: copied into the workspace.
 */

import { AxisRole } from "../../../src/backend/wasm/protocol";
import { Nest } from "../structs.generated";
import { copyMatrix, denseMatrixIn, Matrix } from "./copy";
import { storeUpTo } from "./tails";

/** Room for the operands of the largest expression. */
export const TILE_BYTES = 272;

/** Cheap float32 functions take eight vectors at a time, since the loop would otherwise cost more than they do. */
export const RUN_BYTES = 128;

/** Followed in memory by its operands, of which the first is the output. */
@unmanaged
export class Tile {
  rows: i32;
  cols: i32;

  @inline operand(index: i32): Matrix {
    return changetype<Matrix>(changetype<usize>(this) + offsetof<Tile>() + index * offsetof<Matrix>());
  }

  /** Moves the operands on to tile number `index` of a nest, and sets the extents and strides that the nest decides. */
  seek(nest: Nest, index: u32): void {
    for (let level = nest.axesLength - 1; level >= 0; level--) {
      const axis = nest.axes(level);
      const count = <u32>(axis.length - 1) / <u32>axis.block + 1;
      const first = <i32>(index % count) * axis.block;
      index /= count;
      const extent = min(axis.block, axis.length - first);
      if (axis.role == AxisRole.Rows) this.rows = extent;
      if (axis.role == AxisRole.Columns) this.cols = extent;
      for (let i = 0; i < axis.stridesLength; i++) {
        const operand = this.operand(i), stride = axis.strides(i);
        operand.address += first * stride;
        if (axis.role == AxisRole.Rows) operand.rowStride = stride;
        if (axis.role == AxisRole.Columns) operand.columnStride = stride;
      }
    }
  }

  /** Makes an input readable a run at a time: its column stride becomes `size`, or 0 on a run of one repeated value. */
  stage(index: i32, size: isize, buffer: usize): void {
    const input = this.operand(index);
    if (input.columnStride == size) return;
    if (input.columnStride == 0) {
      const rows = input.rowStride == 0 ? 1 : this.rows;
      const bytes: usize = this.cols * size >= RUN_BYTES ? RUN_BYTES : 16;
      for (let row = 0, to = buffer; row < rows; row++) {
        const from = input.at(row, 0), value = size == 4 ? v128.load32_splat(from) : v128.load64_splat(from);
        for (const end = to + bytes; to != end; to += 16) v128.store(to, value);
      }
      input.set(buffer, rows > 1 ? bytes : 0, 0);
    } else {
      const staged = denseMatrixIn(buffer, this.cols, size);
      copyMatrix(staged, input, this.rows, this.cols, size);
      input.set(staged.address, staged.rowStride, size);
    }
  }
}

/** The bytes from one vector of a staged operand to the next. */
@inline
export function vectorStep(operand: Matrix): usize {
  return operand.columnStride == 0 ? 0 : 16;
}

/** Applies the function `F` to the staged operands with these numbers. */
export function sweep<T, F>(tile: Tile, result: i32, i: i32, j: i32, k: i32): void {
  const f = changetype<F>(0), none = i32x4.splat(0), out = tile.operand(result);
  const first = tile.operand(i), second = tile.operand(j), third = tile.operand(k);
  const aStep = vectorStep(first), bStep = vectorStep(second), cStep = vectorStep(third);
  const bytes = <isize>(tile.cols * sizeof<T>());
  for (let row = 0; row < tile.rows; row++) {
    let to = out.at(row, 0), a = first.at(row, 0), b = second.at(row, 0), c = third.at(row, 0);
    let left = bytes;
    if (isFloat<T>() && sizeof<T>() == 4 && f.isCheap) {
      for (; left >= RUN_BYTES; left -= RUN_BYTES, to += RUN_BYTES, a += 8 * aStep, b += 8 * bStep, c += 8 * cStep) {
        v128.store(to, f.apply<T>(v128.load(a, 0), f.arity > 1 ? v128.load(b, 0) : none, f.arity > 2 ? v128.load(c, 0) : none), 0);
        v128.store(to, f.apply<T>(v128.load(a, 16), f.arity > 1 ? v128.load(b, 16) : none, f.arity > 2 ? v128.load(c, 16) : none), 16);
        v128.store(to, f.apply<T>(v128.load(a, 32), f.arity > 1 ? v128.load(b, 32) : none, f.arity > 2 ? v128.load(c, 32) : none), 32);
        v128.store(to, f.apply<T>(v128.load(a, 48), f.arity > 1 ? v128.load(b, 48) : none, f.arity > 2 ? v128.load(c, 48) : none), 48);
        v128.store(to, f.apply<T>(v128.load(a, 64), f.arity > 1 ? v128.load(b, 64) : none, f.arity > 2 ? v128.load(c, 64) : none), 64);
        v128.store(to, f.apply<T>(v128.load(a, 80), f.arity > 1 ? v128.load(b, 80) : none, f.arity > 2 ? v128.load(c, 80) : none), 80);
        v128.store(to, f.apply<T>(v128.load(a, 96), f.arity > 1 ? v128.load(b, 96) : none, f.arity > 2 ? v128.load(c, 96) : none), 96);
        v128.store(to, f.apply<T>(v128.load(a, 112), f.arity > 1 ? v128.load(b, 112) : none, f.arity > 2 ? v128.load(c, 112) : none), 112);
      }
    }
    for (; left > 0; left -= 16, to += 16, a += aStep, b += bStep, c += cStep) {
      const x = v128.load(a);
      storeUpTo(to, f.apply<T>(x, f.arity > 1 ? v128.load(b) : x, f.arity > 2 ? v128.load(c) : x), left);
    }
  }
}
