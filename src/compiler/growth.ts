/** Tables that grow by a row at a time are kept in typed columns, at half the size of arrays and outside the heap. */

export const FIRST_CAPACITY = 256;

/** A copy of twice the length. The new entries are `blank`. */
export function doubled(column: Int32Array, blank = 0): Int32Array<ArrayBuffer> {
  const copy = new Int32Array(2 * column.length);
  copy.set(column);
  return blank === 0 ? copy : copy.fill(blank, column.length);
}
