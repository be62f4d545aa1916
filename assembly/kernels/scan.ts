import { Scan } from "./structs.generated";

/** Rows advance together, a few columns at a time, so that a transposed matrix uses each cache line that it loads. */
const ROWS = 256;
const DENSE_RUN = 4096;
const SCATTERED_RUN = 8;

function advance<T>(p: Scan, row: i32, column: i32, count: i32, total: f64): f64 {
  const toStride = p.out.columnStride, fromStride = p.input.columnStride, multiplies = p.multiplies;
  for (let to = p.out.at(row, column), from = p.input.at(row, column); count > 0; count--, to += toStride, from += fromStride) {
    if (multiplies) total *= <f64>load<T>(from);
    else total += <f64>load<T>(from);
    store<T>(to, <T>total);
  }
  return total;
}

/** An item is one row. The workspace holds the totals so far. */
export function scan<T>(p: Scan, start: i32, end: i32, workspace: usize): void {
  const columns = p.out.columns, initial = p.multiplies ? 1.0 : -0.0;
  const run = max(abs(p.input.columnStride), abs(p.out.columnStride)) > 16 ? SCATTERED_RUN : DENSE_RUN;
  for (; start < end; start += min(ROWS, end - start)) {
    for (let column = 0; column < columns; column += min(run, columns - column)) {
      for (let i = 0; i < min(ROWS, end - start); i++) {
        const total = workspace + 8 * i;
        store<f64>(total, advance<T>(p, start + i, column, min(run, columns - column), column ? load<f64>(total) : initial));
      }
    }
  }
}
