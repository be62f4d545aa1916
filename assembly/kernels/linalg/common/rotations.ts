/**
 * Plane rotations of the rows of a working matrix. Applied one at a time, each sweep of them would read the whole matrix.
 * So they are queued, and then applied to one cache line of every row at a time.
 */

import { madd } from "../../common/simd";
import { at, Strided } from "./strided";
import { QUEUE_BYTES } from "./workspace";

/** The cosine and sine, as lanes, that turn (x, y) onto the first axis. Neither may be so large that its square overflows. */
@inline
export function givens(x: f64, y: f64): v128 {
  if (y == 0) return f64x2(1, 0);
  if (x * x + y * y < 1e-280) {
    x *= 1e200;
    y *= 1e200;
  }
  return f64x2.div(f64x2(x, y), f64x2.splat(sqrt(x * x + y * y)));
}

@inline
export function cosine(turn: v128): f64 {
  return f64x2.extract_lane(turn, 0);
}

@inline
export function sine(turn: v128): f64 {
  return f64x2.extract_lane(turn, 1);
}

/** A cosine, a sine, and the addresses of two rows. */
const ENTRY_BYTES = 24;

/** Its entries follow it in memory. */
@unmanaged
export class Rotations {
  matrix: Strided;
  /** 0 if no vectors are wanted. */
  columns: i32;
  end: usize;

  @inline static at(address: usize, matrix: Strided, columns: i32): Rotations {
    const queue = changetype<Rotations>(address);
    queue.matrix = matrix;
    queue.columns = columns;
    queue.end = queue.start;
    return queue;
  }

  @inline get start(): usize {
    return changetype<usize>(this) + 32;
  }

  /** Rows i and j will become c·i + s·j and c·j − s·i. */
  push(i: i32, j: i32, turn: v128): void {
    if (this.columns == 0) return;
    v128.store(this.end, turn);
    store<usize>(this.end, at(this.matrix, i, 0), 16);
    store<usize>(this.end, at(this.matrix, j, 0), 20);
    this.end += ENTRY_BYTES;
    if (<i32>(this.end - this.start) > QUEUE_BYTES - 64) this.flush();
  }

  flush(): void {
    for (let column = 0; column < this.columns; column += 8) rotateLine(this.start, this.end, 8 * column);
    this.end = this.start;
  }
}

/** Within a sweep, the second row of one rotation is the first of the next, and stays in registers. */
function rotateLine(entry: usize, end: usize, offset: usize): void {
  while (entry < end) {
    let row = load<usize>(entry, 16) + offset;
    let a = v128.load(row), b = v128.load(row, 16), c = v128.load(row, 32), d = v128.load(row, 48);
    do {
      const cos = v128.load64_splat(entry), sin = v128.load64_splat(entry, 8), next = load<usize>(entry, 20) + offset;
      a = rotate(row, a, v128.load(next), cos, sin);
      b = rotate(row + 16, b, v128.load(next, 16), cos, sin);
      c = rotate(row + 32, c, v128.load(next, 32), cos, sin);
      d = rotate(row + 48, d, v128.load(next, 48), cos, sin);
      row = next;
      entry += ENTRY_BYTES;
    } while (entry < end && load<usize>(entry, 16) + offset == row);
    v128.store(row, a); v128.store(row, b, 16); v128.store(row, c, 32); v128.store(row, d, 48);
  }
}

/** Stores the new x, and returns the new y. */
@inline
function rotate(to: usize, x: v128, y: v128, cos: v128, sin: v128): v128 {
  v128.store(to, madd<f64>(cos, x, f64x2.mul(sin, y)));
  return f64x2.sub(f64x2.mul(cos, y), f64x2.mul(sin, x));
}
