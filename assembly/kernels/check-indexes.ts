import { CheckIndexes } from "./structs.generated";

/** Throws, and so ends the program. */
@external("host", "refuseIndex")
declare function refuseIndex(index: i32, lowest: i32, limit: i32): void;

/** The whole vector is one item, so this runs on the calling thread. */
export function checkIndexes(p: CheckIndexes, start: i32, end: i32, workspace: usize): void {
  const lowest = p.lowest, limit = p.limit, shift = p.fromEnd ? limit : 0, stride = p.indexes.columnStride;
  for (let to = p.out.address, last = to + 4 * p.out.columns, from = p.indexes.address; to != last; to += 4, from += stride) {
    const index = load<i32>(from);
    if (index < lowest || index >= limit) refuseIndex(index, lowest, limit);
    store<i32>(to, index + ((index >> 31) & shift));
  }
}
