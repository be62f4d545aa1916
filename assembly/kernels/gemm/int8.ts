/**
 * out = Σ a·b for taps that are packed as int8. From the outside in:
 *
 *     band    up to 48 rows, which are rounded once for all columns, unless k is too long to keep them
 *     tile    128 columns, whose sums stay in the first-level cache until the epilogue
 *     block   up to 512 of one tap's k, whose sums are exact integers
 *     panel   eight columns, which all rows use while they prefetch the next eight
 */

import { WORKSPACE_BYTES } from "../../../src/backend/wasm/protocol";
import { BLOCK_DEPTH, BLOCK_HEADER_BYTES, INT8_PANEL_WIDTH, TOP_UNROUNDED_PEAK, TOP_LEVEL } from "../../../src/ops/int8-layout";
import { copyLine, Matrix } from "../common/copy";
import { Gemm, Pack } from "../structs.generated";
import { finish } from "./epilogue";
import { fourRowsFused, fourRowsGrouped, fourRowsWide, hasFusedDot, oneRowInt8, quantizeRow, ROW_BYTES, SUMS_STRIDE, TILE_COLUMNS, widen } from "./int8-micro";
import { evenStep } from "./slab";

const BAND = 48;
const BLOCK_BYTES = BLOCK_HEADER_BYTES + BLOCK_DEPTH * INT8_PANEL_WIDTH;

// The workspace. It starts with the sums. `SPARE` serves a strided row of a, then widened weights, then the epilogue.
const SPARE: usize = BAND * SUMS_STRIDE;
const ROUNDED: usize = SPARE + 2 * BAND * SUMS_STRIDE;

/** Weights are padded to whole pairs of steps. */
@inline
function padded(depth: i32): i32 {
  return (depth + 7) & -8;
}

export function int8Product(p: Gemm, product: i32, top: i32, bottom: i32, left: i32, right: i32, workspace: usize): void {
  const band = evenStep(bottom - top, BAND, 4), bandBytes = band * ROW_BYTES;
  const keeps = p.chains <= <i32>((WORKSPACE_BYTES - ROUNDED) / bandBytes);
  for (let row = top; row < bottom; row += band) {
    const rows = min(band, bottom - row);
    for (let column = left; column < right; column += TILE_COLUMNS) {
      const columns = min(TILE_COLUMNS, right - column);
      memory.fill(workspace, 0, ((rows + 3) & -4) * SUMS_STRIDE);
      for (let t = 0, a = workspace + ROUNDED; t < p.tapsLength; t++) {
        const tap = p.taps(t);
        let b = tap.b.at(0, column / INT8_PANEL_WIDTH);
        for (let k = 0; k < tap.a.columns; k += BLOCK_DEPTH, b += BLOCK_BYTES) {
          const depth = min(BLOCK_DEPTH, tap.a.columns - k);
          if (column == left || !keeps) {
            quantizeBand(a, tap.a.at(row, k) + product * tap.aBatchStride, tap.a, rows, depth, workspace + SPARE);
          }
          multiplyBlock(a, rows, b, tap.b.columnStride, columns, padded(depth) >> 2, workspace);
          if (keeps) a += bandBytes;
        }
      }
      finish<f32>(p, product, row, column, rows, columns, workspace, SUMS_STRIDE, workspace + SPARE);
    }
  }
}

/** A last strip of three rows has a fourth whose sums are dropped. Its step is 0, since stale bytes could be a slow subnormal. */
function quantizeBand(to: usize, from: usize, a: Matrix, rows: i32, depth: i32, spare: usize): void {
  const isDense = a.columnStride == sizeof<f32>();
  for (let i = 0; i < rows; i++, to += ROW_BYTES, from += a.rowStride) {
    if (!isDense) copyLine<f32>(spare, sizeof<f32>(), from, a.columnStride, depth);
    quantizeRow(to, isDense ? from : spare, depth);
  }
  if (rows & 3) store<u64>(to, 0);
}

