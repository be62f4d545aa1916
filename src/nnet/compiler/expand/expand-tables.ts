/**
 * Expands tables that have an entry for each row, from two sequences to more. Sequence 1's entry must be sequence 0's
 * plus an increment, and sequence n's is then n increments on. The increment is 0 for a time, and for a row number it
 * is the stride of the matrix that it points into. Every entry is verified.
 */

import type { RowIndexes } from "../../base/indexes.js";
import type { RowLinks } from "../../components/core/component.js";
import type { RowRanges } from "../computation/computation.js";
import { TableIds } from "../computation/table-pool.js";
import { sequenceStride } from "./batch-layout.js";

/** Ends an expansion. The message says what is not the same in both sequences. */
export class Irregularity extends Error {}

/** Given sequence 0's entry at `row`: what that becomes when expanded, and what each further sequence adds to it. */
interface Rule {
  first(entry: number, row: number): number;
  increment(entry: number, row: number): number;
}

const SAME_IN_ALL: Rule = { first: (entry) => entry, increment: () => 0 };
const SEQUENCE_NUMBERS: Rule = { first: (entry) => entry, increment: () => 1 };
const UNLIKE = "it treats the two sequences differently";

/** Many commands have the same rows, so tables with the same contents are expanded once and shared. */
export class TableExpander {
  readonly #sequences: number;
  readonly #ids = new TableIds();
  readonly #tables = new Map<string, Int32Array>();
  readonly #strides = new Map<string, number | undefined>();

  constructor(sequences: number) {
    this.#sequences = sequences;
  }

  stride(indexes: RowIndexes): number {
    const key = `${this.#ids.of(indexes.n)} ${this.#ids.of(indexes.t)} ${this.#ids.of(indexes.x)}`;
    const stride = this.#strides.get(key) ?? sequenceStride(indexes, 2);
    if (stride === undefined)
      throw new Irregularity("its rows are not the same frames of two sequences, in a regular order");
    this.#strides.set(key, stride);
    return stride;
  }

  indexes({ n, t, x }: RowIndexes, stride: number): RowIndexes {
    return {
      n: this.#once("n", n, () => this.#expand(n, stride, SEQUENCE_NUMBERS)),
      t: this.same(t, stride),
      x: this.same(x, stride),
    };
  }

  /** Entries that do not depend on the sequence. */
  same(table: Int32Array, stride: number): Int32Array {
    return this.#once(`same ${stride}`, table, () => this.#expand(table, stride, SAME_IN_ALL));
  }

  /** Entries that are row numbers, or −1, in a submatrix whose stride is `other`. */
  rows(table: Int32Array, stride: number, other: number): Int32Array {
    return this.#once(`rows ${stride} ${other}`, table, () => this.locations(table, stride, () => other));
  }

  /** As `rows`, where each entry may point into a submatrix of another stride. */
  locations(table: Int32Array, stride: number, otherAt: (row: number) => number): Int32Array {
    return this.#expand(table, stride, this.#rowRule(otherAt));
  }

  ranges({ starts, ends }: RowRanges, stride: number, other: number): RowRanges {
    const lengths = ends.map((end, row) => end - starts[row]);
    if (lengths.some((length, row) => length > 0 && (starts[row] % other) + length > other)) {
      throw new Irregularity("a range has rows of both sequences");
    }
    const firstRows = starts.map((start, row) => (lengths[row] > 0 ? start : -1));
    const expandedStarts = this.rows(firstRows, stride, other).map((start) => Math.max(start, 0));
    const expandedLengths = this.same(lengths, stride);
    return { starts: expandedStarts, ends: expandedStarts.map((start, row) => start + expandedLengths[row]) };
  }

  /** `inputStride` may be absent for a backprop that names no input: the links themselves then tell it. */
  links({ starts, rows, slots }: RowLinks, stride: number, inputStride?: number): RowLinks {
    const sequences = this.#sequences;
    // Within a block each sequence's entries lie together, so they are a table whose stride varies by block.
    const blocks: { row: number; start: number; count: number }[] = [];
    for (let row = 0; row + 1 < starts.length; row += 2 * stride) {
      const count = starts[row + stride] - starts[row];
      if (starts[row + 2 * stride] !== starts[row] + 2 * count) throw new Irregularity(UNLIKE);
      blocks.push({ row, start: starts[row], count });
    }
    const expandStarts = () => {
      const expanded = new Int32Array(((starts.length - 1) / 2) * sequences + 1);
      for (const { row, start, count } of blocks) {
        const first = (entry: number) => entry + (start / 2) * (sequences - 2);
        this.#expandBlock(expanded, starts, row, stride, { first, increment: () => count });
      }
      return expanded.fill((rows.length / 2) * sequences, -1);
    };
    const expandEntries = (table: Int32Array, rule: Rule) => {
      const expanded = new Int32Array((table.length / 2) * sequences);
      for (const { start, count } of blocks) this.#expandBlock(expanded, table, start, count, rule);
      return expanded;
    };
    const other = inputStride ?? rows[blocks.find(({ count }) => count > 0)?.count ?? 0] - rows[0];
    const rowRule = this.#rowRule(() => other);
    const shape = `${stride} ${this.#ids.of(starts)}`;
    return {
      starts: this.#once(`starts ${stride}`, starts, expandStarts),
      rows: this.#once(`linked rows ${shape} ${other}`, rows, () => expandEntries(rows, rowRule)),
      slots: this.#once(`slots ${shape}`, slots, () => expandEntries(slots, SAME_IN_ALL)),
    };
  }

  #rowRule(strideAt: (row: number) => number): Rule {
    return {
      first: (entry, row) => {
        if (entry < 0) return entry;
        const place = entry % (2 * strideAt(row));
        if (!(place < strideAt(row))) throw new Irregularity("it takes a row from another sequence");
        return ((entry - place) / 2) * this.#sequences + place;
      },
      increment: (entry, row) => (entry < 0 ? 0 : strideAt(row)),
    };
  }

  #expand(table: Int32Array, stride: number, rule: Rule): Int32Array {
    const expanded = new Int32Array((table.length / 2) * this.#sequences);
    for (let block = 0; block < table.length; block += 2 * stride)
      this.#expandBlock(expanded, table, block, stride, rule);
    return expanded;
  }

  #expandBlock(expanded: Int32Array, table: Int32Array, block: number, stride: number, rule: Rule): void {
    const start = (block / 2) * this.#sequences;
    const end = start + stride * this.#sequences;
    for (let row = block; row < block + stride; row++) {
      const increment = rule.increment(table[row], row);
      if (table[row + stride] !== table[row] + increment) throw new Irregularity(UNLIKE);
      const first = rule.first(table[row], row);
      // Memory that is left zero costs nothing until it is touched, and most of it never is.
      if (first === 0 && increment === 0) continue;
      if (stride === 1 && increment === 0) expanded.fill(first, start, end);
      else fillProgression(expanded, start + row - block, end, stride, first, increment);
    }
  }

  #once(purpose: string, table: Int32Array, expand: () => Int32Array): Int32Array {
    const key = `${purpose} ${this.#ids.of(table)}`;
    const expanded = this.#tables.get(key) ?? expand();
    this.#tables.set(key, expanded);
    return expanded;
  }
}

/** Nearly all of an expansion's time is spent here. As a small function, it is optimised early by the JIT. */
function fillProgression(
  out: Int32Array,
  start: number,
  end: number,
  stride: number,
  first: number,
  increment: number,
) {
  for (let i = start, value = first; i < end; i += stride, value += increment) out[i] = value;
}
