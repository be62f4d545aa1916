/** Tables that grow a row at a time are kept as Int32Array columns: half the size of arrays, and outside the heap. */

export const FIRST_CAPACITY = 512;

/**
 * A copy with room to spare, which is zero. Pages cost nothing until they are written, whereas outgrown copies stay
 * until they are collected, so growing fourfold has a lower peak than doubling.
 */
export function grown(column: Int32Array): Int32Array<ArrayBuffer> {
  const copy = new Int32Array(4 * column.length);
  copy.set(column);
  return copy;
}
