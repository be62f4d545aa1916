import { CheckIndexes } from "./structs.generated";

/** Throws, and so ends the program. */
@external("host", "refuseIndex")
declare function refuseIndex(index: i32, limit: i32): void;

/** The whole vector is one item, so this runs on the calling thread. */
export function checkIndexes(p: CheckIndexes, start: i32, end: i32, workspace: usize): void {
  for (let i = 0; i < p.out.columns; i++) {
    const index = load<i32>(p.indexes.at(0, i));
    if (index < -1 || index >= p.limit) refuseIndex(index, p.limit);
    store<i32>(p.out.at(0, i), index);
  }
}
