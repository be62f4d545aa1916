import type { HostMatrix } from "../../base/host-matrix.js";
import type { Carry } from "./carry.js";
import type { SlidingCmvnOptions } from "./options.js";
import { joined } from "./samples.js";
import type { Stage } from "./stream.js";

const LEAST_VARIANCE = 1e-10;

/** Normalises each frame by a window round it. The sums run along with the window, in float64 so as not to drift. */
export function slidingCmvnStage(cols: number, options: Required<SlidingCmvnOptions>, carry: Carry): Stage<HostMatrix> {
  const { cmnWindow, minCmnWindow, center, normVars } = options;
  const startFor = (frame: number) => Math.max(0, frame - (center ? Math.floor(cmnWindow / 2) : cmnWindow));
  const endFor = (frame: number) => (center ? startFor(frame) + cmnWindow : Math.max(frame + 1, minCmnWindow));

  // The sums cover frames start … end, and `held` has every frame from `start` on.
  const zeros = new Float64Array(cols);
  const state = carry.keep({
    sums: zeros,
    squares: zeros,
    start: 0,
    end: 0,
    held: new Float32Array(0),
    received: 0,
    next: 0,
  });

  return (piece, last) => {
    let { start, end, next } = state;
    const [sums, squares] = [state.sums.slice(), state.squares.slice()];
    const received = state.received + piece.rows;
    const frames = joined(state.held, piece.data);
    const base = start;
    const include = (frame: number, sign: number) => {
      for (let col = 0, at = (frame - base) * cols; col < cols; col++, at++) {
        sums[col] += sign * frames[at];
        squares[col] += sign * frames[at] * frames[at];
      }
    };

    let rows = 0;
    while (next + rows < received && (last || endFor(next + rows) <= received)) rows++;
    const data = new Float32Array(rows * cols);
    for (let row = 0; row < rows; row++, next++) {
      // At the end of the recording the window stops, and keeps its length.
      const overhang = Math.max(0, endFor(next) - received);
      while (start < startFor(next) - overhang) include(start++, -1);
      while (end < endFor(next) - overhang) include(end++, 1);
      const count = end - start;
      for (let col = 0; col < cols; col++) {
        const mean = sums[col] / count;
        const centred = count === 1 ? 0 : frames[(next - base) * cols + col] - mean;
        const variance = normVars ? Math.max(squares[col] / count - mean * mean, LEAST_VARIANCE) : 1;
        data[row * cols + col] = centred / Math.sqrt(variance);
      }
    }
    Object.assign(state, { sums, squares, start, end, held: frames.slice((start - base) * cols), received, next });
    return { rows, cols, data };
  };
}
