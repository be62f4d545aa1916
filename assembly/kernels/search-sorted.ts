import { sortKey } from "./common/sort-key";
import { SearchSorted } from "./structs.generated";

/** The halving has no branch to guess wrong. */
function search<T>(p: SearchSorted, item: i32): i32 {
  const key = sortKey<T>(load<T>(p.values.at(0, item)), 0), list = p.sorted.address, stride = p.sorted.columnStride;
  const right = p.right;
  let low = 0;
  for (let length = p.sorted.columns; length > 0; length >>= 1) {
    const other = sortKey<T>(load<T>(list + (low + (length >> 1)) * stride), 0);
    low += select<i32>(length - (length >> 1), 0, i32(other < key) | (right & i32(other == key)));
  }
  return low;
}

/** An item is one value. */
export function searchSorted(p: SearchSorted, start: i32, end: i32, workspace: usize): void {
  for (let i = start; i < end; i++) {
    store<i32>(p.out.at(0, i), p.floatBits == 64 ? search<f64>(p, i) : p.floatBits == 32 ? search<f32>(p, i) : search<i32>(p, i));
  }
}
