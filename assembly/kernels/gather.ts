/**
 * Row gathers. Every index is checked against the rows of its source, so no table can lead outside an operand.
 * An item is one row. If the output is column-major it is four columns instead, so that memory is written in order.
 */

import { CHAIN } from "../../src/ops/summation";
import { addRow, carry } from "./common/carry";
import { copyBytes, copyLine } from "./common/copy";
import { storeUpTo } from "./common/tails";
import { AddRowsMulti, CopyRows } from "./structs.generated";

/** The columns of a row that are summed at a time. */
const PIECE_LENGTH = 2048;

/** The bytes of a longer row may not fit in an isize. */
const LONGEST_COPY = 1 << 28;

/** Between these sizes, the wider vectors of `memory.copy` pay for the call out of WebAssembly. Longer rows measured slower. */
const SHORTEST_NATIVE_COPY = 1024;
const LONGEST_NATIVE_COPY = 2048;

function copyRow<T>(p: CopyRows, row: i32): void {
  const source = p.source, size = <isize>sizeof<T>();
  const index = load<u32>(p.indexes + 4 * row);
  let to = p.out.at(row, 0);
  if (!source.hasRow(index)) {
    for (let left = p.out.columns, stride = p.out.columnStride; left > 0; left--, to += stride) store<T>(to, 0);
  } else if (p.out.columnStride == size && source.columnStride == size && p.out.columns < LONGEST_COPY) {
    const bytes = p.out.columns * size;
    if (size == 1 || (bytes >= SHORTEST_NATIVE_COPY && bytes <= LONGEST_NATIVE_COPY)) memory.copy(to, source.at(index, 0), bytes);
    else copyBytes(to, source.at(index, 0), bytes);
  } else {
    copyLine<T>(to, p.out.columnStride, source.at(index, 0), source.columnStride, p.out.columns);
  }
}

/** Four columns share the work on each index. Past the last column, that one is copied again. */
function copyFourColumns<T>(p: CopyRows, first: i32): void {
  const source = p.source, last = p.out.columns - 1 - first;
  const to1 = min(1, last) * p.out.columnStride, from1 = min(1, last) * source.columnStride;
  const to2 = min(2, last) * p.out.columnStride, from2 = min(2, last) * source.columnStride;
  const to3 = min(3, last) * p.out.columnStride, from3 = min(3, last) * source.columnStride;
  const origin = source.at(0, first), sourceRows = <u32>source.rows, sourceStride = source.rowStride, stride = p.out.rowStride;
  for (let next = p.indexes, end = next + 4 * p.out.rows, to = p.out.at(0, first); next != end; next += 4, to += stride) {
    const index = load<u32>(next);
    let a: T = 0, b: T = 0, c: T = 0, d: T = 0;
    if (index < sourceRows) {
      const from = origin + index * sourceStride;
      a = load<T>(from);
      b = load<T>(from + from1);
      c = load<T>(from + from2);
      d = load<T>(from + from3);
    }
    store<T>(to, a);
    store<T>(to + to1, b);
    store<T>(to + to2, c);
    store<T>(to + to3, d);
  }
}

export function copyRows<T>(p: CopyRows, start: i32, end: i32, workspace: usize): void {
  for (let item = start; item < end; item++) {
    if (p.byColumns) {
      copyFourColumns<T>(p, 4 * item);
      continue;
    }
    // The processor cannot guess where rows lie, so the first lines of several are fetched together.
    for (let ahead = item & 7 ? 0 : min(8, end - item); ahead > 0; ahead--) {
      const next = load<u32>(p.indexes + 4 * (item + ahead - 1));
      if (p.source.hasRow(next)) load<u8>(p.source.at(next, 0));
    }
    copyRow<T>(p, item);
  }
}

@inline
function firstEntry(p: AddRowsMulti, row: i32): usize {
  return p.entries.address + 8 * min(max(load<i32>(p.starts + 4 * row), 0), p.entries.rows);
}

@inline
function namesRow(p: AddRowsMulti, which: u32, index: u32): bool {
  return which < <u32>p.sourcesLength && p.sources(which).hasRow(index);
}

/** to = alpha·x + beta·y, where y is not read if beta is 0. */
function scaledSum<T>(to: usize, alpha: T, x: usize, beta: T, y: usize, bytes: isize): void {
  const xScale = v128.splat<T>(alpha), yScale = v128.splat<T>(beta);
  let at: isize = 0;
  if (beta == 0) {
    for (; at < bytes; at += 16) storeUpTo(to + at, v128.mul<T>(xScale, v128.load(x + at)), bytes - at);
    return;
  }
  for (; at + 32 <= bytes; at += 32) {
    const first = axpby<T>(xScale, x + at, yScale, y + at), second = axpby<T>(xScale, x + at + 16, yScale, y + at + 16);
    v128.store(to + at, first);
    v128.store(to + at, second, 16);
  }
  for (; at < bytes; at += 16) storeUpTo(to + at, axpby<T>(xScale, x + at, yScale, y + at), bytes - at);
}

