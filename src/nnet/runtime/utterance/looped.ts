/**
 * Kaldi's looped computation, for whole utterances, single streams and batches of streams. Each chunk takes a fixed
 * number of new frames, and the state that the one before left. A run is one call of a plan: some consecutive chunks
 * of some sequences. compiler/streaming/loop.ts makes the requests.
 */

import { narrow } from "../../../base/layout.js";
import type { View } from "../../../ops/view.js";
import { isCausal } from "../../compiler/rows/context.js";
import type { Loop } from "../../compiler/streaming/loop.js";
import { FEATURES } from "../../model/network.js";
import type { Ivectors } from "../inputs.js";
import type { Runner } from "../runner/runner.js";
import { STATE, stateLayout, withFlatState } from "./carried.js";
import type { Piece, Utterance } from "./pieces.js";

/** A run covers up to this many frames, when that many are waiting: the products are then large enough to be fast. */
const MAX_RUN_FRAMES = 256;

/** Runs are 1, 3, 9 … chunks long, so that few lengths need a plan. */
const RUN_GROWTH = 3;

/** The most sequences that run side by side. */
const MAX_BATCH = 64;

/** Where a sequence is in its loop, how far it is to go, and its input and output. */
export interface SequenceCursor {
  readonly loop: Loop;
  /** The first chunk that has not been computed. */
  next: number;
  /** The chunk before which it stops. */
  readonly end: number;
  /** The rows that chunk `next` needs from earlier ones. `advance` replaces it; the original is the caller's to free. */
  carried: View | undefined;
  /** The input from frame `firstFrame` on. Its first and last frames are repeated to pad it. */
  readonly frames: View;
  readonly firstFrame: number;
  readonly ivectors: Ivectors | undefined;
  /** Takes the output from row `firstRow` on. Rows past its end are dropped. */
  readonly out: View;
  readonly firstRow: number;
}

/** Takes one whole utterance through the loop. */
export function* piecesInLoop(runner: Runner, loop: Loop, utterance: Utterance): Generator<Piece, void> {
  const { features: frames, ivectors, pieceRows } = utterance;
  const rowsPerChunk = loop.shape.framesPerChunk / loop.shape.subsampling;
  const chunks = Math.ceil(utterance.rows / rowsPerChunk);
  let carried: View | undefined;
  try {
    for (let next = 0, end = 0; next < chunks; next = end) {
      while (end < chunks && (end - next) * rowsPerChunk < pieceRows)
        end += runLength({ loop, next: end, end: chunks });
      const firstRow = next * rowsPerChunk;
      yield {
        rows: Math.min(end * rowsPerChunk, utterance.rows) - firstRow,
        fill(out) {
          const cursor: SequenceCursor = { loop, next, end, carried, frames, firstFrame: 0, ivectors, out, firstRow };
          advance(runner, [cursor]);
          runner.memory.free(carried);
          carried = cursor.carried;
        },
      };
    }
  } finally {
    runner.memory.free(carried);
  }
}

/** Moves each cursor to its end. The caller must then free its `carried`. On failure, all that was allocated is freed. */
export function advance(runner: Runner, cursors: readonly SequenceCursor[]): void {
  const initial = new Set(cursors.map(({ carried }) => carried));
  const made = new Set<View>();
  try {
    for (let batch = nextBatch(cursors); batch.length > 0; batch = nextBatch(cursors)) {
      const [{ loop, next }] = batch;
      const count = runLength(batch[0]);
      const { size } = stateLayout(loop, next + count);
      const states = batch.map(() => {
        const state = runner.memory.allocate([1, size]);
        made.add(state);
        return state;
      });
      runChunks(runner, batch, count, states);
      batch.forEach((cursor, n) => {
        if (!initial.has(cursor.carried)) runner.memory.free(cursor.carried);
        made.delete(cursor.carried as View);
        cursor.carried = states[n];
        cursor.next += count;
      });
    }
  } catch (error) {
    for (const state of made) runner.memory.free(state);
    throw error;
  }
}

/** Cursors whose next run has the same plan. The one furthest behind goes first, so that it can catch up with the rest. */
function nextBatch(cursors: readonly SequenceCursor[]): SequenceCursor[] {
  const waiting = cursors.filter(({ next, end }) => next < end).sort((a, b) => a.next - b.next);
  const [leader] = waiting;
  const alike = (cursor: SequenceCursor) =>
    cursor.loop === leader.loop &&
    cursor.loop.representative(cursor.next) === leader.loop.representative(leader.next) &&
    runLength(cursor) === runLength(leader);
  const batch = waiting.filter(alike).slice(0, MAX_BATCH);
  // Each size needs a plan of its own, so only powers of two are run.
  return batch.slice(0, 2 ** Math.floor(Math.log2(batch.length)));
}

/** How many chunks the next run takes. */
function runLength({ loop, next, end }: Pick<SequenceCursor, "loop" | "next" | "end">): number {
  // Optional right context would see further in a longer run, which would change the result.
  if (!isCausal(loop.shape)) return 1;
  // The first chunks all differ, so each run of several would need a plan of its own.
  if (loop.representative(next + 1) > next) return 1;
  let count = 1;
  while (count * RUN_GROWTH <= Math.min(end - next, MAX_RUN_FRAMES / loop.shape.framesPerChunk)) count *= RUN_GROWTH;
  return count;
}

function runChunks(runner: Runner, batch: readonly SequenceCursor[], count: number, states: readonly View[]): void {
  const { memory } = runner;
  const [{ loop, next }] = batch;
  const { output, framesPerChunk, subsampling, extraLeft } = loop.shape;
  const rowsOf = (port: View, n: number) => narrow(port, 0, n, port.shape[0] / batch.length, batch.length);

  runner.run({
    network: loop.network,
    key: `loop ${output} ${framesPerChunk} ${subsampling} ${extraLeft} ${loop.representative(next)} ${count} ${batch.length}`,
    request: () => loop.request(next, count, batch.length),
    adapt: (lowered) => withFlatState(lowered, stateLayout(loop, next), stateLayout(loop, next + count), batch.length),
    accept(node, target) {
      batch.forEach(({ next, carried, frames, firstFrame, ivectors }, n) => {
        const rows = rowsOf(target, n);
        if (node === STATE) {
          if (carried) memory.eager.map("copy", rows, carried);
        } else if (node === FEATURES) {
          const { start } = loop.frames(next);
          memory.gatherClamped(rows, frames, (i) => start + i - firstFrame);
        } else if (ivectors) {
          // A chunk takes the i-vector at the end of its input. Chunk 0 repeats it for the rows of its left context.
          const chunkOf = (i: number) => next + Math.max(0, count - rows.shape[0] + i);
          memory.gatherClamped(rows, ivectors.rows, (i) => Math.floor(loop.frames(chunkOf(i)).end / ivectors.period));
        }
      });
    },
    provide(node, source) {
      batch.forEach(({ next, out, firstRow }, n) => {
        const rows = rowsOf(source, n);
        if (node === STATE) {
          memory.eager.map("copy", states[n], rows);
          return;
        }
        const start = (next * framesPerChunk) / subsampling - firstRow;
        const wanted = Math.min(rows.shape[0], out.shape[0] - start);
        if (wanted > 0) memory.eager.map("copy", narrow(out, 0, start, wanted), narrow(rows, 0, 0, wanted));
      });
    },
  });
}
