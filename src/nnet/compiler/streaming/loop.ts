/**
 * Compiles a stream, as Kaldi's looped computation does. An endless input is cut into chunks of equal length, and each
 * row is computed in the first chunk that needs it. The rows that later chunks still need are the state. Any node can
 * be supplied and any can be asked for, so a run of chunks is an ordinary request: state and new frames in, output and
 * new state out.
 *
 * The state is found by tracing rows through the first few chunks. After a short prologue it repeats, shifted
 * in time, so one compiled plan serves for ever.
 */

import { UnsupportedError } from "../../../base/errors.js";
import { allocateIndexes, frameIndexes, type RowIndexes } from "../../base/indexes.js";
import { FEATURES, IVECTOR, type Network } from "../../model/network.js";
import { hasIvector, isCausal, type Timing } from "../rows/context.js";
import { floorModulo } from "../rows/interval.js";
import type { ComputationRequest, NodeRows } from "../rows/request.js";
import { withIvectorPeriod, withOptionalFeedsKept } from "./loop-network.js";
import { repeatingStates, type State } from "./states.js";
import { type Chunk, traceFrames, traceRows } from "./trace.js";

/** A network that may look further than this, either way, is taken to pool over whole utterances. */
export const MAX_STREAM_REACH = 2000;

/** The most frames for which a row may be carried. */
export const MAX_CARRY = 4 * MAX_STREAM_REACH;

export interface LoopShape extends Timing {
  readonly output: string;
  /** The input frames in each chunk: a multiple of the subsampling factor and of the network's modulus. */
  readonly framesPerChunk: number;
  readonly subsampling: number;
  /** Frames of padding before the first, beyond the left context. */
  readonly extraLeft: number;
}

export class Loop {
  /** The network, rewritten to take an i-vector for each chunk in place of one for the utterance. */
  readonly network: Network;
  readonly shape: LoopShape;
  /** The state before each chunk of the prologue, and before the first that repeats. */
  readonly #states: readonly State[];

  /** Throws `UnsupportedError`, with the reason, if the network cannot stream. */
  constructor(network: Network, shape: LoopShape) {
    const obstacle = obstacleToStreaming(shape);
    if (obstacle) throw new UnsupportedError(`The network cannot stream: ${obstacle}`);
    this.network = withIvectorPeriod(isCausal(shape) ? network : withOptionalFeedsKept(network), shape.framesPerChunk);
    this.shape = shape;
    this.#states = this.#findStates();
  }

  /** The earliest chunk that does the same as chunk `index`. */
  representative(index: number): number {
    return Math.min(index, this.#states.length - 1);
  }

  /** The state before chunk `index`. Past the prologue, its times are those of the chunk's representative. */
  state(index: number): State {
    return this.#states[this.representative(index)];
  }

  /** The input frames that `count` chunks from chunk `index` take, with `end` excluded. */
  frames(index: number, count = 1): { start: number; end: number } {
    const { framesPerChunk, context, extraLeft } = this.shape;
    const start = index === 0 ? -context.left - extraLeft : index * framesPerChunk + context.right;
    return { start, end: (index + count) * framesPerChunk + context.right };
  }

  /**
   * The request for `count` chunks from chunk `index`, in t-major order. Where a node has both carried rows and
   * new ones, the carried ones come first. An i-vector is new in the chunk whose frames include its time.
   */
  request(index: number, count: number, sequences: number): ComputationRequest {
    const first = this.representative(index);
    const end = first + count;
    const shift = (end - this.representative(end)) * this.shape.framesPerChunk;
    return {
      inputs: joinRows(this.state(first), 0, this.#newInputs(first, count), sequences),
      outputs: joinRows(this.state(end), shift, [this.#newOutput(first, count)], sequences),
    };
  }

  /** What is new in each of the first `count` chunks. */
  chunks(count: number): Chunk[] {
    return Array.from({ length: count }, (_, index) => ({
      inputs: this.#newInputs(index, 1),
      output: this.#newOutput(index, 1),
    }));
  }

  #newInputs(index: number, count: number): NodeRows[] {
    const { framesPerChunk: length } = this.shape;
    const { start, end } = this.frames(index, count);
    const inputs = [{ node: FEATURES, indexes: frameIndexes({ start, end }) }];
    if (!hasIvector(this.network)) return inputs;
    const first = index === 0 ? start - floorModulo(start, length) : start + floorModulo(-start, length);
    return [...inputs, { node: IVECTOR, indexes: frameIndexes({ start: first, end, step: length }) }];
  }

  #newOutput(index: number, count: number): NodeRows {
    const { output, framesPerChunk: length, subsampling } = this.shape;
    return {
      node: output,
      indexes: frameIndexes({ start: index * length, end: (index + count) * length, step: subsampling }),
    };
  }

  #findStates(): State[] {
    const { framesPerChunk: length, reach, context } = this.shape;
    // `lag` is a guess at how many chunks a row is carried, and at how long the prologue is. Without recurrence, both
    // are within this bound.
    const bound = Math.max(1, Math.ceil(reach.possible.past / length) + Math.ceil(context.right / length));
    // With recurrence, subsampling can put off the need for a row, so the guess doubles until the states repeat.
    for (let lag = reach.forwardRecurrence ? bound + 1 : bound; ; lag *= 2) {
      const chunks = this.chunks(2 * lag + 1);
      const trace = traceFrames(this.network, chunks) ?? traceRows(this.network, chunks);
      const states = repeatingStates(trace, lag, length);
      if (states) return states;
      if (lag > 2 * bound && lag * length > MAX_CARRY) {
        throw new UnsupportedError(
          `The network cannot stream in chunks of ${length} frames: the rows that it carries never repeat`,
        );
      }
    }
  }
}

function obstacleToStreaming({ reach, framesPerChunk }: LoopShape): string | undefined {
  const { backwardRecurrence, fixedTime, possible, periods } = reach;
  if (backwardRecurrence) return `node "${backwardRecurrence}" is in a recurrence that runs backward in time`;
  if (fixedTime) return `node "${fixedTime}" reads a frame at a fixed time`;
  const furthest = Math.max(possible.past, possible.future);
  if (furthest > MAX_STREAM_REACH) {
    return `it looks up to ${furthest} frames away, as pooling over a whole utterance does; the limit is ${MAX_STREAM_REACH}`;
  }
  const period = periods.find((own) => framesPerChunk % own !== 0);
  return period
    ? `it has a period of ${period} frames, and a chunk of ${framesPerChunk} frames is no multiple of that`
    : undefined;
}

/** For each node, its rows of `state` and then its `fresh` ones, each repeated for every sequence. */
function joinRows(state: State, shift: number, fresh: readonly NodeRows[], sequences: number): NodeRows[] {
  const nodes = new Set([...fresh.map(({ node }) => node), ...state.keys()]);
  return [...nodes].map((node) => {
    const { t = [], x = [] } = state.get(node) ?? {};
    const freshTimes = fresh.find((rows) => rows.node === node)?.indexes.t ?? [];
    const times = [...t.map((time) => time + shift), ...freshTimes];
    const indexes: RowIndexes = allocateIndexes(times.length * sequences);
    for (let row = 0; row < indexes.t.length; row++) {
      const frame = Math.floor(row / sequences);
      indexes.n[row] = row % sequences;
      indexes.t[row] = times[frame];
      indexes.x[row] = x[frame] ?? 0;
    }
    return { node, indexes };
  });
}
