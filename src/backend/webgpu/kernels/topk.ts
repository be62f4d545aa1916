import type { TopkOp } from "../../../ops/defs/topk.js";
import { type Dispatcher, within } from "../dispatcher.js";
import { launch } from "../kernel.js";
import { EACH_ELEMENT, groupsFor } from "./threads.js";

/** A thread for each row, with the heap of assembly/kernels/topk.ts. */
const TOPK = {
  name: "topk",
  header: {
    count: "u32",
    k: "u32",
    columns: "u32",
    isFloat: "u32",
    flip: "i32",
    out: "Operand",
    indexes: "Operand",
    input: "Operand",
  },
  code: () => /* wgsl */ `
    ${EACH_ELEMENT}
    // The greater is better. Values are compared as integers, since a compiler may assume that no float is NaN.
    fn sortKeyOf(row: u32, column: u32) -> i32 {
      let bits = bitcast<i32>(load(p.input, at(p.input, row, column)));
      let size = bits & 0x7fffffff;
      let ofFloat = select(select(size, -size, bits < 0), 0x7fffffff, size > 0x7f800000);
      return select(bits, ofFloat, p.isFloat != 0) ^ p.flip;
    }

    fn isWorse(row: u32, i: u32, j: u32) -> bool {
      let keys = vec2(sortKeyOf(row, i), sortKeyOf(row, j));
      return (keys.x < keys.y) | ((keys.x == keys.y) & (i > j));
    }

    fn heap(row: u32, place: u32) -> u32 { return load(p.indexes, at(p.indexes, row, place)); }

    fn siftDown(row: u32, column: u32, start: u32, size: u32) {
      var place = start;
      while place < size / 2 {
        let right = min(2 * place + 2, size - 1);
        let child = select(2 * place + 1, right, isWorse(row, heap(row, right), heap(row, 2 * place + 1)));
        let worst = heap(row, child);
        if isWorse(row, column, worst) { break; }
        store(p.indexes, at(p.indexes, row, place), worst);
        place = child;
      }
      store(p.indexes, at(p.indexes, row, place), column);
    }

    fn element(row: u32) {
      for (var place = p.k; place > 0; place--) { siftDown(row, place - 1, place - 1, p.k); }
      for (var column = p.k; column < p.columns; column++) {
        if isWorse(row, heap(row, 0), column) { siftDown(row, column, 0, p.k); }
      }
      for (var size = p.k; size > 0; size--) {
        let worst = heap(row, 0);
        siftDown(row, heap(row, size - 1), 0, size - 1);
        store(p.indexes, at(p.indexes, row, size - 1), worst);
        store(p.out, at(p.out, row, size - 1), load(p.input, at(p.input, row, worst)));
      }
    }`,
} as const;

export function topk({ out, indexes, input, largest }: TopkOp, dispatcher: Dispatcher): void {
  dispatcher.cover([out.shape[0]], ([rows]) =>
    launch(TOPK, groupsFor(rows.length), {
      count: rows.length,
      k: out.shape[1],
      columns: input.shape[1],
      isFloat: Number(out.dtype === "float32"),
      flip: largest ? 0 : -1,
      out: within(out, rows),
      indexes: within(indexes, rows),
      input: within(input, rows),
    }),
  );
}
