import { copyLine, copyMatrix, denseMatrixIn, Matrix } from "./common/copy";
import { exponentiate } from "./math/exp-sum";
import { splat } from "./math/float";
import { log } from "./math/log";
import { fillPast, storeUpTo } from "./common/tails";
import { Softmax } from "./structs.generated";

/** A long row is taken in pieces of this many bytes, whose sums are added in f64. */
const PIECE_BYTES = 4096;

/** Rows without unit stride are staged this many bytes at a time, if they fit. */
const STAGING_BYTES = 1 << 19;
const STAGED_ROWS = 16;

/** The maximum of a piece and `soFar`. It may miss a NaN, which then makes the sum NaN instead. */
function greatest<T>(from: usize, bytes: isize, soFar: T): T {
  const start = v128.splat<T>(soFar);
  let result = start;
  for (; bytes >= 64; bytes -= 64, from += 64) {
    const near = v128.pmax<T>(v128.load(from), v128.load(from, 16));
    result = v128.pmax<T>(result, v128.pmax<T>(near, v128.pmax<T>(v128.load(from, 32), v128.load(from, 48))));
  }
  for (; bytes > 0; bytes -= 16, from += 16) result = v128.pmax<T>(result, fillPast(v128.load(from), bytes, start));
  result = v128.pmax<T>(result, v128.shuffle<u64>(result, result, 1, 0));
  if (sizeof<T>() == 4) result = v128.pmax<T>(result, v128.shuffle<u32>(result, result, 1, 0, 3, 2));
  return v128.extract_lane<T>(result, 0);
}

/** Turns the exponentials into probabilities. */
function normalize<T>(to: usize, bytes: isize, sum: f64): void {
  const factor = splat<T>(1 / sum);
  for (; bytes >= 32; bytes -= 32, to += 32) {
    v128.store(to, v128.mul<T>(v128.load(to), factor));
    v128.store(to, v128.mul<T>(v128.load(to, 16), factor), 16);
  }
  for (; bytes > 0; bytes -= 16, to += 16) storeUpTo(to, v128.mul<T>(v128.load(to), factor), bytes);
}

/** The peak is subtracted first, since a small logarithm would be lost in adding it to a large peak. */
function subtractLogSum<T>(to: usize, from: usize, bytes: isize, greatest: T, sum: f64): void {
  const peak = v128.splat<T>(greatest), logSum = log<T>(splat<T>(sum));
  for (; bytes >= 32; bytes -= 32, from += 32, to += 32) {
    v128.store(to, v128.sub<T>(v128.sub<T>(v128.load(from), peak), logSum));
    v128.store(to, v128.sub<T>(v128.sub<T>(v128.load(from, 16), peak), logSum), 16);
  }
  for (; bytes > 0; bytes -= 16, from += 16, to += 16) {
    storeUpTo(to, v128.sub<T>(v128.sub<T>(v128.load(from), peak), logSum), bytes);
  }
}

/** `next` is prefetched: it is the row that follows, or any other. `spare` has room for a piece. */
function denseRow<T>(p: Softmax, to: usize, from: usize, next: usize, spare: usize): void {
  const bytes = <usize>p.out.columns * sizeof<T>();
  let peak = <T>-Infinity, sum: f64 = 0;
  for (let at: usize = 0; at < bytes; at += PIECE_BYTES) peak = greatest<T>(from + at, pieceOf(bytes - at), peak);
  for (let at: usize = 0; at < bytes; at += PIECE_BYTES) {
    // The logarithm needs only the sum, but writing to the output now hides the wait for that memory.
    sum += exponentiate<T>(p.log && to == from ? spare : to + at, from + at, pieceOf(bytes - at), peak, next + at);
  }
  for (let at: usize = 0; at < bytes; at += PIECE_BYTES) {
    if (p.log) subtractLogSum<T>(to + at, from + at, pieceOf(bytes - at), peak, sum);
    else normalize<T>(to + at, pieceOf(bytes - at), sum);
  }
}

@inline
function pieceOf(bytesLeft: usize): isize {
  return min<usize>(bytesLeft, PIECE_BYTES);
}

/** The same three passes over a row that is too long to stage whole. */
function longStridedRow<T>(p: Softmax, to: usize, from: usize, piece: usize): void {
  const size = <i32>sizeof<T>();
  let peak = <T>-Infinity, sum: f64 = 0;
  for (let pass = 0; pass < 3; pass++) {
    for (let first = 0; first < p.out.columns; first += PIECE_BYTES / size) {
      const count = min(p.out.columns - first, PIECE_BYTES / size), bytes = count * size;
      copyLine<T>(piece, size, from + first * p.input.columnStride, p.input.columnStride, count);
      if (pass == 0) {
        peak = greatest<T>(piece, bytes, peak);
      } else if (pass == 1) {
        sum += exponentiate<T>(piece, piece, bytes, peak, piece);
      } else {
        if (p.log) {
          subtractLogSum<T>(piece, piece, bytes, peak, sum);
        } else {
          exponentiate<T>(piece, piece, bytes, peak, piece);
          normalize<T>(piece, bytes, sum);
        }
        copyLine<T>(to + first * p.out.columnStride, p.out.columnStride, piece, size, count);
      }
    }
  }
}

/** An item is one row. */
export function softmax<T>(p: Softmax, start: i32, end: i32, workspace: usize): void {
  const size = <i32>sizeof<T>();
  const staging = workspace + PIECE_BYTES;
  const dense = p.out.columnStride == size && p.input.columnStride == size;
  const batch = dense ? 0 : min(STAGED_ROWS, STAGING_BYTES / size / p.out.columns);
  for (let row = start; row < end; row += max(batch, 1)) {
    const to = p.out.at(row, 0), from = p.input.at(row, 0);
    if (dense) {
      denseRow<T>(p, to, from, row + 1 < end ? from + p.input.rowStride : from, workspace);
    } else if (batch == 0) {
      longStridedRow<T>(p, to, from, workspace);
    } else {
      const rows = min(batch, end - row);
      const strided = changetype<Matrix>(staging);
      const staged = denseMatrixIn(staging + 16, p.out.columns, size);
      copyMatrix(staged, strided.set(from, p.input.rowStride, p.input.columnStride), rows, p.out.columns, size);
      for (let i = 0; i < rows; i++) denseRow<T>(p, staged.at(i, 0), staged.at(i, 0), staged.at(i, 0), workspace);
      copyMatrix(strided.set(to, p.out.rowStride, p.out.columnStride), staged, rows, p.out.columns, size);
    }
  }
}
