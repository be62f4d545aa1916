/**
 * Expressions and reductions cut views of any rank and strides into small matrices, called tiles. The arithmetic needs
 * operands whose rows are dense, or one vector repeated. Any other is first *staged*: copied into the workspace.
 */

import { AxisRole } from "../../../src/backend/wasm/protocol";
import { Nest } from "../structs.generated";
import { copyMatrix, denseMatrixIn, Matrix } from "./copy";
import { storeUpTo } from "./tails";

/** Room for the operands of the largest expression. */
export const TILE_BYTES = 256;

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

  /** Makes an input readable a vector at a time: its column stride becomes `size`, or 0 on a repeated vector. */
  stage(index: i32, size: isize, buffer: usize): void {
    const input = this.operand(index);
    if (input.columnStride == size) return;
    if (input.columnStride == 0) {
      const rows = input.rowStride == 0 ? 1 : this.rows;
      for (let row = 0; row < rows; row++) {
        const from = input.at(row, 0);
        v128.store(buffer + 16 * row, size == 4 ? v128.load32_splat(from) : v128.load64_splat(from));
      }
      input.set(buffer, rows > 1 ? 16 : 0, 0);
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
  const f = changetype<F>(0), out = tile.operand(result);
  const first = tile.operand(i), second = tile.operand(j), third = tile.operand(k);
  const aStep = vectorStep(first), bStep = vectorStep(second), cStep = vectorStep(third);
  const bytes = <isize>(tile.cols * sizeof<T>());
  for (let row = 0; row < tile.rows; row++) {
    let to = out.at(row, 0), a = first.at(row, 0), b = second.at(row, 0), c = third.at(row, 0);
    for (let left = bytes; left > 0; left -= 16, to += 16, a += aStep, b += bStep, c += cStep) {
      const x = v128.load(a);
      storeUpTo(to, f.apply<T>(x, f.arity > 1 ? v128.load(b) : x, f.arity > 2 ? v128.load(c) : x), left);
    }
  }
}
