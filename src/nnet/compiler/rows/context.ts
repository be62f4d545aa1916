/** The context of an acoustic model: a network with an input named "input", and perhaps one named "ivector". */

import { LimitError, NetworkError } from "../../../base/errors.js";
import { frameIndexes } from "../../base/indexes.js";
import { FEATURES, IVECTOR, type Network, OUTPUT } from "../../model/network.js";
import { networkModulus } from "../../model/validate.js";
import { checkNetwork } from "../graph/check-network.js";
import { Graph } from "../graph/graph.js";
import { type Reach, reachOf } from "../graph/reach.js";
import { neededFrames } from "./frame-graph.js";
import { RowGraph } from "./row-graph.js";

/** The fewest frames to try, which leaves room for components that have a row only every few frames. */
const SMALLEST_WINDOW = 40;

/** The most frames, over all phases, that finding the context may try. */
export const MAX_FRAMES_TRIED = 2 ** 18;

/** The input frames that a network needs round each frame of output. */
export interface NetworkContext {
  /** How many input frames before its own an output frame cannot do without. */
  readonly left: number;
  /** How many after its own. */
  readonly right: number;
  /** The network behaves the same when shifted in time by a multiple of this. */
  readonly modulus: number;
}

export function hasIvector(network: Network): boolean {
  return network.nodes.get(IVECTOR)?.kind === "input";
}

/** Which frames an output depends on: those that it needs, and those that it may use. */
export interface Timing {
  readonly context: NetworkContext;
  readonly reach: Reach;
}

/** Whether nothing looks beyond the right context, so that frames which come later cannot change a row. */
export function isCausal({ context, reach }: Timing): boolean {
  return !reach.backwardRecurrence && !reach.fixedTime && reach.possible.future <= context.right;
}

/** Whether the output can depend on where an utterance is cut, if that is at multiples of `period`. */
export function cutsMatter(timing: Timing, period: number): boolean {
  const { context, reach } = timing;
  const remembers = reach.forwardRecurrence !== undefined || reach.possible.past > context.left;
  const knowsTheTime = reach.timedIvector !== undefined || reach.periods.some((own) => period % own !== 0);
  return !isCausal(timing) || remembers || knowsTheTime;
}

/** The context of a node, "output" by default, as `nnet3-info` reports it. */
export function networkContext(network: Network, output = OUTPUT): NetworkContext {
  checkNetwork(network);
  if (network.nodes.get(FEATURES)?.kind !== "input") {
    throw new NetworkError(`The network has no input node named "${FEATURES}"`);
  }
  const modulus = networkModulus(network);
  const reach = reachOf(network, output);
  const { required } = reach;
  const window = Math.max(SMALLEST_WINDOW, required.past + required.future + 2 * modulus);
  if (window * modulus > MAX_FRAMES_TRIED) {
    throw new LimitError(`The network's context, ${window} frames with a period of ${modulus}, is too wide`);
  }
  return {
    ...(plainContext(network, output, reach) ?? contextByTrial(network, output, reach, window, modulus)),
    modulus,
  };
}

type Sides = Omit<NetworkContext, "modulus">;

/** In a plain network with no period, every frame has the context of frame 0. Undefined for any other network. */
export function plainContext(
  network: Network,
  output: string,
  { required, periods, fixedTime }: Reach,
): Sides | undefined {
  if (periods.length > 0 || fixedTime) return undefined;
  const graph = Graph.of(network);
  const features = graph.nodeVertex(FEATURES);
  const supplied = new Map([[features, frameIndexes({ start: -required.past, end: required.future + 1 }).t]]);
  if (hasIvector(network)) supplied.set(graph.nodeVertex(IVECTOR), Int32Array.of(0));
  const needed = neededFrames(graph, supplied, new Map([[graph.outputVertex(output), Int32Array.of(0)]]));
  if (!needed) return undefined;
  let [left, right] = [0, 0];
  for (const { source, frames } of [...needed.values()].flatMap(({ reads }) => reads)) {
    if (source === features) [left, right] = [Math.max(left, -frames[0]), Math.max(right, frames[frames.length - 1])];
  }
  return { left, right };
}

/** Supplies a window of frames at each phase, and sees which rows can be computed. */
export function contextByTrial(
  network: Network,
  output: string,
  { required }: Reach,
  window: number,
  modulus: number,
): Sides {
  let [left, right] = [0, 0];
  for (let start = 0; start < modulus; start++) {
    const graph = new RowGraph(network);
    const indexes = frameIndexes({ start, end: start + window });
    graph.supply({ node: FEATURES, indexes });
    if (hasIvector(network)) {
      graph.supply({ node: IVECTOR, indexes: frameIndexes({ start: start - modulus, end: start + window }) });
    }
    const computable = graph.canCompute({ node: output, indexes });
    const first = computable.indexOf(true);
    // Throws the error that names the missing input.
    if (first < 0) graph.require({ node: output, indexes: frameIndexes({ start: required.past, end: window }) });
    const end = computable.indexOf(false, first);
    left = Math.max(left, first);
    right = Math.max(right, end < 0 ? 0 : window - end);
  }
  return { left, right };
}
