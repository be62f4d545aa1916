/** The row gathers. An index that names no row is passed over, so no table can lead outside an operand. */

import { select } from "../../base/layout.js";
import { counting } from "../backward.js";
import { ALL_DTYPES, ARITHMETIC_DTYPES, type OpDefinition } from "../definition.js";
import { apply } from "../expression.js";
import type { View } from "../view.js";
import { addRows, type ScatterRowsOp } from "./scatter-rows.js";
import { floatBitsOf, type SearchSortedOp } from "./search-sorted.js";

/** Row i of `out` becomes row indexes[i] of `source`, or zeros if there is no such row, as for −1. */
export interface CopyRowsOp {
  readonly kind: "copyRows";
  readonly out: View;
  readonly source: View;
  /** Contiguous int32. */
  readonly indexes: View;
}

export const copyRows: OpDefinition<CopyRowsOp, ScatterRowsOp> = {
  operands: { out: "write", source: "gather", indexes: "read" },
  dtypes: ALL_DTYPES,

  check({ out, source, indexes }, check) {
    const [rows, cols] = check.shapeOf(out, "out", 2);
    check.view(source, "source", [check.shapeOf(source, "source", 2)[0], cols]);
    check.contiguous(indexes, "indexes", [rows], "int32");
  },

  derivative: ({ out, source, indexes }, back) => addRows(back, source, back.of(out), indexes),
};

/**
 * The general row gather: out[i] = beta·out[i] + alpha·Σ sources[s][r], over the pairs (s, r) in
 * entries[starts[i] … starts[i + 1]), in that order. A pair that names no row adds nothing, and
 * a range is clipped to `entries`. For int32, alpha and beta are integers.
 */
export interface AddRowsMultiOp {
  readonly kind: "addRowsMulti";
  readonly out: View;
  readonly sources: readonly View[];
  /** Contiguous int32, one longer than `out`. */
  readonly starts: View;
  /** Contiguous int32, of shape [count, 2]. */
  readonly entries: View;
  readonly alpha: number;
  readonly beta: number;
}

export const addRowsMulti: OpDefinition<AddRowsMultiOp, ScatterRowsOp | SearchSortedOp> = {
  operands: { out: "accumulate", sources: "gather", starts: "read", entries: "read" },
  dtypes: ARITHMETIC_DTYPES,

  check({ out, sources, starts, entries, alpha, beta }, check) {
    const [rows, cols] = check.shapeOf(out, "out", 2);
    for (const source of sources) check.view(source, "a source", [check.shapeOf(source, "a source", 2)[0], cols]);
    check.contiguous(starts, "starts", [rows + 1], "int32");
    check.contiguous(entries, "entries", [check.shapeOf(entries, "entries", 2)[0], 2], "int32");
    if (out.dtype === "int32" && !(Number.isInteger(alpha) && Number.isInteger(beta))) {
      check.fail("on int32, alpha and beta must be integers");
    }
  },

  derivative({ out, sources, starts, entries, alpha }, back) {
    const [count] = entries.shape;
    const values = counting(back, [count]);
    // For each entry, the row after the one that it goes to.
    const next = back.like(values);
    back.emit({ kind: "searchSorted", out: next, sorted: starts, values, right: true, floatBits: floatBitsOf(values) });
    const terms = back.scratch([count, out.shape[1]], out.dtype);
    back.copyRows(terms, back.like(out, apply("mul", back.of(out), alpha)), back.like(next, apply("sub", next, 1)));
    sources.forEach((source, s) => {
      const rows = apply("where", apply("equal", select(entries, 1, 0), s), select(entries, 1, 1), -1);
      addRows(back, source, terms, back.like(values, rows));
    });
  },
};
