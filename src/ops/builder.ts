import { type DType, dtypeOf, type TypedArray } from "../base/dtype.js";
import { broadcastTo, narrow, type Shape } from "../base/layout.js";
import type { GemmOp } from "./defs/gemm.js";
import type { ReduceFunction } from "./defs/reduce.js";
import type { MapFunction } from "./elementwise.js";
import { apply, type Expression, fitsOneOp, isApplication, leavesOf } from "./expression.js";
import type { Op } from "./op.js";
import { type Block, bytesFor, denseView, sameView, type View } from "./view.js";

/** Working memory. The planner gives it a place in the arena, from its first use to its last. */
export class ScratchBlock implements Block {
  constructor(readonly bytes: number) {}
}

/** Read-only data, copied to the backend when the program is loaded. */
export class ConstantBlock implements Block {
  constructor(readonly data: TypedArray) {}

  get bytes(): number {
    return this.data.byteLength;
  }
}

/** out = alpha·(result) + beta·out; by default 1 and 0. */
export interface Scaling {
  readonly alpha?: number;
  readonly beta?: number;
}

/** For each output row i, the (source, row) pairs entries[2·starts[i] … 2·starts[i + 1]). */
export interface RowGather<Entries = Int32Array> {
  readonly starts: Int32Array;
  readonly entries: Entries;
}

/** Collects a program whose memory does not exist yet. Its methods emit one op each, or are composites of several. */
export class ProgramBuilder {
  readonly program: Op[] = [];

  emit(op: Op): void {
    this.program.push(op);
  }

  /** A contiguous view whose contents are undefined. */
  scratch(shape: Shape, dtype: DType = "float32"): View {
    return denseView(new ScratchBlock(bytesFor(shape, dtype)), shape, dtype);
  }

  constant(data: TypedArray, shape: Shape = [data.length]): View {
    return denseView(new ConstantBlock(data), shape, dtypeOf(data));
  }

  /** out = fn(inputs), with the inputs broadcast to its shape. Returns `out`, as do the methods below. */
  map(fn: MapFunction, out: View, ...operands: (View | number)[]): View {
    const inputs = operands.map((input) => (typeof input === "number" ? input : broadcastTo(input, out.shape)));
    const changesNothing = fn === "copy" && typeof inputs[0] !== "number" && sameView(inputs[0], out);
    if (!changesNothing) this.emit({ kind: "map", fn, out, inputs });
    return out;
  }

  /** A copy for reading, which holds each broadcast element only once. */
  copyOf(view: View): View {
    const shape = view.shape.map((length, axis) => (view.strides[axis] === 0 ? Math.min(length, 1) : length));
    const copy = this.scratch(shape, view.dtype);
    if (!shape.includes(0)) this.map("copy", copy, { ...view, shape });
    return broadcastTo(copy, view.shape);
  }

  /** out = expression, with its views broadcast. One that is too large for an op is computed in parts. */
  assign(out: View, expression: Expression): View {
    if (!isApplication(expression)) return this.map("copy", out, expression);
    const fitted = (part: Expression): Expression => {
      if (isApplication(part)) return apply(part.fn, ...part.inputs.map(fitted));
      return typeof part === "number" ? part : broadcastTo(part, out.shape);
    };
    const inputs = expression.inputs.map(fitted);
    while (!fitsOneOp([apply(expression.fn, ...inputs)])) {
      const sizes = inputs.map((input) => (isApplication(input) ? leavesOf([input]).length : 0));
      const largest = sizes.indexOf(Math.max(...sizes));
      inputs[largest] = this.assign(this.scratch(out.shape, out.dtype), inputs[largest]);
    }
    this.emit({ kind: "map", fn: expression.fn, out, inputs });
    return out;
  }

  /** Reduces the axes that inputs[0] has beyond those of `out`. A second input is broadcast to the first. */
  reduce(fn: ReduceFunction, out: View, inputs: readonly View[], { alpha = 1, beta = 0 }: Scaling = {}): View {
    this.emit({
      kind: "reduce",
      fn,
      out,
      inputs: inputs.map((view) => broadcastTo(view, inputs[0].shape)),
      alpha,
      beta,
    });
    return out;
  }

