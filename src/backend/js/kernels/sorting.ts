import type { SearchSortedOp } from "../../../ops/defs/search-sorted.js";
import type { SortOp } from "../../../ops/defs/sort.js";
import type { TopkOp } from "../../../ops/defs/topk.js";
import { elementsOf, vectorOf } from "../../../ops/reference/host-block.js";
import { compare, sortRows } from "../../../ops/reference/order.js";

export function topk(op: TopkOp): void {
  sortRows(op, op.largest ? (a, b) => compare(b, a) : compare);
}

export function sort(op: SortOp): void {
  sortRows(op, op.descending ? (a, b) => compare(-a, -b) : compare);
}

export function searchSorted({ out, sorted, values, right }: SearchSortedOp): void {
  const [to, list, wanted] = [vectorOf(out), elementsOf(sorted), elementsOf(values)];
  for (let i = 0; i < to.length; i++) {
    const value = wanted[values.offset + i * values.strides[0]];
    let low = 0;
    for (let high = sorted.shape[0]; low < high; ) {
      const middle = (low + high) >>> 1;
      const order = compare(list[sorted.offset + middle * sorted.strides[0]], value);
      if (order < 0 || (right && order === 0)) low = middle + 1;
      else high = middle;
    }
    to[i] = low;
  }
}
