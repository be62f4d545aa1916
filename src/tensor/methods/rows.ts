/**
 * Kaldi's row family. Each call is a gather ordered by destination, so no two threads write one row;
 * the column forms are the same calls on transposed views.
 */

import { checkArray, checkFinite, checkOptions } from "../../base/checks.js";
import { ARRAY_TYPES } from "../../base/dtype.js";
import { ShapeError } from "../../base/errors.js";
import { formatShape, narrow, select, transpose } from "../../base/layout.js";
import { invertScatter, type RowGather } from "../../ops/builder.js";
import type { View } from "../../ops/view.js";
import type { Device } from "../memory/device.js";
import { Call, notBytes } from "./call.js";
import { checkElement, checkMatrix } from "./checks.js";
import { checkIndexes, checkRanges, checkRowPairs, type IndexPairs } from "./indexes.js";
import type { AlphaOptions } from "./options.js";
import { movedDType } from "./promotion.js";

/** Issuing an op takes about as long as gathering this many elements. */
const OP_COST = 2000;

/** The `length` pairs from `first` on, which name rows of one target that are `step` apart, from `row` on. */
interface Run {
  readonly target: number;
  readonly first: number;
  readonly row: number;
  readonly length: number;
  readonly step: number;
}

function evenRuns(pairs: Int32Array): Run[] {
  const runs: Run[] = [];
  for (let first = 0, length = 1; 2 * first < pairs.length; first += length, length = 1) {
    const [target, row] = [pairs[2 * first], pairs[2 * first + 1]];
    if (target < 0) continue;
    const step = pairs[2 * first + 3] - row || 1;
    while (pairs[2 * (first + length)] === target && pairs[2 * (first + length) + 1] === row + length * step) length++;
    runs.push({ target, first, row, length, step });
  }
  return runs;
}

/** One call of the row family. For the column forms it transposes every matrix first. */
export class RowCall extends Call {
  readonly #byColumn: boolean;
  #firstShape: View["shape"] | undefined;

  constructor(device: Device, name: string, axis: "rows" | "columns" = "rows") {
    super(device, name);
    this.#byColumn = axis === "columns";
  }

  /** receiver[i] = source[indexes[i]] */
  copy(receiver: unknown, source: unknown, indexes: unknown): void {
    const out = this.#matrix(this.target(receiver));
    const from = this.#source(source, out);
    this.copyRows(out, from, checkIndexes(this, indexes, out.shape[0], from.shape[0]));
    this.run();
  }

