/** Which frame a matrix row holds: sequence `n`, time `t`, and the rarely used extra index `x`. */
export interface Index {
  readonly n: number;
  readonly t: number;
  readonly x: number;
}

/** The indexes of a matrix's rows, as three columns of equal length. */
export interface RowIndexes {
  readonly n: Int32Array;
  readonly t: Int32Array;
  readonly x: Int32Array;
}

export function allocateIndexes(rows: number): RowIndexes {
  return { n: new Int32Array(rows), t: new Int32Array(rows), x: new Int32Array(rows) };
}

export function sliceIndexes({ n, t, x }: RowIndexes, start: number, end: number): RowIndexes {
  return { n: n.subarray(start, end), t: t.subarray(start, end), x: x.subarray(start, end) };
}
