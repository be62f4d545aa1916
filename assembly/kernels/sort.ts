/**
 * A radix sort from the lowest digit up, which is stable and takes the same time on any data. A row goes back and forth
 * between its outputs and spare memory. Very short rows are sorted by counting what comes before each value.
 */

import { sortKey } from "./common/sort-key";
import { Sort } from "./structs.generated";

const LONGEST_RANKED = 32;
/** From this length on, fewer passes make up for larger tables of counts. */
const SHORTEST_WIDE = 2048;
/** Six tables of 2¹¹ counts come first in the workspace. */
const COUNTS_BYTES = 6 << 13;
/** The elements in one call of an inner loop. */
const PIECE = 1 << 14;

function rank<T>(p: Sort, row: i32, keys: usize): void {
  const length = p.out.columns;
  for (let i = 0; i < length; i++) store<u64>(keys + 8 * i, sortKey<T>(load<T>(p.input.at(row, i)), -p.descending));
  for (let i = 0; i < length; i++) {
    const key = load<u64>(keys + 8 * i);
    let place = 0;
    for (let j = 0; j < i; j++) place += i32(load<u64>(keys + 8 * j) <= key);
    for (let j = i + 1; j < length; j++) place += i32(load<u64>(keys + 8 * j) < key);
    store<T>(p.out.at(row, place), load<T>(p.input.at(row, i)));
    if (p.indexes.address) store<i32>(p.indexes.at(row, place), i);
  }
}

/** Counts every digit of `count` values, each in its own table. */
function countDigits<T>(from: usize, stride: isize, count: i32, flip: i32, bits: i32, tables: usize, end: usize): void {
  const mask = (1 << bits) - 1, tableBytes = 4 << bits;
  for (; count > 0; count--, from += stride) {
    let key = sortKey<T>(load<T>(from), flip);
    for (let table = tables; table < end; table += tableBytes, key >>= bits) {
      const counter = table + 4 * (<i32>key & mask);
      store<i32>(counter, load<i32>(counter) + 1);
    }
  }
}

/** Turns a table's counts into where each digit's values start. If all have one digit, marks it with −1 and gives 0. */
function toStarts(table: usize, bits: i32, length: i32): i32 {
  for (let at = table, end = table + (4 << bits), start = 0; at < end; at += 4) {
    const count = load<i32>(at);
    if (count == length) {
      store<i32>(table, -1);
      return 0;
    }
    store<i32>(at, start);
    start += count;
  }
  return 1;
}

/** Moves values `first` to `end` to their digit's next place. Without `fromColumns`, each is still in its own column. */
function distribute<T>(
  to: usize, toColumns: usize, from: usize, stride: isize, fromColumns: usize,
  first: i32, end: i32, flip: i32, shift: i32, mask: i32, table: usize,
): void {
  for (from += first * stride; first < end; first++, from += stride) {
    const value = load<T>(from), counter = table + 4 * (<i32>(sortKey<T>(value, flip) >> shift) & mask);
    const place = load<i32>(counter);
    store<i32>(counter, place + 1);
    store<T>(to + place * sizeof<T>(), value);
    if (toColumns) store<i32>(toColumns + 4 * place, fromColumns ? load<i32>(fromColumns + 4 * first) : first);
  }
}

function radixSort<T>(p: Sort, row: i32, tables: usize): void {
  const length = p.out.columns, flip = -p.descending, bits = length < SHORTEST_WIDE ? 8 : 11, tableBytes = 4 << bits;
  const end = tables + ((8 * sizeof<T>() + bits - 1) / bits) * tableBytes;
  let from = p.input.at(row, 0), stride = p.input.columnStride, fromColumns: usize = 0, passes = 0;
  memory.fill(tables, 0, end - tables);
  for (let i = 0; i < length; i += PIECE) countDigits<T>(from + i * stride, stride, min(PIECE, length - i), flip, bits, tables, end);
  for (let table = tables; table < end; table += tableBytes) passes += toStarts(table, bits, length);

  const spare = p.spare.address ? p.spare.at(row, 0) : tables + COUNTS_BYTES;
  let mask = (1 << bits) - 1;
  if (passes == 0) {
    // All are equal, so one pass with a single digit copies them.
    store<i32>(tables, (mask = 0));
    passes = 1;
  }
  for (let table = tables, shift = 0; passes > 0; table += tableBytes, shift += bits) {
    if (load<i32>(table) < 0) continue;
    const toOut = passes-- & 1, to = toOut ? p.out.at(row, 0) : spare;
    const toColumns: usize = !p.indexes.address ? 0 : toOut ? p.indexes.at(row, 0) : spare + length * sizeof<T>();
    for (let i = 0; i < length; i += PIECE) {
      distribute<T>(to, toColumns, from, stride, fromColumns, i, min(i + PIECE, length), flip, shift, mask, table);
    }
    from = to;
    fromColumns = toColumns;
    stride = sizeof<T>();
  }
}

/** An item is one row. */
export function sort<T>(p: Sort, start: i32, end: i32, workspace: usize): void {
  for (let row = start; row < end; row++) {
    if (p.out.columns <= LONGEST_RANKED) rank<T>(p, row, workspace);
    else radixSort<T>(p, row, workspace);
  }
}
