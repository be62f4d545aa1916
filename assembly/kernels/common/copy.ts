/** Moving elements of 4 or 8 bytes between any strides. */

import { copyBlock } from "./copy-block";
import { storeUpTo } from "./tails";

/** Strides are in bytes. */
@unmanaged
export class Matrix {
  address: usize;
  rowStride: isize;
  columnStride: isize;

  @inline at(row: i32, column: i32): usize {
    return this.address + row * this.rowStride + column * this.columnStride;
  }

  @inline set(address: usize, rowStride: isize, columnStride: isize): Matrix {
    this.address = address;
    this.rowStride = rowStride;
    this.columnStride = columnStride;
    return this;
  }
}

/** For most rows, this is quicker than `memory.copy`, which calls out of WebAssembly. */
@inline
export function copyBytes(to: usize, from: usize, bytes: isize): void {
  for (; bytes >= 64; bytes -= 64, to += 64, from += 64) {
    const a = v128.load(from), b = v128.load(from, 16), c = v128.load(from, 32), d = v128.load(from, 48);
    v128.store(to, a);
    v128.store(to, b, 16);
    v128.store(to, c, 32);
    v128.store(to, d, 48);
  }
  for (; bytes > 0; bytes -= 16, to += 16, from += 16) storeUpTo(to, v128.load(from), bytes);
}

export function copyLine<T>(to: usize, toStride: isize, from: usize, fromStride: isize, count: i32): void {
  for (; count >= 2; count -= 2, to += 2 * toStride, from += 2 * fromStride) {
    store<T>(to, load<T>(from));
    store<T>(to + toStride, load<T>(from + fromStride));
  }
  if (count > 0) store<T>(to, load<T>(from));
}

@inline
function copyMatrixOf<T>(to: Matrix, from: Matrix, rows: i32, cols: i32): void {
  copyBlock<T>(to.address, to.rowStride, to.columnStride, from.address, from.rowStride, from.columnStride, rows, cols);
}

export function copyMatrix(to: Matrix, from: Matrix, rows: i32, cols: i32, size: isize): void {
  if (size == 4) copyMatrixOf<f32>(to, from, rows, cols);
  else copyMatrixOf<f64>(to, from, rows, cols);
}

/**
 * Places a `Matrix` at `buffer`, with its dense rows right after it. The rows are padded, so that lengths
 * that are powers of two do not crowd into a few cache sets.
 */
@inline
export function denseMatrixIn(buffer: usize, cols: i32, size: isize): Matrix {
  return changetype<Matrix>(buffer).set(buffer + 16, ((cols * size + 15) & ~15) | 16, size);
}
