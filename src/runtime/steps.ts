/** Advances sequences through a loop. Whole utterances, single streams and batches of streams all run here. */

import { narrow } from "../base/layout.js";
import { isCausal } from "../compiler/context.js";
import type { Loop } from "../compiler/loop.js";
import { FEATURES } from "../nnet/network.js";
import type { View } from "../ops/view.js";
import { STATE, stateLayout, withFlatState } from "./carried.js";
import type { Ivectors } from "./inputs.js";
import type { Piece, Utterance } from "./pieces.js";
import type { Runner } from "./runner.js";

/** A run covers up to this many frames, when that many are waiting: the products are then large enough to be fast. */
const MAX_RUN_FRAMES = 256;

/** Runs are 1, 3, 9 … steps long, so that few lengths need a plan. */
const RUN_GROWTH = 3;

/** The most sequences that run side by side. */
const MAX_BATCH = 64;

/** One sequence's way from step `next` to step `end`. */
export interface SequenceCursor {
  readonly loop: Loop;
  next: number;
  readonly end: number;
  /** What was carried into step `next`. Each run replaces it with a new one, and frees all but the first. */
  state: View | undefined;
  /** The frames from `firstFrame` on. Those before and after them repeat the nearest. */
  readonly frames: View;
  readonly firstFrame: number;
  readonly ivectors: Ivectors | undefined;
  /** The output rows from `firstRow` on. Those after them are dropped. */
  readonly out: View;
  readonly firstRow: number;
}

/** Takes one whole utterance through the loop. */
export function* piecesInSteps(runner: Runner, loop: Loop, utterance: Utterance): Generator<Piece, void> {
  const { features: frames, ivectors, pieceRows } = utterance;
  const rowsPerStep = loop.shape.step / loop.shape.subsampling;
  const steps = Math.ceil(utterance.rows / rowsPerStep);
  let state: View | undefined;
  try {
    for (let next = 0, end = 0; next < steps; next = end) {
      while (end < steps && (end - next) * rowsPerStep < pieceRows) end += runLength({ loop, next: end, end: steps });
      const firstRow = next * rowsPerStep;
      yield {
        rows: Math.min(end * rowsPerStep, utterance.rows) - firstRow,
        fill(out) {
          const cursor: SequenceCursor = { loop, next, end, state, frames, firstFrame: 0, ivectors, out, firstRow };
          advance(runner, [cursor]);
          runner.memory.free(state);
          state = cursor.state;
        },
      };
    }
  } finally {
    runner.memory.free(state);
  }
}

/** On success each cursor has its last state, which the caller must free. On failure nothing new is left. */
export function advance(runner: Runner, cursors: readonly SequenceCursor[]): void {
  const initial = new Set(cursors.map(({ state }) => state));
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
      runSteps(runner, batch, count, states);
      batch.forEach((cursor, n) => {
        if (!initial.has(cursor.state)) runner.memory.free(cursor.state);
        made.delete(cursor.state as View);
        cursor.state = states[n];
        cursor.next += count;
      });
    }
  } catch (error) {
    for (const state of made) runner.memory.free(state);
    throw error;
  }
}

/** SequenceCursors that can take their next run by one plan. The one furthest behind leads, so that others may catch up with it. */
function nextBatch(cursors: readonly SequenceCursor[]): SequenceCursor[] {
  const waiting = cursors.filter(({ next, end }) => next < end).sort((a, b) => a.next - b.next);
  const [leader] = waiting;
  const alike = (cursor: SequenceCursor) =>
    cursor.loop === leader.loop &&
    cursor.loop.representative(cursor.next) === leader.loop.representative(leader.next) &&
    runLength(cursor) === runLength(leader);
  return waiting.filter(alike).slice(0, MAX_BATCH);
}

function runLength({ loop, next, end }: Pick<SequenceCursor, "loop" | "next" | "end">): number {
  const { step } = loop.shape;
  // A network that uses later frames when it can get them must see exactly one step at a time.
  if (!isCausal(loop.shape)) return 1;
  // Each step of the prologue is different, and would multiply the plans.
  if (loop.representative(next + 1) > next) return 1;
  let count = 1;
  while (count * RUN_GROWTH <= Math.min(end - next, MAX_RUN_FRAMES / step)) count *= RUN_GROWTH;
  return count;
}

function runSteps(runner: Runner, batch: readonly SequenceCursor[], count: number, states: readonly View[]): void {
  const { memory } = runner;
  const [{ loop, next }] = batch;
  const { output, step, subsampling, extraLeft } = loop.shape;
  const rowsOf = (port: View, n: number) => narrow(port, 0, n, port.shape[0] / batch.length, batch.length);

  runner.run({
    network: loop.network,
    key: `loop ${output} ${step} ${subsampling} ${extraLeft} ${loop.representative(next)} ${count} ${batch.length}`,
    request: () => loop.request(next, count, batch.length),
    adapt: (lowered) => withFlatState(lowered, stateLayout(loop, next), stateLayout(loop, next + count), batch.length),
    accept(node, target) {
      batch.forEach(({ next, state, frames, firstFrame, ivectors }, n) => {
        const rows = rowsOf(target, n);
        if (node === STATE) {
          if (state) memory.eager.map("copy", rows, state);
        } else if (node === FEATURES) {
          const { start } = loop.frames(next);
          memory.gatherClamped(rows, frames, (i) => start + i - firstFrame);
        } else if (ivectors) {
          // Each step has one new i-vector, that at the end of its input. The first step has earlier ones too, all alike.
          const stepOf = (i: number) => next + Math.max(0, count - rows.shape[0] + i);
          memory.gatherClamped(rows, ivectors.rows, (i) => Math.floor(loop.frames(stepOf(i)).end / ivectors.period));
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
        const start = (next * step) / subsampling - firstRow;
        const wanted = Math.min(rows.shape[0], out.shape[0] - start);
        if (wanted > 0) memory.eager.map("copy", narrow(out, 0, start, wanted), narrow(rows, 0, 0, wanted));
      });
    },
  });
}
