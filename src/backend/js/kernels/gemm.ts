import { select } from "../../../base/layout.js";
import type { GemmOp } from "../../../ops/defs/gemm.js";
import { Int8Panels, quantizeActivations } from "../../../ops/int8.js";
import { isPacked, type PackedMatrix, panelsOf } from "../../../ops/packed.js";
import { elementsOf, floatsOf, vectorOf } from "../../../ops/reference/host-block.js";
import { CHAIN } from "../../../ops/summation.js";
import type { View } from "../../../ops/view.js";

export function gemm(op: GemmOp): void {
  if (op.out.shape.length === 2) multiply(op);
  else for (let index = 0; index < op.out.shape[0]; index++) multiply(productAt(op, index));
}

/** One of a batch of products. */
function productAt(op: GemmOp, index: number): GemmOp {
  const at = (view: View) => select(view, 0, index);
  const b = op.b.map((tap) => (isPacked(tap) ? tap : at(tap)));
  return { ...op, out: at(op.out), a: op.a.map(at), b, residual: op.residual && at(op.residual) };
}

/** Columns are taken four at a time, so that each element of `a` is loaded once for four independent sums. */
const COLUMNS = 4;

/**
 * Within a chain, float32 is rounded after every operation, as in the kernels and in BLAS. That matters where a result
 * is mostly rounding error, such as the standard deviation of nearly constant frames.
 */
function mulAdd(a: number, b: number, c: number, single: boolean): number {
  return single ? Math.fround(Math.fround(a * b) + c) : a * b + c;
}

function multiply(op: GemmOp): void {
  const [m, n] = op.out.shape;
  const taps = op.b.map((b, tap) => productOf(op.a[tap], b));
  const sums = new Float64Array(m * COLUMNS);
  for (let column = 0; column < n; column += COLUMNS) {
    sums.fill(0);
    for (const add of taps) add(sums, column);
    for (let j = column; j < Math.min(n, column + COLUMNS); j++) storeColumn(op, j, sums);
  }
}

/** A function that adds a·b to the sums of `COLUMNS` columns. */
function productOf(a: View, b: View | PackedMatrix): (sums: Float64Array, column: number) => void {
  const [k, n] = b.shape;
  if (!isPacked(b) || b.format !== "int8") {
    const right = isPacked(b) ? panelsOf(b) : b;
    return (sums, column) => addProduct(sums, a, right, column, n);
  }
  const panels = new Int8Panels(vectorOf(b.data) as Int32Array, k);
  const rows = Array.from({ length: a.shape[0] }, (_, i) => quantizeActivations(floatsOf(select(a, 0, i))));
  // Past the edge, these are the columns that pad the last panel.
  return (sums, column) =>
    sums.forEach((sum, at) => {
      sums[at] = panels.addProduct(sum, rows[Math.floor(at / COLUMNS)], column + (at % COLUMNS));
    });
}

/** Where column j starts, in a matrix or in panels. */
function columnOffset({ offset, shape, strides }: View, j: number): number {
  if (shape.length === 2) return offset + j * strides[1];
  return offset + Math.floor(j / shape[2]) * strides[0] + (j % shape[2]) * strides[2];
}

function addProduct(sums: Float64Array, a: View, b: View, column: number, n: number): void {
  const [m, k] = a.shape;
  const left = elementsOf(a);
  const right = elementsOf(b);
  const single = a.dtype === "float32";
  const leftStep = a.strides[1];
  const rightStep = b.strides[b.shape.length - 2];
  // Past the edge, the last column is computed again and not stored.
  const [b0, b1, b2, b3] = [0, 1, 2, 3].map((j) => columnOffset(b, Math.min(column + j, n - 1)));
  for (let i = 0; i < m; i++) {
    for (let p = 0, from = a.offset + i * a.strides[0], down = 0; p < k; ) {
      let s0 = 0;
      let s1 = 0;
      let s2 = 0;
      let s3 = 0;
      for (const end = Math.min(p + CHAIN, k); p < end; p++, from += leftStep, down += rightStep) {
        const x = left[from];
        s0 = mulAdd(x, right[b0 + down], s0, single);
        s1 = mulAdd(x, right[b1 + down], s1, single);
        s2 = mulAdd(x, right[b2 + down], s2, single);
        s3 = mulAdd(x, right[b3 + down], s3, single);
      }
      sums[i * COLUMNS] += s0;
      sums[i * COLUMNS + 1] += s1;
      sums[i * COLUMNS + 2] += s2;
      sums[i * COLUMNS + 3] += s3;
    }
  }
}

function storeColumn(op: GemmOp, j: number, sums: Float64Array): void {
  const { out, alpha, beta, relu, residual, residualScale = 1 } = op;
  const data = elementsOf(out);
  const single = out.dtype === "float32";
  const bias = op.bias ? vectorOf(op.bias)[j] : 0;
  const scale = op.scale ? vectorOf(op.scale)[j] : 1;
  const offset = op.offset ? vectorOf(op.offset)[j] : 0;
  const residuals = elementsOf(residual ?? out);
  for (let i = 0; i < out.shape[0]; i++) {
    const at = columnOffset(out, j) + i * out.strides[0];
    let value = mulAdd(alpha, sums[i * COLUMNS + (j % COLUMNS)], beta === 0 ? 0 : beta * data[at], single);
    value = mulAdd(value, 1, bias, single);
    if (relu) value = Math.max(value, 0);
    value = mulAdd(value, scale, offset, single);
    if (residual) value += residualScale * residuals[columnOffset(residual, j) + i * residual.strides[0]];
    data[at] = value;
  }
}
