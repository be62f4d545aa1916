/**
 * Matrices as the factorisations see them. Each copies its operand to float64 working memory, works there, and converts
 * what it returns. So only the copying is compiled for both dtypes.
 */

import { View } from "../../launch";

/** An address, a row stride and a column stride, in bytes. They share a vector because kernels have no stack for objects. */
export type Strided = v128;

@inline
export function strided(address: usize, rowStride: isize, columnStride: isize): Strided {
  return i32x4(<i32>address, <i32>rowStride, <i32>columnStride, 0);
}

@inline
export function rowStride(m: Strided): isize {
  return i32x4.extract_lane(m, 1);
}

@inline
export function columnStride(m: Strided): isize {
  return i32x4.extract_lane(m, 2);
}

@inline
export function at(m: Strided, row: i32, column: i32): usize {
  return <usize>i32x4.extract_lane(m, 0) + row * rowStride(m) + column * columnStride(m);
}

/** The part whose first element is (`row`, `column`). */
@inline
export function corner(m: Strided, row: i32, column: i32): Strided {
  return i32x4.replace_lane(m, 0, <i32>at(m, row, column));
}

@inline
export function transposed(m: Strided): Strided {
  return i32x4.shuffle(m, m, 0, 2, 1, 3);
}

@inline
export function upsideDown(m: Strided, rows: i32): Strided {
  return strided(at(m, rows - 1, 0), -rowStride(m), columnStride(m));
}

/** A square with its rows and its columns in reverse order, which makes an upper triangle a lower one. */
@inline
export function reversed(m: Strided, n: i32): Strided {
  return strided(at(m, n - 1, n - 1), -rowStride(m), -columnStride(m));
}

/** Matrix `index` of an operand, in which each lies below the one before. */
@inline
export function matrixOf(operand: View, index: i32): Strided {
  return strided(operand.at(index * operand.rows, 0), operand.rowStride, operand.columnStride);
}

/**
 * A working matrix. Its rows are an odd number of cache lines apart, so that a column does not crowd into a few cache
 * sets. `room` in src/ops/defs/linalg/routine.ts allows for that. The next one can start at `at(matrix, rows, 0)`.
 */
@inline
export function working(address: usize, columns: i32): Strided {
  return strided(address, (((columns + 7) >> 3) | 1) << 6, 8);
}

/**
 * to = factor·from, and returns the largest magnitude in `from`, or NaN if it has one. With `lower`, what is above the
 * diagonal is not read, and becomes 0.
 */
export function convert<To, From>(to: Strided, from: Strided, rows: i32, columns: i32, lower: bool = false, factor: f64 = 1): f64 {
  const toStep = columnStride(to), fromStep = columnStride(from);
  // Without their signs, floats are ordered as their bits are, and NaN comes last.
  let largest: u64 = 0;
  for (let i = 0; i < rows; i++) {
    let target = at(to, i, 0), source = at(from, i, 0), j = 0;
    for (const end = lower ? min(i + 1, columns) : columns; j < end; j++, target += toStep, source += fromStep) {
      const value = <f64>load<From>(source);
      largest = max(largest, reinterpret<u64>(value) << 1);
      store<To>(target, <To>(factor * value));
    }
    for (; j < columns; j++, target += toStep) store<To>(target, 0);
  }
  return reinterpret<f64>(largest >> 1);
}

export function scale(m: Strided, rows: i32, columns: i32, factor: f64): void {
  convert<f64, f64>(m, m, rows, columns, false, factor);
}

/** Makes a working matrix the identity, from column `first` on. The padding of its rows becomes 0. */
export function setIdentity(m: Strided, rows: i32, first: i32 = 0): void {
  for (let i = 0; i < rows; i++) {
    for (let to = at(m, i, first), end = at(m, i + 1, 0); to < end; to += 8) store<f64>(to, 0);
    store<f64>(at(m, i, first + i), 1);
  }
}
