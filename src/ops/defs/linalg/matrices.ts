/** Plain arrays of rows, on which the reference loops work. */

import { elementsOf } from "../../reference/host-block.js";
import type { View } from "../../view.js";

export type Matrix = number[][];

export function matrix(rows: number, columns: number, element: (i: number, j: number) => number): Matrix {
  return Array.from({ length: rows }, (_, i) => Array.from({ length: columns }, (_, j) => element(i, j)));
}

export function identity(rows: number, columns = rows): Matrix {
  return matrix(rows, columns, (i, j) => Number(i === j));
}

function offsetOf({ offset, strides }: View, index: number, i: number, j: number): number {
  return offset + index * strides[0] + i * (strides[1] ?? 0) + j * (strides[2] ?? 0);
}

export function readMatrix(view: View, index: number): Matrix {
  const data = elementsOf(view);
  return matrix(view.shape[1], view.shape[2], (i, j) => data[offsetOf(view, index, i, j)]);
}

/** The symmetric matrix that one triangle stands for. */
export function readSymmetric(view: View, index: number, upper: boolean): Matrix {
  const a = readMatrix(view, index);
  return matrix(a.length, a.length, (i, j) => (i < j === upper ? a[i][j] : a[j][i]));
}

/** Fills item `index` of a batch of matrices, vectors or numbers. */
export function write(view: View | undefined, index: number, element: (i: number, j: number) => number): void {
  if (!view) return;
  const [data, [, rows = 1, columns = 1]] = [elementsOf(view), view.shape];
  for (let i = 0; i < rows; i++) for (let j = 0; j < columns; j++) data[offsetOf(view, index, i, j)] = element(i, j);
}

/** y += alpha·x, from element `first` on. */
export function addScaled(y: number[], alpha: number, x: readonly number[], first = 0): void {
  for (let j = first; j < y.length; j++) y[j] += alpha * x[j];
}

/** NaN if any element is. */
export function largestMagnitude(a: Matrix): number {
  return a.reduce((largest, row) => row.reduce((most, value) => Math.max(most, Math.abs(value)), largest), 0);
}

export function scale(a: Matrix, factor: number): Matrix {
  return a.map((row) => row.map((value) => factor * value));
}

/** ⌊log₂|x|⌋, limited so that two to that power, and to its negative, are normal numbers. */
export function exponentOf(x: number): number {
  return Math.max(-1022, Math.min(1022, Math.floor(Math.log2(Math.abs(x)))));
}

/** The factor that leaves room for elements to grow or cancel. Nearly always 1, and NaN unless all are finite. */
export function headroomScale(a: Matrix): number {
  const largest = largestMagnitude(a);
  if (!Number.isFinite(largest)) return Number.NaN;
  return largest > 1e288 ? 2 ** -64 : largest < 1e-288 ? 2 ** 128 : 1;
}
