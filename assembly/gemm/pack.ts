import { lanes } from "../simd";

@unmanaged
class PackParameters {
  out: usize;
  source: usize;
  rowStride: isize;
  columnStride: isize;
  k: i32;
  n: i32;
}

/** An item is one panel. */
export function pack<T>(parameters: usize, start: i32, end: i32): void {
  const p = changetype<PackParameters>(parameters);
  const width = 2 * lanes<T>();
  let to = p.out + <usize>start * <usize>p.k * 32;
  for (let panel = start; panel < end; panel++) {
    for (let i = 0; i < p.k; i++) {
      for (let j = panel * width; j < (panel + 1) * width; j++, to += sizeof<T>()) {
        store<T>(to, j < p.n ? load<T>(p.source + i * p.rowStride + j * p.columnStride) : <T>0);
      }
    }
  }
}
