/**
 * The best k so far are a binary heap in the rows of `out` and `indexes`, with the worst at its root. So most values are
 * passed over a vector at a time, and at the end the heap is sorted in place.
 */

import { Topk } from "./structs.generated";

@inline
function isGreater<T>(a: T, b: T): bool {
  return a > b || (a != a && b == b);
}

/** Whether a, of column i, comes after b, of column j, in the result. */
@inline
function isWorse<T>(a: T, i: i32, b: T, j: i32, largest: i32): i32 {
  const aIsNaN = i32(a != a), bIsNaN = i32(b != b);
  const greater = i32(a > b) | i32(aIsNaN > bIsNaN), less = i32(a < b) | i32(aIsNaN < bIsNaN);
  return select<i32>(select<i32>(less, greater, largest), i32(i > j), greater | less);
}

/** Sifts a value and its column down from `place`, in a heap of `size`. Choosing a child takes no branch. */
function siftDown<T>(p: Topk, row: i32, value: T, column: i32, place: i32, size: i32): void {
  const values = p.out.at(row, 0), step = p.out.columnStride, largest = p.largest;
  const columns = p.indexes.at(row, 0), columnStep = p.indexes.columnStride;
  while (place < size >> 1) {
    let child = 2 * place + 1;
    const other = min(child + 1, size - 1);
    child += isWorse<T>(
      load<T>(values + other * step), load<i32>(columns + other * columnStep),
      load<T>(values + child * step), load<i32>(columns + child * columnStep), largest,
    );
    const worst = load<T>(values + child * step), worstColumn = load<i32>(columns + child * columnStep);
    if (isWorse<T>(value, column, worst, worstColumn, largest)) break;
    store<T>(values + place * step, worst);
    store<i32>(columns + place * columnStep, worstColumn);
    place = child;
  }
  store<T>(values + place * step, value);
  store<i32>(columns + place * columnStep, column);
}

/** How many values from `at` on, in whole steps of 64 bytes and up to `count`, are surely no better than `threshold`. */
function countPassed<T>(at: usize, count: i32, threshold: T, largest: i32): i32 {
  const step = <i32>(64 / sizeof<T>()), bound = v128.splat<T>(threshold);
  let passed = 0;
  for (; passed + step <= count; passed += step, at += 64) {
    const a = v128.load(at), b = v128.load(at, 16), c = v128.load(at, 32), d = v128.load(at, 48);
    const all = largest
      ? v128.and(v128.and(v128.le<T>(a, bound), v128.le<T>(b, bound)), v128.and(v128.le<T>(c, bound), v128.le<T>(d, bound)))
      : v128.and(v128.and(v128.ge<T>(a, bound), v128.ge<T>(b, bound)), v128.and(v128.ge<T>(c, bound), v128.ge<T>(d, bound)));
    if (!i32x4.all_true(all)) break;
  }
  return passed;
}

function topkOfRow<T>(p: Topk, row: i32): void {
  const k = p.out.columns, root = p.out.at(row, 0), stride = p.input.columnStride, largest = p.largest;
  for (let place = k - 1; place >= 0; place--) siftDown<T>(p, row, load<T>(p.input.at(row, place)), place, place, k);
  let threshold = load<T>(root);
  for (let column = k, end = p.input.columns, at = p.input.at(row, k); column < end; column++, at += stride) {
    if ((column & 15) == 0 && stride == sizeof<T>()) {
      const passed = countPassed<T>(at, end - column - 1, threshold, largest);
      column += passed;
      at += passed * stride;
    }
    if (largest ? !isGreater(load<T>(at), threshold) : !isGreater(threshold, load<T>(at))) continue;
    siftDown<T>(p, row, load<T>(at), column, 0, k);
    threshold = load<T>(root);
  }
  for (let size = k - 1; size > 0; size--) {
    const worst = load<T>(root), worstColumn = load<i32>(p.indexes.at(row, 0));
    const last = p.out.at(row, size), lastColumn = p.indexes.at(row, size);
    siftDown<T>(p, row, load<T>(last), load<i32>(lastColumn), 0, size);
    store<T>(last, worst);
    store<i32>(lastColumn, worstColumn);
  }
}

/** An item is one row. */
export function topk<T>(p: Topk, start: i32, end: i32, workspace: usize): void {
  for (let row = start; row < end; row++) topkOfRow<T>(p, row);
}
