/**
 * Groups of rows, which are Kaldi's "steps". A group is rows of one vertex that are computed together, as one matrix:
 * all of a feed-forward layer, or one frame of a recurrent one.
 */

import type { RowIndexes } from "../../base/indexes.js";
import type { Component, RowLinks } from "../../components/core/component.js";
import type { TablePool } from "../computation/table-pool.js";
import type { Lane, Leaf, Vertex } from "../graph/vertex.js";
import type { NodeRows } from "./request.js";

/** Some columns of an earlier group. */
export interface GroupColumns {
  readonly group: RowGroup;
  readonly colOffset: number;
}

/** What one command adds: to each row i, lane.alpha times row rows[i] of sources[which[i]]. Both are −1 for nothing. */
export interface Addend {
  readonly lane: Lane;
  readonly sources: readonly GroupColumns[];
  readonly which: Int32Array;
  readonly rows: Int32Array;
}

/** A matrix to be put together from earlier groups. */
export interface Assembly {
  readonly dim: number;
  readonly indexes: RowIndexes;
  readonly addends: readonly Addend[];
  /** The constant that each row starts from, in the columns of a lane. */
  readonly constants: readonly { readonly lane: Lane; readonly values: Float64Array }[];
}

export interface RowGroup {
  /** Its position among the groups. */
  readonly id: number;
  readonly vertex: Vertex;
  readonly indexes: RowIndexes;
  /** Present if the group is one of the request's inputs or outputs. */
  readonly port?: NodeRows;
  /** Present for every other group. */
  readonly component?: Component;
  /** The input of its component or, for an output, its value. Absent for an input. */
  readonly assembly?: Assembly;
  /** Which rows of the assembly each row reads, for a component that has a feed. */
  readonly links?: RowLinks;
}

/**
 * The unscaled term that is computed last goes first: the optimiser can then build the sum on top of it, without a
 * copy. The order depends only on the network, so that a sum rounds alike however a stream is sliced.
 */
export function inOrderOfAdding(leaves: readonly Leaf[]): Lane[] {
  const terms = leaves.flatMap(({ lane, source }) => (source ? { lane, source } : []));
  terms.sort(
    (a, b) =>
      a.lane.colOffset - b.lane.colOffset ||
      Number(b.lane.alpha === 1) - Number(a.lane.alpha === 1) ||
      b.source.epoch - a.source.epoch ||
      b.source.id - a.source.id,
  );
  return [...new Set(terms.map(({ lane }) => lane))];
}

export class AddendBuilder {
  readonly sources: GroupColumns[] = [];
  readonly which: Int32Array;
  readonly rows: Int32Array;
  readonly #positions = new Map<string, number>();
  #latest = -1;

  constructor(
    readonly lane: Lane,
    rowCount: number,
  ) {
    this.which = new Int32Array(rowCount).fill(-1);
    this.rows = new Int32Array(rowCount).fill(-1);
  }

  set(row: number, group: RowGroup, colOffset: number, sourceRow: number): void {
    const latest = this.#latest < 0 ? undefined : this.sources[this.#latest];
    if (latest?.group !== group || latest.colOffset !== colOffset) {
      const key = `${group.id} ${colOffset}`;
      this.#latest = this.#positions.get(key) ?? this.sources.push({ group, colOffset }) - 1;
      this.#positions.set(key, this.#latest);
    }
    this.which[row] = this.#latest;
    this.rows[row] = sourceRow;
  }

  /** A recurrence has several addends for each frame, so each drops its spare capacity and shares its tables. */
  finish(tables: TablePool): Addend {
    const { lane, sources, which, rows } = this;
    return { lane, sources: sources.slice(), which: tables.share(which), rows: tables.share(rows) };
  }
}
