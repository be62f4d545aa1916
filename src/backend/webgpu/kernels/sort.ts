/**
 * A merge sort of each row's column numbers, with a thread for each element and a launch for each round. An element's place
 * is its place in its own run, plus what a binary search finds before it in the neighbouring runs. A run keeps only its
 * first k, so that for `topk` the work shrinks with each round.
 */

import type { SearchSortedOp } from "../../../ops/defs/search-sorted.js";
import type { SortOp } from "../../../ops/defs/sort.js";
import type { TopkOp } from "../../../ops/defs/topk.js";
import type { View } from "../../../ops/view.js";
import { type Dispatcher, within } from "../dispatcher.js";
import { launch, type Operand } from "../kernel.js";
import { EACH_ELEMENT, groupsFor } from "./threads.js";

/** How many runs a round merges into one. */
const WAYS = 4;

const ORDER = { isFloat: "u32", flip: "i32", nanKey: "i32" } as const;

/** Values are compared as integers, since a compiler may assume that no float is NaN. */
const SORT_KEY = /* wgsl */ `
  fn sortKey(matrix: Operand, row: u32, column: u32) -> i32 {
    let bits = bitcast<i32>(load(matrix, at(matrix, row, column)));
    let size = bits & 0x7fffffff;
    let ofFloat = select(select(size, -size, bits < 0) ^ p.flip, p.nanKey, size > 0x7f800000);
    return select(bits ^ p.flip, ofFloat, p.isFloat != 0);
  }
`;

function orderOf({ dtype }: View, descending = false, nanFirst = false) {
  return {
    isFloat: Number(dtype === "float32"),
    flip: descending ? -1 : 0,
    nanKey: nanFirst ? -(2 ** 31) : 2 ** 31 - 1,
  };
}

/** Run r holds the best of the `width` columns from r·width, and starts at r·min(width, k) in its row of `runs`. */
const MERGE = {
  name: "merge",
  header: {
    ...ORDER,
    count: "u32",
    length: "u32",
    width: "u32",
    k: "u32",
    input: "Operand",
    runs: "Operand",
    merged: "Operand",
    out: "Operand",
  },
  code: () => /* wgsl */ `
    ${EACH_ELEMENT} ${SORT_KEY}
    fn columnAt(row: u32, i: u32) -> u32 { return select(load(p.runs, at(p.runs, row, i)), i, p.width == 1); }

    fn element(index: u32) {
      let row = index / p.length;
      let i = index % p.length;
      let kept = min(p.width, p.k);
      let own = i / kept;
      let column = columnAt(row, i);
      let key = sortKey(p.input, row, column);
      var place = i % kept;
      for (var way = 0u; way < ${WAYS}; way++) {
        let other = own - own % ${WAYS} + way;
        if other == own { continue; }
        let start = other * kept;
        var low = start;
        var high = min(start + kept, p.length);
        while low < high {
          let middle = (low + high) / 2;
          let found = sortKey(p.input, row, columnAt(row, middle));
          if (found < key) | ((found == key) & (other < own)) { low = middle + 1; } else { high = middle; }
        }
        place += low - start;
      }
      if place >= p.k { return; }
      place += own / ${WAYS} * min(${WAYS} * kept, p.k);
      store(p.merged, at(p.merged, row, place), column);
      store(p.out, at(p.out, row, place), load(p.input, at(p.input, row, column)));
    }`,
} as const;

/** Writes the first values of each row, as many as `out` is wide. */
export function mergeSort(
  { out, indexes, input }: Pick<SortOp, "out" | "indexes" | "input">,
  dispatcher: Dispatcher,
  order = orderOf(input),
): void {
  const [[height, columns], k] = [input.shape, out.shape[1]];
  const lengthAt = (width: number) => Math.floor(columns / width) * Math.min(width, k) + Math.min(columns % width, k);
  const buffers: View[] = [];
  let runs: View | undefined;
  for (let width = 1, round = 0; round === 0 || width < columns; width *= WAYS, round++) {
    const [length, isLast] = [lengthAt(width), WAYS * width >= columns];
    if (!isLast) buffers[round % 2] ??= dispatcher.scratch([height, lengthAt(WAYS * width)], "int32");
    const merged = isLast ? indexes : buffers[round % 2];
    dispatcher.cover([height], ([rows]) => {
      const part = (view?: View): Operand => (view ? within(view, rows) : 0);
      const count = rows.length * length;
      const operands = { input: part(input), runs: part(runs), merged: part(merged), out: isLast ? part(out) : 0 };
      return launch(MERGE, groupsFor(count), { ...order, count, length, width, k, ...operands });
    });
    runs = merged;
  }
}

export function sort(op: SortOp, dispatcher: Dispatcher): void {
  mergeSort(op, dispatcher, orderOf(op.input, op.descending));
}

export function topk(op: TopkOp, dispatcher: Dispatcher): void {
  mergeSort(op, dispatcher, orderOf(op.input, op.largest, op.largest));
}

/** A list too long for one binding is searched in pieces, whose counts add up. */
const SEARCH_SORTED = {
  name: "searchSorted",
  header: {
    ...ORDER,
    count: "u32",
    first: "u32",
    length: "u32",
    right: "u32",
    out: "Operand",
    sorted: "Operand",
    values: "Operand",
  },
  code: () => /* wgsl */ `
    ${EACH_ELEMENT} ${SORT_KEY}
    fn element(i: u32) {
      let key = sortKey(p.values, 0, i);
      var low = 0u;
      var high = p.length;
      while low < high {
        let middle = (low + high) / 2;
        let found = sortKey(p.sorted, 0, middle);
        if (found < key) | ((found == key) & (p.right != 0)) { low = middle + 1; } else { high = middle; }
      }
      store(p.out, i32(i), low + select(0, load(p.out, i32(i)), p.first > 0));
    }`,
} as const;

export function searchSorted({ out, sorted, values, right }: SearchSortedOp, dispatcher: Dispatcher): void {
  dispatcher.cover([out.shape[0], sorted.shape[0]], ([range, piece]) =>
    launch(SEARCH_SORTED, groupsFor(range.length), {
      ...orderOf(sorted),
      count: range.length,
      first: piece.start,
      length: piece.length,
      right: Number(right),
      out: within(out, range),
      sorted: within(sorted, piece),
      values: within(values, range),
    }),
  );
}
