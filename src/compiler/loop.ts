/**
 * Looped compilation. An endless input is cut into steps, and a row is computed in the first step that
 * needs it. The rows that later steps still need are the state. Since any node can be supplied and any can
 * be asked for, a run of steps is then an ordinary request: state and new frames in, output and new state out.
 *
 * The state is found by walking the row graph through the first few steps. After a short prologue it repeats,
 * shifted in time, so one compiled plan serves for ever.
 */

import { UnsupportedError } from "../base/errors.js";
import { allocateIndexes, frameIndexes, type RowIndexes } from "../nnet/indexes.js";
import { type Descriptor, FEATURES, IVECTOR, type Network, type NetworkNode } from "../nnet/network.js";
import { floorModulo } from "./computability.js";
import { hasIvector, type NetworkContext } from "./context.js";
import type { Reach } from "./reach.js";
import type { ComputationRequest, NodeRows } from "./request.js";
import { NO_ROW, RowGraph } from "./row-graph.js";

/** A network that may look further than this, either way, is taken to pool over whole utterances. */
export const MAX_STREAM_REACH = 2000;

export interface LoopShape {
  readonly output: string;
  /** Input frames a step: a multiple of the subsampling factor and of the network's modulus. */
  readonly step: number;
  readonly subsampling: number;
  readonly context: NetworkContext;
  readonly reach: Reach;
  /** Frames of padding before the first, beyond the left context. */
  readonly extraLeft: number;
}

/** The rows that are carried over a boundary between steps, in one sequence, by node. */
export type State = ReadonlyMap<string, { readonly t: readonly number[]; readonly x: readonly number[] }>;

export class Loop {
  /** The network, with one i-vector a step in place of one an utterance. */
  readonly network: Network;
  readonly shape: LoopShape;
  /** The state before each step of the prologue, and before the first that repeats. */
  readonly #states: readonly State[];

  /** Throws `UnsupportedError`, with the reason, if the network cannot stream. */
  constructor(network: Network, shape: LoopShape) {
    const obstacle = obstacleToStreaming(shape.reach);
    if (obstacle) throw new UnsupportedError(`The network cannot stream: ${obstacle}`);
    this.network = withIvectorPeriod(network, shape.step);
    this.shape = shape;
    this.#states = this.#findStates();
  }