function multiplyBlock(a: usize, rows: i32, b: usize, panelStride: isize, columns: i32, steps: i32, workspace: usize): void {
  const strips = (rows + 1) >> 2, wide = workspace + SPARE, fused = hasFusedDot();
  const aheadStep = 32 / max(strips, 1);
  for (let sums = workspace; columns > 0; columns -= INT8_PANEL_WIDTH, b += panelStride, sums += 32) {
    const next = columns > INT8_PANEL_WIDTH ? b + panelStride : b;
    if (!ASC_FEATURE_RELAXED_SIMD && strips > 0) widen(wide, b, steps);
    let i = 0;
    for (let ahead = next; i < 4 * strips; i += 4, ahead += steps * aheadStep) {
      const strip = a + i * ROW_BYTES, to = sums + i * SUMS_STRIDE;
      if (ASC_FEATURE_RELAXED_SIMD) {
        if (fused) fourRowsFused(strip, b + BLOCK_HEADER_BYTES, steps, b, to, ahead, aheadStep);
        else fourRowsGrouped(strip, b + BLOCK_HEADER_BYTES, steps, b, to, ahead, aheadStep);
      } else {
        fourRowsWide(strip, wide, steps, b, to, ahead, aheadStep >> 1);
        fourRowsWide(strip, wide + 32, steps, b + 16, to + 16, ahead + steps * (aheadStep >> 1), aheadStep >> 1);
      }
    }
    for (; i < rows; i++) oneRowInt8(a + i * ROW_BYTES, b, steps, sums + i * SUMS_STRIDE, next);
  }
}

/** Rounds and packs panels `start` to `end`. */
export function packInt8(p: Pack, start: i32, end: i32): void {
  const source = p.source, depth = source.rows;
  const panelBytes = ((depth + BLOCK_DEPTH - 1) / BLOCK_DEPTH) * BLOCK_HEADER_BYTES + padded(depth) * INT8_PANEL_WIDTH;
  memory.fill(p.out.address + start * panelBytes, 0, (end - start) * panelBytes);
  for (let column = start * INT8_PANEL_WIDTH; column < min(source.columns, end * INT8_PANEL_WIDTH); column++) {
    const to = p.out.address + (column / INT8_PANEL_WIDTH) * panelBytes + 4 * (column % INT8_PANEL_WIDTH);
    packColumn(to, source.at(0, column), source.rowStride, depth);
  }
}

/** As `rangeOf` and `quantizeWeights` in src/ops/int8.ts. */
function packColumn(to: usize, from: usize, stride: isize, depth: i32): void {
  let largest: f64 = 0, highestPeak: f64 = 0;
  for (let i = 0; i < depth; i = nextGroup(i)) {
    const a = weightAt(from, stride, depth, i), b = weightAt(from, stride, depth, i + 1);
    const c = weightAt(from, stride, depth, i + 4), d = weightAt(from, stride, depth, i + 5);
    largest = max(largest, max(max(abs(a), abs(b)), max(abs(c), abs(d))));
    highestPeak = max(highestPeak, (abs(a) + abs(b) + abs(c) + abs(d) + abs(a + b + c + d)) / 2);
  }
  const couldOverflow = TOP_LEVEL * highestPeak > TOP_UNROUNDED_PEAK * largest;
  const top: f64 = couldOverflow ? floor(TOP_UNROUNDED_PEAK * largest / highestPeak) : TOP_LEVEL, factor = top / largest;
  for (; depth > 0; depth -= BLOCK_DEPTH, to += BLOCK_BYTES) {
    let sum = 0;
    for (let i = 0; i < min(depth, BLOCK_DEPTH); i++, from += stride) {
      const integer = <i32>nearest(<f64>load<f32>(from) * factor);
      store<i8>(to + (i & -4) * INT8_PANEL_WIDTH + (i & 3), integer, BLOCK_HEADER_BYTES);
      sum += integer;
    }
    store<f32>(to, <f32>(largest / top)); store<f32>(to, <f32>sum, 32);
  }
}

/** Groups start at 0, 2, 8, 10, 16 and so on. */
@inline
function nextGroup(i: i32): i32 {
  return i + (i & 2 ? 6 : 2);
}

@inline
function weightAt(from: usize, stride: isize, depth: i32, i: i32): f64 {
  return i < depth ? load<f32>(from + i * stride) : 0;
}