  /** receiver[i] += alpha·source[indexes[i]] */
  add(receiver: unknown, source: unknown, indexes: unknown, options?: AlphaOptions): void {
    const out = this.#matrix(this.target(receiver));
    const from = this.#source(source, out);
    const rows = checkIndexes(this, indexes, out.shape[0], from.shape[0]);
    const gather =
      rows instanceof Int32Array
        ? invertScatter(
            rows.map((row, i) => (row < 0 ? -1 : i)),
            rows.length,
            rows,
          )
        : this.#oneEntryEach(rows);
    this.addRowsMulti(out, [from], gather, { alpha: this.#alpha(options, out), beta: 1 });
    this.run();
  }

  /** receiver[i] = beta·receiver[i] + alpha·sources[s][r], where (s, r) is pair i. */
  gatherPairs(
    receiver: unknown,
    sources: readonly unknown[],
    pairs: IndexPairs,
    beta: 0 | 1,
    options?: AlphaOptions,
  ): void {
    const out = this.#matrix(this.target(receiver));
    const from = Array.from(checkArray(`${this.name}: the sources`, sources), (source) => this.#source(source, out));
    const entries = checkRowPairs(
      this.name,
      pairs,
      out.shape[0],
      from.map(({ shape }) => shape[0]),
    );
    const starts = new Int32Array(out.shape[0] + 1);
    for (let row = 1; row < starts.length; row++) starts[row] = row;
    this.addRowsMulti(out, from, { starts, entries }, { alpha: this.#alpha(options, out, beta === 1), beta });
    this.run();
  }

  /** receiver[i] = beta·receiver[i] + alpha·(the sum of the source's rows in range i) */
  gatherRanges(receiver: unknown, source: unknown, ranges: IndexPairs, beta: 0 | 1, options?: AlphaOptions): void {
    const out = this.#matrix(this.target(receiver));
    const from = this.#source(source, out);
    const bounds = checkRanges(this.name, ranges, out.shape[0], from.shape[0]);
    const gather = this.#rowsInRanges(bounds);
    const scaling = { alpha: this.#alpha(options, out), beta };
    this.#addUp([out], [from], (to, rows) => this.addRowsMulti(to, [rows], gather, scaling));
    this.run();
  }

  /** targets[t][r] = receiver[i], where (t, r) is pair i. */
  copyToPairs(receiver: unknown, targets: readonly unknown[], pairs: IndexPairs): void {
    const { outs, sources, entries } = this.#scatter(receiver, targets, pairs);
    const runs = evenRuns(entries);
    const gatherCost = outs.reduce((cost, { shape }) => cost + shape[0] * (shape[1] + 1) + 2 * OP_COST, 0);
    // Targets that may overlap have to be written in the order of the pairs.
    const apart = new Set(outs.map(({ block }) => block)).size === outs.length;
    if (apart && gatherCost < runs.length * OP_COST) {
      const origins = outs.map(({ shape }) => new Int32Array(shape[0]).fill(-1));
      for (let i = 0; i < entries.length; i += 2) if (entries[i] >= 0) origins[entries[i]][entries[i + 1]] = i / 2;
      for (const [target, out] of outs.entries()) this.#copyNamedRows(out, sources[target], origins[target]);
    } else {
      for (const { target, first, row, length, step } of runs) {
        this.map("copy", narrow(outs[target], 0, row, length, step), narrow(sources[target], 0, first, length));
      }
    }
    this.run();
  }

  /** targets[t][r] += alpha·receiver[i], where (t, r) is pair i. */
  addToPairs(receiver: unknown, targets: readonly unknown[], pairs: IndexPairs, options?: AlphaOptions): void {
    const { outs, sources, entries } = this.#scatter(receiver, targets, pairs);
    this.#addUp(outs, sources, (out, source, target) => {
      const alpha = this.#alpha(options, outs[target]);
      const rows = new Int32Array(entries.length / 2).map((_, i) =>
        entries[2 * i] === target ? entries[2 * i + 1] : -1,
      );
      this.addToRows(out, source, rows, alpha);
    });
    this.run();
  }

  /** Emits sums of many rows into each of `outs`. For int32 they are first tried on a float64 copy, to see if they fit. */
  #addUp(outs: readonly View[], sources: readonly View[], emit: (out: View, source: View, i: number) => void): void {
    for (const [i, out] of outs.entries()) {
      if (out.dtype !== "int32") continue;
      const trial = this.map("copy", this.scratch(out.shape, this.device.widestFloat), out);
      emit(trial, this.input(sources[i], trial.dtype), i);
      this.requireInt32(trial);
    }
    for (const [i, out] of outs.entries()) emit(out, sources[i], i);
  }

  /** The gather in which row i takes row rows[i] of the first source. */
  #oneEntryEach(rows: View): RowGather<Int32Array | View> {
    const entries = this.map("copy", this.scratch([rows.shape[0], 2], "int32"), 0);
    this.map("copy", select(entries, 1, 1), rows);
    return { starts: new Int32Array(rows.shape[0] + 1).map((_, row) => row), entries };
  }

  /** As `copyRows`, except that −1 leaves a row as it is. */
  #copyNamedRows(out: View, source: View, indexes: Int32Array): void {
    if (!indexes.includes(-1)) {
      this.copyRows(out, source, indexes);
      return;
    }
    const isNamed = new ARRAY_TYPES[out.dtype](indexes.map((index) => (index < 0 ? 0 : 1)));
    this.map("where", out, this.constant(isNamed, [indexes.length, 1]), this.rowsOf(source, indexes), out);
  }

  /** The targets, the receiver in the dtype of each, and the checked pairs. */
  #scatter(receiver: unknown, targets: readonly unknown[], pairs: IndexPairs) {
    const view = this.#matrix(this.viewOf(receiver));
    const outs = Array.from(checkArray(`${this.name}: the targets`, targets), (target) =>
      this.#matrix(this.target(target)),
    );
    const byDType = new Map(outs.map((out) => [out.dtype, out]));
    for (const [dtype, out] of byDType) byDType.set(dtype, this.#readInto(view, out));
    const entries = checkRowPairs(
      this.name,
      pairs,
      view.shape[0],
      outs.map(({ shape }) => shape[0]),
    );
    return { outs, sources: outs.map(({ dtype }) => byDType.get(dtype) as View), entries };
  }

  /** Checks that `view` is a matrix, with rows as long as those of the first one that the call was given. */
  #matrix(view: View): View {
    checkMatrix(`${this.name}: each tensor`, view.shape);
    this.#firstShape ??= view.shape;
    const across = this.#byColumn ? 0 : 1;
    if (view.shape[across] === this.#firstShape[across]) return this.#byColumn ? transpose(view) : view;
    throw new ShapeError(
      `${this.name}: shapes ${formatShape(this.#firstShape)} and ${formatShape(view.shape)} ` +
        `must have the same number of ${this.#byColumn ? "rows" : "columns"}`,
    );
  }

  #source(tensor: unknown, out: View): View {
    return this.#readInto(this.#matrix(this.viewOf(tensor)), out);
  }

  #readInto(view: View, out: View): View {
    // Refuses what `out` cannot hold.
    movedDType(this, [view], out);
    return this.input(view, out.dtype);
  }

  #alpha(options: AlphaOptions | undefined, out: View, adds = true): number {
    const { alpha = 1 } = checkOptions(this.name, options, ["alpha"]);
    if (out.dtype === "uint8" && adds) throw notBytes(this.name, "int32");
    return checkElement(`${this.name}: alpha`, checkFinite(`${this.name}: alpha`, alpha), out.dtype);
  }

  #rowsInRanges(bounds: Int32Array): RowGather {
    const starts = new Int32Array(bounds.length / 2 + 1);
    let total = 0;
    for (let i = 0; i < bounds.length; i += 2) {
      total += bounds[i + 1] - bounds[i];
      starts[i / 2 + 1] = total;
    }
    this.device.checkFits([total, 2], "int32");
    const entries = new Int32Array(2 * total);
    for (let i = 0, next = 1; i < bounds.length; i += 2) {
      for (let row = bounds[i]; row < bounds[i + 1]; row++, next += 2) entries[next] = row;
    }
    return { starts, entries };
  }
}
