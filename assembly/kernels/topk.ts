/**
 * The best k columns so far are a binary heap in the row of `indexes`, with the worst at its root. So most values are
 * passed over a vector at a time, and at the end the heap is sorted in place.
 */

import { Topk } from "./structs.generated";

@inline
function isGreater<T>(a: T, b: T): bool {
  return a > b || (a != a && b == b);
}

/** Whether column i comes after column j in the result. */
@inline
function isWorse<T>(p: Topk, row: i32, i: i32, j: i32): bool {
  const a = load<T>(p.input.at(row, i)), b = load<T>(p.input.at(row, j));
  return isGreater(a, b) ? !p.largest : isGreater(b, a) ? p.largest != 0 : i > j;
}

/** Sifts `column` down from `place`, in a heap of `size`. */
function siftDown<T>(p: Topk, row: i32, column: i32, place: i32, size: i32): void {
  const heap = p.indexes;
  while (place < size >> 1) {
    let child = 2 * place + 1;
    if (child + 1 < size && isWorse<T>(p, row, load<i32>(heap.at(row, child + 1)), load<i32>(heap.at(row, child)))) child++;
    const worst = load<i32>(heap.at(row, child));
    if (isWorse<T>(p, row, column, worst)) break;
    store<i32>(heap.at(row, place), worst);
    place = child;
  }
  store<i32>(heap.at(row, place), column);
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
  const k = p.out.columns, root = p.indexes.at(row, 0), stride = p.input.columnStride, largest = p.largest;
  for (let place = k - 1; place >= 0; place--) siftDown<T>(p, row, place, place, k);
  let threshold = load<T>(p.input.at(row, load<i32>(root)));
  for (let column = k, end = p.input.columns, at = p.input.at(row, k); column < end; column++, at += stride) {
    if ((column & 15) == 0 && stride == sizeof<T>()) {
      const passed = countPassed<T>(at, end - column - 1, threshold, largest);
      column += passed;
      at += passed * stride;
    }
    if (largest ? !isGreater(load<T>(at), threshold) : !isGreater(threshold, load<T>(at))) continue;
    siftDown<T>(p, row, column, 0, k);
    threshold = load<T>(p.input.at(row, load<i32>(root)));
  }
  for (let size = k - 1; size >= 0; size--) {
    const worst = load<i32>(root), last = p.indexes.at(row, size);
    siftDown<T>(p, row, load<i32>(last), 0, size);
    store<i32>(last, worst);
    store<T>(p.out.at(row, size), load<T>(p.input.at(row, worst)));
  }
}

/** An item is one row. */
export function topk<T>(p: Topk, start: i32, end: i32, workspace: usize): void {
  for (let row = start; row < end; row++) topkOfRow<T>(p, row);
}
