import type { FloatArray } from "./dtype.js";

/**
 * A dense matrix in ordinary JavaScript memory, as files and networks hold them.
 * `engine.tensor(matrix)` makes a tensor of one, and `tensor.toHostMatrix()` is the way back.
 */
export interface HostMatrix<Data extends FloatArray = Float32Array> {
  /** The number of rows. */
  readonly rows: number;
  /** The number of columns. */
  readonly cols: number;
  /** The rows, one after another. */
  readonly data: Data;
}