  /** out = Σ a[i]·b[i], with any of gemm's other parts. */
  gemm(
    out: View,
    a: readonly View[],
    b: GemmOp["b"],
    parts: Partial<Omit<GemmOp, "kind" | "out" | "a" | "b">> = {},
  ): View {
    this.emit({ kind: "gemm", out, a, b, alpha: 1, beta: 0, ...parts });
    return out;
  }

  /** A contiguous copy of computed indexes. If one is not from `lowest` to limit − 1, the program stops there. */
  checkIndexes(indexes: View, limit: number, lowest = -1, fromEnd = false): View {
    const out = this.scratch(indexes.shape, "int32");
    this.emit({ kind: "checkIndexes", out, indexes, lowest, limit, fromEnd });
    return out;
  }

  /** out[i] = source[indexes[i]], or zeros for −1. On transposed views it gathers columns. */
  copyRows(out: View, source: View, indexes: Int32Array | View): View {
    if (!(indexes instanceof Int32Array)) {
      this.emit({ kind: "copyRows", out, source, indexes });
      return out;
    }
    const rows = evenlySpacedRows(source, indexes);
    if (rows) return this.map("copy", out, rows);
    this.emit({ kind: "copyRows", out, source, indexes: this.constant(indexes) });
    return out;
  }

  /** The chosen rows of `source`, for reading: a view if they are evenly spaced, and otherwise a copy. */
  rowsOf(source: View, indexes: Int32Array): View {
    return (
      evenlySpacedRows(source, indexes) ??
      this.copyRows(this.scratch([indexes.length, source.shape[1]], source.dtype), source, indexes)
    );
  }

  addRowsMulti(
    out: View,
    sources: readonly View[],
    gather: RowGather<Int32Array | View>,
    { alpha = 1, beta = 0 }: Scaling = {},
  ): View {
    const starts = this.constant(gather.starts);
    const entries =
      gather.entries instanceof Int32Array
        ? this.constant(gather.entries, [gather.entries.length / 2, 2])
        : gather.entries;
    this.emit({ kind: "addRowsMulti", out, sources, starts, entries, alpha, beta });
    return out;
  }

  /** out += alpha·source, in the cheapest form. */
  accumulate(out: View, source: View, alpha = 1): View {
    return alpha === 1 ? this.map("add", out, source, out) : this.map("mulAdd", out, source, alpha, out);
  }

  /** out[indexes[i]] += alpha·source[i], skipping −1: the reverse of `copyRows`. Indexes may repeat. */
  addToRows(out: View, source: View, indexes: Int32Array, alpha = 1): View {
    const rows = evenlySpacedRows(out, indexes);
    if (rows && (indexes.length === 1 || rows.strides[0] !== 0)) this.accumulate(rows, source, alpha);
    else this.addRowsMulti(out, [source], invertScatter(indexes, out.shape[0]), { alpha, beta: 1 });
    return out;
  }
}

/** The rows `indexes` of `matrix` as a view, if they all exist and form an arithmetic progression. */
export function evenlySpacedRows(matrix: View, indexes: Int32Array): View | undefined {
  const step = indexes.length > 1 ? indexes[1] - indexes[0] : 1;
  for (let i = 0; i < indexes.length; i++) if (indexes[i] < 0 || indexes[i] !== indexes[0] + i * step) return undefined;
  return narrow(matrix, 0, indexes[0] ?? 0, indexes.length, step);
}

/**
 * Turns "row origins[i] goes to row destinations[i]" into a gather from one source, ordered by
 * destination, so that no two threads write one row. Without `origins`, entry i comes from row i.
 */
export function invertScatter(destinations: Int32Array, rows: number, origins?: Int32Array): RowGather {
  const starts = new Int32Array(rows + 1);
  for (const row of destinations) if (row >= 0) starts[row + 1]++;
  for (let row = 0; row < rows; row++) starts[row + 1] += starts[row];
  const entries = new Int32Array(2 * starts[rows]);
  const next = starts.slice();
  destinations.forEach((row, i) => {
    if (row >= 0) entries[2 * next[row]++ + 1] = origins ? origins[i] : i;
  });
  return { starts, entries };
}
