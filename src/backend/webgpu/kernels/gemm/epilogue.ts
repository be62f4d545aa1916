/**
 * The epilogue: applies alpha, beta, bias, ReLU, scale, offset and residual to a tile's sums, and stores them.
 *
 * Rows and columns are handled four to a vector. The four lie a quarter of a tile apart and not side by side, so that
 * neighbouring threads touch neighbouring memory.
 */

import type { GemmOp } from "../../../../ops/defs/gemm.js";
import type { View } from "../../../../ops/view.js";
import { type Box, within } from "../../dispatcher.js";
import { bitsOf, type Fields, type Values } from "../../kernel.js";

/** The rows and columns of the output that one workgroup computes. */
export type Tile = readonly [rows: number, columns: number];

export type Epilogue = Omit<GemmOp, "kind" | "a" | "b">;

export const EPILOGUE = {
  m: "u32",
  n: "u32",
  tilesAcross: "u32",
  tilesPerProduct: "u32",
  outBatchStride: "i32",
  residualBatchStride: "i32",
  out: "Operand",
  alpha: "f32",
  beta: "f32",
  previous: "Operand",
  bias: "Operand",
  relu: "u32",
  scale: "Operand",
  offset: "Operand",
  residual: "Operand",
  residualScale: "f32",
} as const satisfies Fields;

export function tilesIn([rows, columns]: Tile, m: number, n: number): number {
  return Math.ceil(m / rows) * Math.ceil(n / columns);
}

/** The op's `out` and `residual` must have a batch axis. Absent parts become constants that change nothing. */
export function epilogueValues(op: Epilogue, tile: Tile, [products, rows, columns]: Box) {
  const { alpha, beta, bias, relu, scale, offset, residual, residualScale = 1 } = op;
  const perColumn = (vector: View | undefined, absent: number) => (vector ? within(vector, columns) : bitsOf(absent));
  const out = within(op.out, products, rows, columns);
  return {
    m: rows.length,
    n: columns.length,
    tilesAcross: tilesIn(tile, 1, columns.length),
    tilesPerProduct: tilesIn(tile, rows.length, columns.length),
    outBatchStride: out.strides[0],
    residualBatchStride: residual?.strides[0] ?? 0,
    out,
    alpha,
    beta,
    previous: beta === 0 ? 0 : out,
    bias: perColumn(bias, 0),
    relu: relu ? 1 : 0,
    scale: perColumn(scale, 1),
    offset: perColumn(offset, 0),
    residual: residual ? within(residual, products, rows, columns) : 0,
    residualScale: residual ? residualScale : 0,
  } satisfies Values<typeof EPILOGUE>;
}

export function epilogueCode([rows, columns]: Tile): string {
  return /* wgsl */ `
    // The vectors down a tile, and across it.
    const DOWN = ${rows / 4}u;
    const ACROSS = ${columns / 4}u;

    struct Corner { product: i32, top: u32, left: u32 }

    fn cornerOf(index: u32) -> Corner {
      let tile = index % p.tilesPerProduct;
      return Corner(i32(index / p.tilesPerProduct), tile / p.tilesAcross * 4 * DOWN, tile % p.tilesAcross * 4 * ACROSS);
    }

    struct Columns { indexes: vec4i, bias: vec4f, scale: vec4f, offset: vec4f }

    fn columnsFrom(first: u32) -> Columns {
      let j = four(first, ACROSS, p.n);
      return Columns(
        j,
        loadFour(p.bias, inRow(p.bias, 0, j)),
        loadFour(p.scale, inRow(p.scale, 0, j)),
        loadFour(p.offset, inRow(p.offset, 0, j)),
      );
    }

    // The sums of each part of k go to a matrix of their own, which starts shift elements into the output.
    fn finish(product: i32, shift: i32, row: u32, columns: Columns, sums: vec4f) {
      let place = product * p.outBatchStride + shift + inRow(p.out, row, columns.indexes);
      let previous = loadFour(p.previous, place);
      let residual = loadFour(p.residual, product * p.residualBatchStride + inRow(p.residual, row, columns.indexes));
      var values = p.alpha * sums + p.beta * previous + columns.bias;
      if p.relu != 0 { values = select(values, vec4f(), values <= vec4f()); }
      // Kaldi rounds before the offset, and a pooled standard deviation of constant frames magnifies that last bit.
      values = fencedFour(values * columns.scale) + columns.offset;
      storeFour(p.out, place, values + p.residualScale * residual);
    }`;
}
