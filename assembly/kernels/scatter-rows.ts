import { ScatterRows } from "./structs.generated";

/** The columns of an item. */
const STRIP = 64;
/** The indexes in one call of the inner loop. */
const PIECE = 4096;

function scatter<T>(p: ScatterRows, firstRow: i32, endRow: i32, column: i32, count: i32): void {
  const size = <isize>sizeof<T>(), add = p.add, rows = <u32>p.out.rows, indexes = p.indexes.address;
  const target = p.out.at(0, column), rowStride = p.out.rowStride, toStep = p.out.columnStride, fromStep = p.source.columnStride;
  const isDense = count > 1 && toStep == size && fromStep == size;
  for (let row = firstRow; row < endRow; row++) {
    const index = load<u32>(indexes + 4 * row);
    if (index >= rows) continue;
    let to = target + index * rowStride, from = p.source.at(row, column), left = count;
    for (; isDense && left >= 16 / size; left -= 16 / <i32>size, to += 16, from += 16) {
      v128.store(to, add ? v128.add<T>(v128.load(to), v128.load(from)) : v128.load(from));
    }
    for (; left > 0; left--, to += toStep, from += fromStep) store<T>(to, add ? load<T>(to) + load<T>(from) : load<T>(from));
  }
}

/** Each thread takes all the indexes in order, for columns of its own. A column-major `out` goes a column at a time. */
export function scatterRows<T>(p: ScatterRows, start: i32, end: i32, workspace: usize): void {
  const first = STRIP * start, count = <i32>min<u32>(STRIP * (end - start), p.out.columns - first), rows = p.source.rows;
  const width = rows > 1 && abs(p.out.rowStride) < abs(p.out.columnStride) ? 1 : count;
  for (let column = first; column < first + count; column += width) {
    for (let row = 0; row < rows; row += min(PIECE, rows - row)) scatter<T>(p, row, row + min(PIECE, rows - row), column, width);
  }
}
