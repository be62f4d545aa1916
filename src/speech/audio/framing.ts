/**
 * Features and resampling both cut a signal into overlapping frames and compute one row from each. Here that is
 * done a block of frames at a time, with the frames a strided view of the samples. A row depends only on its own
 * frame, so it does not matter how the signal was sliced on its way in.
 */

import type { Executable } from "../../backend/backend.js";
import type { HostMatrix } from "../../base/host-matrix.js";
import type { View } from "../../ops/view.js";
import type { Carry } from "./carry.js";
import { joined, type Samples } from "./samples.js";
import { type RowMap, top, type Workspace } from "./workspace.js";

/** Frame f holds the `length` samples from start + f·shift. */
export interface FrameGrid {
  readonly start: number;
  readonly shift: number;
  readonly length: number;
  /** What lies beyond the two ends of the signal. */
  readonly edges: "mirror" | "silence";
  /** How many frames a signal of this many samples has in all. */
  count(samples: number): number;
}

/** The floats in each of a block's buffers. Together they stay in the second-level cache. */
const BLOCK_FLOATS = 1 << 15;

/** How many frames to compute at once. */
export function blockRows({ shift, length }: FrameGrid): number {
  return Math.ceil(BLOCK_FLOATS / Math.max(shift, length));
}

/** Rounds up to four significant bits, which adds an eighth at most. */
function roundUp(rows: number): number {
  const multiple = 2 ** Math.max(0, 28 - Math.clz32(rows));
  return Math.ceil(rows / multiple) * multiple;
}

/** Computes rows from frames. No result depends on an earlier call, so any number of streams can share it. */
export class FrameProgram {
  readonly grid: FrameGrid;
  readonly cols: number;
  readonly #workspace: Workspace;
  readonly #map: RowMap;
  readonly #frames: View;
  readonly #out: View;
  /** The programs, by their number of rows. Preparing a program costs as much as running it, so counts are rounded up and programs reused. */
  readonly #executables = new Map<number, Executable>();

  constructor(workspace: Workspace, grid: FrameGrid, cols: number, map: RowMap) {
    const rows = blockRows(grid);
    // Zeros, since the spare rows of a short block are computed too.
    const signal = workspace.constant(new Float32Array((rows - 1) * grid.shift + grid.length));
    this.grid = grid;
    this.cols = cols;
    this.#workspace = workspace;
    this.#map = map;
    this.#frames = { ...signal, shape: [rows, grid.length], strides: [grid.shift, 1] };
    this.#out = workspace.allocate([rows, cols]);
  }

  /** Fills `into` with the rows of at most one block of frames, the first of which starts at signal[0]. */
  run(signal: Samples, into: Float32Array): void {
    this.#workspace.write(this.#frames, signal);
    this.#executable(Math.min(roundUp(into.length / this.cols), this.#out.shape[0])).run();
    this.#workspace.read(this.#out, into);
  }

  #executable(rows: number): Executable {
    const executable =
      this.#executables.get(rows) ??
      this.#workspace.prepare((builder) => this.#map(builder, top(this.#out, rows), top(this.#frames, rows)));
    this.#executables.set(rows, executable);
    return executable;
  }
}

/** Feeds one signal to a `FrameProgram` piece by piece, keeping only the samples that later frames need. */
export class Framer {
  readonly #program: FrameProgram;
  readonly #beforeBlock?: (firstFrame: number) => void;
  readonly #state: { held: Float32Array; received: number; nextFrame: number };

  constructor(program: FrameProgram, carry: Carry, beforeBlock?: (firstFrame: number) => void) {
    this.#program = program;
    this.#beforeBlock = beforeBlock;
    this.#state = carry.keep({ held: new Float32Array(0), received: 0, nextFrame: 0 });
  }

  /** Takes more samples, and returns the rows of the frames that are now whole: all the rest, if these are the last. */
  advance(samples: Samples, last: boolean): HostMatrix {
    const state = this.#state;
    const { grid, cols } = this.#program;
    const { start, shift, length } = grid;
    const signal = joined(state.held, samples);
    const received = state.received + samples.length;
    const base = received - signal.length;
    const end = last ? grid.count(received) : Math.max(0, Math.floor((received - start - length) / shift) + 1);

    const rows = end - state.nextFrame;
    const data = new Float32Array(rows * cols);
    const block = blockRows(grid);
    for (let row = 0; row < rows; row += block) {
      const count = Math.min(block, rows - row);
      const frame = state.nextFrame + row;
      const from = start + frame * shift - base;
      this.#beforeBlock?.(frame);
      this.#program.run(
        stretch(signal, from, from + (count - 1) * shift + length, grid.edges),
        data.subarray(row * cols, (row + count) * cols),
      );
    }

    // The mirror image at the end can reach back before the start of the frame that needs it.
    const needed = Math.min(start + end * shift, received - length);
    state.held = new Float32Array(signal.subarray(Math.max(0, needed - base)));
    state.received = received;
    state.nextFrame = end;
    return { rows, cols, data };
  }
}

/** signal[from … to), where samples beyond its ends are mirrored or zero. */
function stretch(signal: Samples, from: number, to: number, edges: FrameGrid["edges"]): Samples {
  const size = signal.length;
  if (from >= 0 && to <= size) return signal.subarray(from, to);
  const result = new Float32Array(to - from);
  for (let i = from; i < to; i++) {
    if (i >= 0 && i < size) result[i - from] = signal[i];
    else if (edges === "mirror") {
      const phase = (i < 0 ? -1 - i : i) % (2 * size);
      result[i - from] = signal[phase < size ? phase : 2 * size - 1 - phase];
    }
  }
  return result;
}
