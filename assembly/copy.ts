/** Moving elements of 4 or 8 bytes between any strides. */

import { storeUpTo } from "./tails";

/** A matrix, as `CommandWriter.matrix` writes it. */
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

/** For rows, this is quicker than `memory.copy`, which is a call into the engine. */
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

/** Transposes 4×4 elements of 4 bytes. */
@inline
export function transposeQuad(to: usize, toStride: isize, from: usize, fromStride: isize): void {
  const a = v128.load(from), b = v128.load(from + fromStride);
  const c = v128.load(from + 2 * fromStride), d = v128.load(from + 3 * fromStride);
  const abLow = v128.shuffle<u32>(a, b, 0, 4, 1, 5), abHigh = v128.shuffle<u32>(a, b, 2, 6, 3, 7);
  const cdLow = v128.shuffle<u32>(c, d, 0, 4, 1, 5), cdHigh = v128.shuffle<u32>(c, d, 2, 6, 3, 7);
  v128.store(to, v128.shuffle<u64>(abLow, cdLow, 0, 2));
  v128.store(to + toStride, v128.shuffle<u64>(abLow, cdLow, 1, 3));
  v128.store(to + 2 * toStride, v128.shuffle<u64>(abHigh, cdHigh, 0, 2));
  v128.store(to + 3 * toStride, v128.shuffle<u64>(abHigh, cdHigh, 1, 3));
}

/** Transposes 2×2 elements of 8 bytes. */
@inline
function transposePair(to: usize, toStride: isize, from: usize, fromStride: isize): void {
  const a = v128.load(from), b = v128.load(from + fromStride);
  v128.store(to, v128.shuffle<u64>(a, b, 0, 2));
  v128.store(to + toStride, v128.shuffle<u64>(a, b, 1, 3));
}

/** Dense line i of `from`, of `length` elements, becomes element i of each dense line of `to`. */
function transpose<T>(to: usize, toStride: isize, from: usize, fromStride: isize, lines: i32, length: i32): void {
  const size = <isize>sizeof<T>();
  const side = <i32>(16 / size);
  for (; lines >= side; lines -= side, to += 16, from += side * fromStride) {
    let target = to, origin = from, left = length;
    for (; left >= side; left -= side, target += side * toStride, origin += 16) {
      if (sizeof<T>() == 4) transposeQuad(target, toStride, origin, fromStride);
      else transposePair(target, toStride, origin, fromStride);
    }
    for (; left > 0; left--, target += toStride, origin += size) copyLine<T>(target, size, origin, fromStride, side);
  }
  for (; lines > 0; lines--, to += size, from += fromStride) copyLine<T>(to, toStride, from, size, length);
}

function copyMatrixOf<T>(to: Matrix, from: Matrix, rows: i32, cols: i32): void {
  const size = <isize>sizeof<T>();
  if (to.columnStride == size && from.rowStride == size) {
    transpose<T>(to.address, to.rowStride, from.address, from.columnStride, cols, rows);
  } else if (to.rowStride == size && from.columnStride == size) {
    transpose<T>(to.address, to.columnStride, from.address, from.rowStride, rows, cols);
  } else {
    for (let i = 0; i < rows; i++) copyLine<T>(to.at(i, 0), to.columnStride, from.at(i, 0), from.columnStride, cols);
  }
}

export function copyMatrix(to: Matrix, from: Matrix, rows: i32, cols: i32, size: isize): void {
  if (size == 4) copyMatrixOf<u32>(to, from, rows, cols);
  else copyMatrixOf<u64>(to, from, rows, cols);
}

/**
 * Lays out a matrix with dense rows in working memory, after its own description. The rows are
 * padded, so that lengths that are powers of two do not crowd into a few cache sets.
 */
@inline
export function denseMatrixIn(buffer: usize, cols: i32, size: isize): Matrix {
  return changetype<Matrix>(buffer).set(buffer + 16, ((cols * size + 15) & ~15) | 16, size);
}
