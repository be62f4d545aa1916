/** Advances sequences through a loop. Whole utterances, single streams and batches of streams all run here. */

import { narrow } from "../base/layout.js";
import { isCausal } from "../compiler/context.js";
import type { Loop } from "../compiler/loop.js";
import { FEATURES } from "../nnet/network.js";
import type { View } from "../ops/view.js";
import { STATE, stateLayout, withFlatState } from "./carried.js";
import type { Ivectors } from "./inputs.js";
import type { Runner } from "./runner.js";

/** A run covers up to this many frames, when that many are waiting: the products are then large enough to be fast. */
const MAX_RUN_FRAMES = 256;

/** Runs are 1, 3, 9 … steps long, so that few lengths need a plan. */
const RUN_GROWTH = 3;

/** The most sequences that run side by side. */
const MAX_BATCH = 64;

/** One sequence's way from step `next` to step `end`. */
export interface Journey {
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
export function computeInSteps(
  runner: Runner,
  loop: Loop,
  frames: View,
  ivectors: Ivectors | undefined,
  out: View,
): void {
  const end = Math.ceil(frames.shape[0] / loop.shape.step);
  const journey: Journey = { loop, next: 0, end, state: undefined, frames, firstFrame: 0, ivectors, out, firstRow: 0 };
  advance(runner, [journey]);
  runner.memory.free(journey.state);
}

/** On success each journey has its last state, which the caller must free. On failure nothing new is left. */
export function advance(runner: Runner, journeys: readonly Journey[]): void {
  const initial = new Set(journeys.map(({ state }) => state));
  const made = new Set<View>();
  try {
    for (let batch = nextBatch(journeys); batch.length > 0; batch = nextBatch(journeys)) {
      const [{ loop, next }] = batch;
      const count = runLength(batch[0]);
      const { size } = stateLayout(loop, next + count);
      const states = batch.map(() => {
        const state = runner.memory.allocate([1, size]);
        made.add(state);
        return state;
      });
      runSteps(runner, batch, count, states);
      batch.forEach((journey, n) => {
        if (!initial.has(journey.state)) runner.memory.free(journey.state);
        made.delete(journey.state as View);
        journey.state = states[n];
        journey.next += count;
      });
    }
  } catch (error) {
    for (const state of made) runner.memory.free(state);
    throw error;
  }
}

/** Journeys that can take their next run by one plan. The one furthest behind leads, so that others may catch up with it. */
function nextBatch(journeys: readonly Journey[]): Journey[] {
  const waiting = journeys.filter(({ next, end }) => next < end).sort((a, b) => a.next - b.next);
  const [leader] = waiting;
  const alike = (journey: Journey) =>
    journey.loop === leader.loop &&
    journey.loop.representative(journey.next) === leader.loop.representative(leader.next) &&
    runLength(journey) === runLength(leader);
  return waiting.filter(alike).slice(0, MAX_BATCH);
}

function runLength({ loop, next, end }: Journey): number {
  const { step } = loop.shape;
  // A network that uses later frames when it can get them must see exactly one step at a time.
  if (!isCausal(loop.shape)) return 1;
  // Each step of the prologue is different, and would multiply the plans.
  if (loop.representative(next + 1) > next) return 1;
  let count = 1;
  while (count * RUN_GROWTH <= Math.min(end - next, MAX_RUN_FRAMES / step)) count *= RUN_GROWTH;
  return count;
}

function runSteps(runner: Runner, batch: readonly Journey[], count: number, states: readonly View[]): void {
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
