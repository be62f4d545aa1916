/**
 * Views of any rank and strides, cut into small matrices. Arithmetic sees only operands whose rows are
 * dense or one repeated vector; any other is first staged, that is, copied into the workspace.
 */

import { AxisRole, TILE_OPERANDS } from "../src/backend/wasm/protocol";
import { copyMatrix, denseMatrixIn, Matrix } from "./copy";

export const TILE_BYTES = 64;

/** Followed in memory by its operands, of which the first is the output. */
@unmanaged
export class Tile {
  rows: i32;
  cols: i32;

  @inline operand(index: i32): Matrix {
    return changetype<Matrix>(changetype<usize>(this) + offsetof<Tile>() + index * offsetof<Matrix>());
  }

  /** Makes it one element, at address 0. */
  @inline clear(): void {
    for (let at = 0; at < TILE_BYTES; at += 16) v128.store(changetype<usize>(this) + at, i32x4.splat(0));
    this.rows = 1;
    this.cols = 1;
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

/** Followed by a stride for each operand. */
@unmanaged
class Axis {
  role: AxisRole;
  length: i32;
  /** How many positions a tile takes. */
  block: i32;

  @inline stride(operand: i32): isize {
    return load<isize>(changetype<usize>(this) + 4 * operand, offsetof<Axis>());
  }
}

/** Loops over tiles, as src/backend/wasm/encoders/nest.ts writes them. Followed by its axes, outermost first. */
@unmanaged
export class Nest {
  rank: i32;

  @inline axis(index: i32): Axis {
    return changetype<Axis>(changetype<usize>(this) + 4 + index * (offsetof<Axis>() + 4 * TILE_OPERANDS));
  }

  /** The address of whatever follows. */
  @inline get end(): usize {
    return changetype<usize>(this.axis(this.rank));
  }

  /** Moves the operands on to tile number `index`, and sets the extents and strides that this nest decides. */
  seek(tile: Tile, index: u32): void {
    for (let level = this.rank - 1; level >= 0; level--) {
      const axis = this.axis(level);
      const count = <u32>(axis.length - 1) / <u32>axis.block + 1;
      const first = <i32>(index % count) * axis.block;
      index /= count;
      const extent = min(axis.block, axis.length - first);
      if (axis.role == AxisRole.Rows) tile.rows = extent;
      if (axis.role == AxisRole.Columns) tile.cols = extent;
      for (let i = 0; i < TILE_OPERANDS; i++) {
        const operand = tile.operand(i);
        operand.address += first * axis.stride(i);
        if (axis.role == AxisRole.Rows) operand.rowStride = axis.stride(i);
        if (axis.role == AxisRole.Columns) operand.columnStride = axis.stride(i);
      }
    }
  }
}