@inline
function axpby<T>(xScale: v128, x: usize, yScale: v128, y: usize): v128 {
  return v128.add<T>(v128.mul<T>(xScale, v128.load(x)), v128.mul<T>(yScale, v128.load(y)));
}

/** Computes `count` columns of one row, from column `first`. */
function addToPiece<T>(p: AddRowsMulti, row: i32, first: i32, count: i32, workspace: usize): void {
  const size = <isize>sizeof<T>(), bytes = count * size;
  const sums = workspace, staged = sums + PIECE_LENGTH * size, carried = staged + PIECE_LENGTH * size;
  // Where the sum so far lies. A single dense row is its own sum, and is read only once.
  let sum: usize = 0, terms = 0;
  for (let entry = firstEntry(p, row), end = firstEntry(p, row + 1); entry < end; entry += 8) {
    const which = load<u32>(entry), index = load<u32>(entry, 4);
    if (!namesRow(p, which, index)) continue;
    const source = p.sources(which);
    let from = source.at(index, first);
    if (source.columnStride != size) {
      const buffer = sum == 0 ? sums : staged;
      copyLine<T>(buffer, size, from, source.columnStride, count);
      from = buffer;
    }
    if (sum != 0) scaledSum<T>(sums, 1, from, 1, sum, bytes);
    sum = sum == 0 ? from : sums;
    if (++terms % CHAIN != 0) continue;
    if (terms == CHAIN) memory.fill(carried, 0, PIECE_LENGTH * size);
    carry<T>(carried, sums, bytes);
  }
  if (terms >= CHAIN) addRow<T>(sums, sums, carried, bytes);
  if (sum == 0) {
    if (p.beta == 1) return;
    for (let at: isize = 0; at < bytes; at += 16) v128.store(sums + at, i32x4.splat(0));
    sum = sums;
  }

  const out = p.out.at(row, first), dense = p.out.columnStride == size;
  const to = dense ? out : staged;
  if (!dense && p.beta != 0) copyLine<T>(staged, size, out, p.out.columnStride, count);
  scaledSum<T>(to, <T>p.alpha, sum, <T>p.beta, to, bytes);
  if (!dense) copyLine<T>(out, p.out.columnStride, staged, size, count);
}

/** As in `copyFourColumns`, the last column may be computed more than once. */
function addToFourColumns<T>(p: AddRowsMulti, first: i32, workspace: usize): void {
  const size = sizeof<T>(), sums = workspace, carried = workspace + 32;
  const last = p.out.columns - 1 - first, j1 = min(1, last), j2 = min(2, last), j3 = min(3, last);
  const alpha = <T>p.alpha, beta = <T>p.beta, stride = p.out.columnStride;
  for (let row = 0; row < p.out.rows; row++) {
    let a: T = 0, b: T = 0, c: T = 0, d: T = 0, terms = 0;
    for (let entry = firstEntry(p, row), end = firstEntry(p, row + 1); entry < end; entry += 8) {
      const which = load<u32>(entry), index = load<u32>(entry, 4);
      if (!namesRow(p, which, index)) continue;
      const from = p.sources(which).at(index, first), step = p.sources(which).columnStride;
      a += load<T>(from); b += load<T>(from + j1 * step);
      c += load<T>(from + j2 * step); d += load<T>(from + j3 * step);
      if (++terms % CHAIN != 0) continue;
      if (terms == CHAIN) memory.fill(carried, 0, 32);
      store<T>(sums, a); store<T>(sums + size, b); store<T>(sums + 2 * size, c); store<T>(sums + 3 * size, d);
      carry<T>(carried, sums, 4 * size);
      a = load<T>(sums); b = load<T>(sums + size); c = load<T>(sums + 2 * size); d = load<T>(sums + 3 * size);
    }
    if (terms >= CHAIN) {
      a += load<T>(carried); b += load<T>(carried + size); c += load<T>(carried + 2 * size); d += load<T>(carried + 3 * size);
    }
    const to = p.out.at(row, first), to1 = to + j1 * stride, to2 = to + j2 * stride, to3 = to + j3 * stride;
    a *= alpha; b *= alpha; c *= alpha; d *= alpha;
    if (beta != 0) {
      a += beta * load<T>(to); b += beta * load<T>(to1); c += beta * load<T>(to2); d += beta * load<T>(to3);
    }
    store<T>(to, a); store<T>(to1, b); store<T>(to2, c); store<T>(to3, d);
  }
}

export function addRowsMulti<T>(p: AddRowsMulti, start: i32, end: i32, workspace: usize): void {
  for (let item = start; item < end; item++) {
    if (p.byColumns) {
      addToFourColumns<T>(p, 4 * item, workspace);
    } else {
      for (let first = 0; first < p.out.columns; first += PIECE_LENGTH) {
        addToPiece<T>(p, item, first, min(PIECE_LENGTH, p.out.columns - first), workspace);
      }
    }
  }
}
