/** Copying a small block of a matrix from any strides to any others, by whole vectors where the strides allow. */

import { lanes } from "./simd";

export function copyBlock<T>(
  to: usize, toRow: isize, toColumn: isize,
  from: usize, fromRow: isize, fromColumn: isize,
  rows: i32, columns: i32,
): void {
  const size = <isize>sizeof<T>();
  if (toColumn != size && toRow == size) {
    return copyBlock<T>(to, toColumn, toRow, from, fromColumn, fromRow, columns, rows);
  }
  const wholeColumns = toColumn == size ? columns & -lanes<T>() : 0;
  let wholeRows = 0;
  if (fromColumn == size) {
    wholeRows = rows;
    for (let i = 0; i < rows; i++) {
      const target = to + i * toRow, source = from + i * fromRow;
      for (let at = 0; at < wholeColumns * size; at += 16) v128.store(target + at, v128.load(source + at));
    }
  } else if (fromRow == size) {
    wholeRows = rows & -lanes<T>();
    for (let j = 0; j < wholeColumns; j += lanes<T>()) {
      transposeColumns<T>(to + j * size, toRow, from + j * fromColumn, fromColumn, wholeRows);
    }
  }
  for (let i = wholeColumns == columns ? wholeRows : 0; i < rows; i++) {
    let j = i < wholeRows ? wholeColumns : 0;
    let target = to + i * toRow + j * toColumn, source = from + i * fromRow + j * fromColumn;
    // Pooling and strided convolutions read and write every other element.
    if (size == 4 && toColumn == 4 && fromColumn == 8) {
      for (; j + 4 <= columns; j += 4, target += 16, source += 32) {
        v128.store(target, i32x4.shuffle(v128.load(source), v128.load(source, 12), 0, 2, 5, 7));
      }
    } else if (size == 4 && toColumn == 8 && fromColumn == 4) {
      for (; j + 4 <= columns; j += 4, target += 32, source += 16) {
        store<T>(target, load<T>(source));
        store<T>(target, load<T>(source, 4), 8);
        store<T>(target, load<T>(source, 8), 16);
        store<T>(target, load<T>(source, 12), 24);
      }
    }
    for (; j < columns; j++, target += toColumn, source += fromColumn) store<T>(target, load<T>(source));
  }
}

/** Transposes 4 contiguous columns of f32, or 2 of f64, into rows of one vector each. */
@inline
function transposeColumns<T>(to: usize, toRow: isize, from: usize, fromColumn: isize, rows: i32): void {
  for (const end = from + rows * sizeof<T>(); from != end; from += 16) {
    const p = v128.load(from), q = v128.load(from + fromColumn);
    if (sizeof<T>() == 8) {
      v128.store(to, i64x2.shuffle(p, q, 0, 2)); to += toRow;
      v128.store(to, i64x2.shuffle(p, q, 1, 3)); to += toRow;
    } else {
      const r = v128.load(from + 2 * fromColumn), s = v128.load(from + 3 * fromColumn);
      const pqLow = i32x4.shuffle(p, q, 0, 4, 1, 5), pqHigh = i32x4.shuffle(p, q, 2, 6, 3, 7);
      const rsLow = i32x4.shuffle(r, s, 0, 4, 1, 5), rsHigh = i32x4.shuffle(r, s, 2, 6, 3, 7);
      v128.store(to, i64x2.shuffle(pqLow, rsLow, 0, 2)); to += toRow;
      v128.store(to, i64x2.shuffle(pqLow, rsLow, 1, 3)); to += toRow;
      v128.store(to, i64x2.shuffle(pqHigh, rsHigh, 0, 2)); to += toRow;
      v128.store(to, i64x2.shuffle(pqHigh, rsHigh, 1, 3)); to += toRow;
    }
  }
}
