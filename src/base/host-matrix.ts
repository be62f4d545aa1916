/** A dense row-major matrix in ordinary JavaScript memory, as files and networks hold them. */
export interface HostMatrix<Data extends Float32Array | Float64Array = Float32Array> {
  readonly rows: number;
  readonly cols: number;
  readonly data: Data;
}
