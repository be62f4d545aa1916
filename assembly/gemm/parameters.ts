/** A gemm command, as src/backend/wasm/encoders/gemm.ts writes it. Absent operands have address 0. */
@unmanaged
export class Gemm<T> {
  alpha: T;
  beta: T;
  residualScale: T;
  m: i32;
  n: i32;
  /** An item is this many whole rows, or else, if it is 0, `itemColumns` whole columns. */
  itemRows: i32;
  itemColumns: i32;
  /** For `pairedGemm` and `sevensGemm`: how many rows the second tap lies after the first. */
  lag: i32;
  /** For `pairedGemm`, whose items count these in place of rows. */
  pairs: i32;
  out: usize;
  outRow: isize;
  outColumn: isize;
  residual: usize;
  residualRow: isize;
  residualColumn: isize;
  bias: usize;
  scale: usize;
  offset: usize;
  relu: i32;
  packed: i32;
  /** Over all taps. */
  chains: i32;
  /** How many taps follow. None is empty. */
  taps: i32;

  @inline tap(index: i32): Tap {
    return changetype<Tap>(changetype<usize>(this) + offsetof<Gemm<T>>() + index * offsetof<Tap>());
  }
}

@unmanaged
export class Tap {
  k: i32;
  a: usize;
  aRow: isize;
  aColumn: isize;
  b: usize;
  bRow: isize;
  /** For a packed b, the distance between panels. */
  bColumn: isize;
}