  /** The earliest step that does the same as step `index`. */
  representative(index: number): number {
    return Math.min(index, this.#states.length - 1);
  }

  /** The state before step `index`. Only its size is exact past the prologue: the times are its representative's. */
  state(index: number): State {
    return this.#states[this.representative(index)];
  }

  /** The input frames that `count` steps from step `index` take, with `end` excluded. */
  frames(index: number, count = 1): { start: number; end: number } {
    const { step, context, extraLeft } = this.shape;
    const start = index === 0 ? -context.left - extraLeft : index * step + context.right;
    return { start, end: (index + count) * step + context.right };
  }

  /**
   * The request for `count` steps from step `index`, in t-major order. Where a node has both carried rows and
   * new ones, the carried ones come first. An i-vector is new in the step whose frames include its time.
   */
  request(index: number, count: number, sequences: number): ComputationRequest {
    const first = this.representative(index);
    const end = first + count;
    const shift = (end - this.representative(end)) * this.shape.step;
    return {
      inputs: joinRows(this.state(first), 0, this.#newInputs(first, count), sequences),
      outputs: joinRows(this.state(end), shift, [this.#newOutput(first, count)], sequences),
    };
  }

  #newInputs(index: number, count: number): NodeRows[] {
    const { step } = this.shape;
    const { start, end } = this.frames(index, count);
    const inputs = [{ node: FEATURES, indexes: frameIndexes({ start, end }) }];
    if (!hasIvector(this.network)) return inputs;
    const first = index === 0 ? start - floorModulo(start, step) : start + floorModulo(-start, step);
    return [...inputs, { node: IVECTOR, indexes: frameIndexes({ start: first, end, step }) }];
  }

  #newOutput(index: number, count: number): NodeRows {
    const { output, step, subsampling } = this.shape;
    return {
      node: output,
      indexes: frameIndexes({ start: index * step, end: (index + count) * step, step: subsampling }),
    };
  }

  #findStates(): State[] {
    const { step, reach, context } = this.shape;
    // No row is used more than this many steps after its own, so by then the start is out of sight too.
    const lag = Math.ceil((reach.possible.past + context.right) / step) + 1;
    const states = this.#traceStates(lag + 3, lag);
    let repeating = states.length - 1;
    while (repeating > 1 && isShifted(states[repeating - 1], states[repeating], step)) repeating--;
    if (repeating > lag + 1) {
      throw new UnsupportedError(`The network cannot stream in steps of ${step} frames: its work never repeats`);
    }
    return states.slice(0, repeating + 1);
  }

  /** The states before the first `count` steps, by walking `lag` steps beyond them. */
  #traceStates(count: number, lag: number): State[] {
    const graph = new RowGraph(this.network);
    const { rows, needed, firstEdge, endEdge, edgeSource } = graph;
    const madeIn = new Map<number, number>();
    const lastUse = new Map<number, number>();
    const noteUses = (row: number, index: number) => {
      for (let edge = firstEdge[row]; edge < endEdge[row]; edge++) {
        const source = edgeSource[edge];
        if (source === NO_ROW) continue;
        const { splice, component } = rows.vertexOf(source);
        // A component's feed is never kept, but assembled again from its own sources.
        if (splice && !component) noteUses(source, index);
        else if (madeIn.get(source) !== index) lastUse.set(source, index);
      }
    };
    for (let index = 0; index < count + lag; index++) {
      for (const input of this.#newInputs(index, 1)) for (const row of graph.supply(input)) madeIn.set(row, index);
      const known = needed.length;
      graph.require(this.#newOutput(index, 1));
      for (const row of needed.slice(known)) {
        madeIn.set(row, index);
        noteUses(row, index);
      }
    }

    const states = Array.from({ length: count }, () => new Map<string, { t: number[]; x: number[] }>());
    const inOrder = (a: number, b: number) => rows.vertexOf(a).id - rows.vertexOf(b).id || rows.compare(a, b);
    for (const row of [...lastUse.keys()].sort(inOrder)) {
      const { name } = rows.vertexOf(row);
      for (const state of states.slice((madeIn.get(row) ?? 0) + 1, (lastUse.get(row) ?? 0) + 1)) {
        const carried = state.get(name) ?? { t: [], x: [] };
        carried.t.push(rows.t[row]);
        carried.x.push(rows.x[row]);
        state.set(name, carried);
      }
    }
    return states;
  }
}

function obstacleToStreaming({ backwardRecurrence, fixedTime, possible }: Reach): string | undefined {
  if (backwardRecurrence) return `node "${backwardRecurrence}" is in a recurrence that runs backward in time`;
  if (fixedTime) return `node "${fixedTime}" reads a frame at a fixed time`;
  const furthest = Math.max(possible.past, possible.future);
  if (furthest <= MAX_STREAM_REACH) return undefined;
  return `it looks up to ${furthest} frames away, as pooling over a whole utterance does; the limit is ${MAX_STREAM_REACH}`;
}

function isShifted(earlier: State, later: State, shift: number): boolean {
  if (earlier.size !== later.size) return false;
  return [...earlier].every(([node, { t, x }]) => {
    const other = later.get(node);
    return other?.t.length === t.length && t.every((time, i) => other.t[i] === time + shift && other.x[i] === x[i]);
  });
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

/** ReplaceIndex(…, t, 0) becomes Round(…, period). Only the i-vector is read at a fixed time in a network that streams. */
function withIvectorPeriod(network: Network, period: number): Network {
  const rewrite = (descriptor: Descriptor): Descriptor => {
    switch (descriptor.kind) {
      case "node":
      case "const":
        return descriptor;
      case "append":
        return { ...descriptor, parts: descriptor.parts.map(rewrite) };
      case "sum":
        return { ...descriptor, terms: descriptor.terms.map(rewrite) };
      case "switch":
        return { ...descriptor, sources: descriptor.sources.map(rewrite) };
      case "failover":
        return { ...descriptor, source: rewrite(descriptor.source), fallback: rewrite(descriptor.fallback) };
      default: {
        const source = rewrite(descriptor.source);
        const fixesTime = descriptor.kind === "replaceIndex" && descriptor.variable === "t";
        return fixesTime ? { kind: "round", source, modulus: period } : { ...descriptor, source };
      }
    }
  };
  const nodes = new Map<string, NetworkNode>();
  for (const [name, node] of network.nodes)
    nodes.set(name, "input" in node ? { ...node, input: rewrite(node.input) } : node);
  return { nodes, components: network.components };
}
