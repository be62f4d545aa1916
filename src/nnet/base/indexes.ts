import { checkOptions, isInt32 } from "../../base/checks.js";
import { describe } from "../../base/describe.js";
import { ArgumentError, LimitError } from "../../base/errors.js";

/** The most rows of one node that a request may name. */
export const MAX_REQUEST_ROWS = 2 ** 21;

/** Which frame each row of a matrix holds. The three arrays have an element for each row. */
export interface RowIndexes {
  /** The sequence, from 0. */
  readonly n: Int32Array;
  /** The time, in input frames. */
  readonly t: Int32Array;
  /** Kaldi's extra index, which is 0 in nearly all networks. */
  readonly x: Int32Array;
}

export function allocateIndexes(rows: number): RowIndexes {
  return { n: new Int32Array(rows), t: new Int32Array(rows), x: new Int32Array(rows) };
}

export function sliceIndexes({ n, t, x }: RowIndexes, start: number, end: number): RowIndexes {
  return { n: n.subarray(start, end), t: t.subarray(start, end), x: x.subarray(start, end) };
}

export function concatenateIndexes(parts: readonly RowIndexes[]): RowIndexes {
  const all = allocateIndexes(parts.reduce((rows, { n }) => rows + n.length, 0));
  let row = 0;
  for (const { n, t, x } of parts) {
    all.n.set(n, row);
    all.t.set(t, row);
    all.x.set(x, row);
    row += n.length;
  }
  return all;
}

/** The frames start, start + step, … below `end`, of each of several sequences. */
export interface FrameRange {
  /** The first frame. 0 by default. */
  readonly start?: number;
  /** The frames stop before this one. */
  readonly end: number;
  /** The distance between frames. 1 by default. */
  readonly step?: number;
  /** How many sequences have these frames. 1 by default. */
  readonly sequences?: number;
  /** In "t-major" order, the default, the sequences of one frame are adjacent; in "n-major", the frames of one sequence. */
  readonly order?: "t-major" | "n-major";
}

/** The indexes of a regular batch of frames. */
export function frameIndexes(range: FrameRange): RowIndexes {
  const given = checkOptions("frameIndexes", range, ["start", "end", "step", "sequences", "order"]);
  const { start = 0, end = start, step = 1, sequences = 1, order = "t-major" } = given;
  if (![start, end, step, sequences].every(Number.isSafeInteger) || end <= start || step < 1 || sequences < 1) {
    throw new ArgumentError(
      `There are no frames from ${start} below ${given.end} by ${step}, in ${sequences} sequences`,
    );
  }
  if (order !== "t-major" && order !== "n-major") {
    throw new ArgumentError(`order is "t-major" or "n-major", not ${describe(order)}`);
  }
  const frames = Math.ceil((end - start) / step);
  if (frames * sequences > MAX_REQUEST_ROWS) {
    throw new LimitError(`${sequences} sequences of ${frames} frames pass the limit of ${MAX_REQUEST_ROWS} rows`);
  }
  if (!isInt32(start) || !isInt32(end))
    throw new LimitError(`The frames from ${start} below ${end} do not fit 32 bits`);
  const indexes = allocateIndexes(frames * sequences);
  for (let frame = 0; frame < frames; frame++) {
    for (let n = 0; n < sequences; n++) {
      const row = order === "t-major" ? frame * sequences + n : n * frames + frame;
      indexes.n[row] = n;
      indexes.t[row] = start + frame * step;
    }
  }
  return indexes;
}
