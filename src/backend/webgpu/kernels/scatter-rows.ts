/**
 * The indexes are sorted first. Of those that name one row, the first has a thread for each column, which goes through them
 * all in order. So no two threads write one element.
 */

import { narrow, unsqueeze } from "../../../base/layout.js";
import type { ScatterRowsOp } from "../../../ops/defs/scatter-rows.js";
import { type Dispatcher, within } from "../dispatcher.js";
import { launch, scalarOf } from "../kernel.js";
import { mergeSort } from "./sort.js";
import { EACH_ELEMENT, groupsFor } from "./threads.js";

/** It bounds the loop of one thread, which some drivers cut short at 65,535 turns. */
const LONGEST_PIECE = 2 ** 15;

const SCATTER_ROWS = {
  name: "scatterRows",
  header: {
    count: "u32",
    columns: "u32",
    length: "u32",
    add: "u32",
    isFloat: "u32",
    firstRow: "u32",
    rows: "u32",
    firstOrigin: "u32",
    origins: "u32",
    out: "Operand",
    source: "Operand",
    sorted: "Operand",
    order: "Operand",
  },
  code: () => /* wgsl */ `
    ${EACH_ELEMENT}
    fn element(index: u32) {
      let first = i32(index / p.columns);
      let j = index % p.columns;
      let named = load(p.sorted, first);
      let row = named - p.firstRow;
      if row >= p.rows || (first > 0 && load(p.sorted, first - 1) == named) { return; }
      var bits = load(p.out, at(p.out, row, j));
      for (var i = first; i < i32(p.length) && load(p.sorted, i) == named; i++) {
        let origin = load(p.order, i) - p.firstOrigin;
        if origin >= p.origins { continue; }
        let term = load(p.source, at(p.source, origin, j));
        let sum = select(bits + term, bitcast<u32>(bitcast<f32>(bits) + bitcast<f32>(term)), p.isFloat != 0);
        bits = select(term, sum, p.add != 0);
      }
      store(p.out, at(p.out, row, j), bits);
    }`,
} as const;

export function scatterRows({ out, source, indexes, add }: ScatterRowsOp, dispatcher: Dispatcher): void {
  const total = indexes.shape[0];
  const most = Math.min(total, LONGEST_PIECE, dispatcher.limits.length / 4);
  const tables = total > 1 ? [0, 1].map(() => dispatcher.scratch([1, most], "int32")) : [];
  for (let start = 0; start < total; start += most) {
    const length = Math.min(most, total - start);
    const [input, terms] = [unsqueeze(narrow(indexes, 0, start, length), 0), narrow(source, 0, start, length)];
    // One index is in order already.
    const [sorted = input, order] = tables.map((table) => narrow(table, 1, 0, length));
    if (order) mergeSort({ out: sorted, indexes: order, input }, dispatcher);
    dispatcher.cover([...out.shape, length], ([rows, columns, origins]) => {
      const count = length * columns.length;
      return launch(SCATTER_ROWS, groupsFor(count), {
        count,
        columns: columns.length,
        length,
        add: Number(add),
        isFloat: Number(scalarOf(out.dtype) === "f32"),
        firstRow: rows.start,
        rows: rows.length,
        firstOrigin: origins.start,
        origins: origins.length,
        out: within(out, rows, columns),
        source: within(terms, origins, columns),
        sorted,
        order: order ?? 0,
      });
    });
  }
}
