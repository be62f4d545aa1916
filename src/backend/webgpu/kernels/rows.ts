/**
 * The gathers, a thread for each element of `out`. A launch may see only some of the sources, or some of their rows,
 * and passes over the rest. Indexes are compared as unsigned, so that one test rules out both ends.
 */

import type { AddRowsMultiOp, CopyRowsOp } from "../../../ops/defs/gather.js";
import { clip, type Dispatcher, isFirst, within } from "../dispatcher.js";
import { bitsOf, launch, type Scalar, scalarOf } from "../kernel.js";
import { CARRY } from "./carry.js";
import { EACH_ELEMENT, groupsFor } from "./threads.js";

const GATHER = { count: "u32", columns: "u32", out: "Operand", firstRow: "u32" } as const;
const SOURCE = { source: "Operand", rows: "u32" } as const;

const COPY_ROWS = {
  name: "copyRows",
  header: { ...GATHER, ...SOURCE, indexes: "Operand" },
  code: () => /* wgsl */ `
    ${EACH_ELEMENT}
    fn element(index: u32) {
      let i = index / p.columns;
      let j = index % p.columns;
      let row = load(p.indexes, i32(i)) - p.firstRow;
      var bits = 0u;
      if row < p.rows { bits = load(p.source, at(p.source, row, j)); }
      if row < p.rows || p.firstRow == 0 { store(p.out, at(p.out, i, j), bits); }
    }`,
} as const;

export function copyRows({ out, source, indexes }: CopyRowsOp, dispatcher: Dispatcher): void {
  dispatcher.cover([...out.shape, source.shape[0]], ([rows, columns, sourceRows]) => {
    const count = rows.length * columns.length;
    return launch(COPY_ROWS, groupsFor(count), {
      count,
      columns: columns.length,
      out: within(out, rows, columns),
      firstRow: sourceRows.start,
      source: within(source, sourceRows, columns),
      rows: sourceRows.length,
      indexes: within(indexes, rows),
    });
  });
}

function addRowsKernel(scalar: Scalar) {
  return {
    name: `addRowsMulti ${scalar}`,
    header: {
      ...GATHER,
      starts: "Operand",
      entries: "Operand",
      firstEntry: "i32",
      entryEnd: "i32",
      firstSource: "u32",
      sources: "u32",
      alpha: "u32",
      beta: "u32",
    },
    item: SOURCE,
    code: () => /* wgsl */ `
      ${EACH_ELEMENT} ${CARRY}
      alias T = ${scalar};

      fn element(index: u32) {
        let i = index / p.columns;
        let j = index % p.columns;
        let start = max(i32(load(p.starts, i32(i))), p.firstEntry);
        let end = min(i32(load(p.starts, i32(i) + 1)), p.entryEnd);
        var sum = T();
        var high = T();
        for (var entry = start; entry < end; entry++) {
          if ${scalar === "f32"} && u32(entry - start) % CHAIN == CHAIN - 1 {
            let carried = carry(vec4(f32(high)), vec4(f32(sum)));
            high = T(carried.high.x);
            sum = T(carried.low.x);
          }
          let pair = 2 * (entry - p.firstEntry);
          let which = load(p.entries, pair) - p.firstSource;
          if which >= p.sources { continue; }
          let item = items[which];
          let row = load(p.entries, pair + 1) - p.firstRow;
          if row < item.rows { sum += bitcast<T>(load(item.source, at(item.source, row, j))); }
        }
        var result = bitcast<T>(p.alpha) * (high + sum);
        if p.beta != 0 { result += bitcast<T>(p.beta) * bitcast<T>(load(p.out, at(p.out, i, j))); }
        store(p.out, at(p.out, i, j), bitcast<u32>(result));
      }`,
  } as const;
}

export function addRowsMulti(op: AddRowsMultiOp, dispatcher: Dispatcher): void {
  const scalar = scalarOf(op.out.dtype);
  const kernel = addRowsKernel(scalar);
  const factor = (value: number) => (scalar === "i32" ? value | 0 : bitsOf(value));
  const tallest = op.sources.reduce((most, source) => Math.max(most, source.shape[0]), 0);
  const extents = [...op.out.shape, op.sources.length, tallest, op.entries.shape[0]];
  dispatcher.cover(extents, ([rows, columns, sources, sourceRows, entries]) => {
    const count = rows.length * columns.length;
    const items = op.sources.slice(sources.start, sources.start + sources.length).map((source) => {
      const present = clip(sourceRows, source.shape[0]);
      return { source: within(source, present, columns), rows: present.length };
    });
    const header = {
      count,
      columns: columns.length,
      out: within(op.out, rows, columns),
      firstRow: sourceRows.start,
      starts: within(op.starts, { start: rows.start, length: rows.length + 1 }),
      entries: within(op.entries, entries),
      firstEntry: entries.start,
      entryEnd: entries.start + entries.length,
      firstSource: sources.start,
      sources: sources.length,
      alpha: factor(op.alpha),
      beta: factor(isFirst(sources, sourceRows, entries) ? op.beta || 0 : 1),
    };
    return launch(kernel, groupsFor(count), header, items);
  });
}
