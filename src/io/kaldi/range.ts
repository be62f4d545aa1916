/** The part of a matrix or vector that a script selects with "[3:5]" or "[3:5,0:12]". */

import { checkInteger, checkOptions } from "../../base/checks.js";
import { quote } from "../../base/describe.js";
import type { FloatArray, TypedArray } from "../../base/dtype.js";
import { FormatError } from "../../base/errors.js";
import type { HostMatrix } from "../../base/host-matrix.js";

/** A run of rows or columns. Kaldi's `[3:5]` is `{ start: 3, end: 6 }`. */
export interface IndexRange {
  /** The first index, counted from 0. */
  readonly start: number;
  /** One past the last index. */
  readonly end: number;
}

/** A part of a matrix or of a vector. */
export interface MatrixRange {
  /** All the rows if absent. A vector's elements count as rows. */
  readonly rows?: IndexRange;
  /** All the columns if absent. */
  readonly cols?: IndexRange;
}

/** The times in a `segments` file are rounded, so Kaldi lets a range run this many rows past the end. */
const ROW_TOLERANCE = 3;

/** Takes the text between the brackets. */
export function parseRange(text: string): MatrixRange {
  const axes = text.split(",");
  const [rows, cols] = axes.map((axis) => {
    const bounds = /^(?:(\d{1,10}):(\d{1,10})|:)$/.exec(axis.trim());
    if (!bounds || axes.length > 2 || Number(bounds[1]) > Number(bounds[2])) {
      throw new FormatError(`Expected a range such as [0:99] or [0:99,10:19], but found ${quote(`[${text}]`)}`);
    }
    return bounds[1] === undefined ? undefined : { start: Number(bounds[1]), end: Number(bounds[2]) + 1 };
  });
  return { rows, cols };
}

/** Copies a part of a matrix. As in Kaldi, rows may end up to 3 past the matrix, and are then cut to fit. */
export function sliceMatrix<Data extends FloatArray>(matrix: HostMatrix<Data>, range: MatrixRange): HostMatrix<Data> {
  const wanted = checkOptions("sliceMatrix", range, ["rows", "cols"]);
  const rowRange = fit(wanted.rows, matrix.rows, ROW_TOLERANCE, "rows");
  const colRange = fit(wanted.cols, matrix.cols, 0, "columns");
  const rows = rowRange.end - rowRange.start;
  const cols = colRange.end - colRange.start;
  const data = new (matrix.data instanceof Float32Array ? Float32Array : Float64Array)(rows * cols) as Data;
  for (let row = 0; row < rows; row++) {
    const start = (rowRange.start + row) * matrix.cols + colRange.start;
    data.set(matrix.data.subarray(start, start + cols), row * cols);
  }
  return { rows, cols, data };
}

export function sliceVector<Data extends TypedArray>(vector: Data, range: MatrixRange): Data {
  if (range.cols) throw new FormatError("The range of a vector cannot have columns");
  const { start, end } = fit(range.rows, vector.length, ROW_TOLERANCE, "elements");
  return vector.slice(start, end) as Data;
}

function fit(range: IndexRange | undefined, length: number, tolerance: number, unit: string): IndexRange {
  if (!range) return { start: 0, end: length };
  checkInteger("The start of a range", range.start, 0);
  checkInteger("The end of a range", range.end, range.start);
  if (range.start >= length || range.end > length + tolerance) {
    throw new FormatError(`The range ${range.start}:${range.end - 1} does not fit in ${length} ${unit}`);
  }
  return { start: range.start, end: Math.min(range.end, length) };
}
