/**
 * Speaker embeddings: the mean, weighted by length, of the output at time 0 for each chunk of an utterance.
 * Unlike in `nnet3-xvector-compute`, no chunk is longer than the network can see.
 */

import { checkFlag, checkInteger } from "../../../base/checks.js";
import { ArgumentError } from "../../../base/errors.js";
import { narrow, select } from "../../../base/layout.js";
import type { View } from "../../../ops/view.js";
import { frameIndexes } from "../../base/indexes.js";
import { Graph } from "../../compiler/graph/graph.js";
import { reachOf } from "../../compiler/graph/reach.js";
import { ancestryOf } from "../../compiler/graph/vertex.js";
import { statisticsPooling } from "../../components/statistics.js";
import { FEATURES, type Network } from "../../model/network.js";
import type { XvectorOptions } from "../options.js";
import type { Runner } from "../runner/runner.js";

/** How much of an utterance a node's row at time 0 takes in. */
interface PoolingWindow {
  /** How many frames it covers. Later ones would be ignored. */
  readonly frames: number;
  /** What to cut a longer utterance into: the right context of the pooling, which is the recipes' max_chunk_size. */
  readonly chunkSize: number;
  /** The frames that the layers around the pooling need for one row. */
  readonly context: number;
}

export function computeXvector(
  runner: Runner,
  network: Network,
  output: string,
  features: View,
  options: XvectorOptions,
  out: View,
): void {
  const frames = features.shape[0];
  const minChunkSize = checkInteger("minChunkSize", options.minChunkSize ?? 100, 0);
  const padInput = checkFlag("padInput", options.padInput ?? true);
  const asked = checkInteger("chunkSize", options.chunkSize ?? -1, -1);
  if (asked === 0) throw new ArgumentError("chunkSize must be at least 1, or −1 for chunks as long as possible");
  const window = poolingWindow(network, output);
  const longest = asked < 0 ? frames : Math.min(asked, frames);
  const fits = longest <= window.frames;
  const chunks = chunksOf(features, fits ? longest : window.chunkSize, padInput ? 0 : minChunkSize);
  // A cut that the caller did not ask for must not leave a last chunk too short to compute.
  const shortest = fits ? minChunkSize : Math.max(minChunkSize, window.context);

  const totalFrames = chunks.reduce((sum, chunk) => sum + chunk.shape[0], 0);
  const { memory } = runner;
  memory.eager.map("copy", out, 0);
  for (const chunk of chunks) {
    const length = chunk.shape[0];
    const padded = Math.max(length, shortest);
    // Half of the padding goes in front, unless that would push frames out of the window.
    const before = Math.min(Math.floor((padded - length) / 2), window.frames - length);
    runner.runOver(padded, output, {
      network,
      key: `xvector ${output} ${padded}`,
      request: () => ({
        inputs: [{ node: FEATURES, indexes: frameIndexes({ end: padded }) }],
        outputs: [{ node: output, indexes: frameIndexes({ end: 1 }) }],
      }),
      accept: (_, target) => memory.gatherClamped(target, chunk, (i) => i - before),
      provide: (_, source) => memory.eager.accumulate(out, select(source, 0, 0), length / totalFrames),
    });
  }
}

function poolingWindow(network: Network, output: string): PoolingWindow {
  const { possible, backwardRecurrence, fixedTime } = reachOf(network, output);
  const poolings = [...ancestryOf([Graph.of(network).outputVertex(output)])]
    .filter(({ component }) => component?.type === statisticsPooling.type)
    .flatMap(({ dependencies }) => dependencies);
  if (poolings.length === 0) {
    const frames = backwardRecurrence || fixedTime ? Infinity : possible.future + 1;
    return { frames, chunkSize: frames, context: frames };
  }
  // Of several poolings the widest is taken to make the embedding. A frame that only the others see is not covered.
  const widest = Math.max(...poolings.map(({ latest }) => latest));
  const future = Math.max(0, possible.future - poolings.reduce((sum, { latest }) => sum + latest, 0));
  const past = Math.max(0, possible.past + poolings.reduce((sum, { earliest }) => sum + earliest, 0));
  return { frames: widest + future + 1, chunkSize: Math.max(1, widest), context: past + future + 1 };
}

/** Chunks of fewer than `least` frames are left out. */
function chunksOf(features: View, size: number, least: number): View[] {
  const frames = features.shape[0];
  const chunks: View[] = [];
  for (let start = 0; start < frames; start += size) {
    const length = Math.min(size, frames - start);
    if (length >= least) chunks.push(narrow(features, 0, start, length));
  }
  if (chunks.length > 0) return chunks;
  throw new ArgumentError(
    frames === 0
      ? "An x-vector needs at least one frame"
      : `No chunk of the ${frames} frames reaches the minimum size of ${least}, and padding is off`,
  );
}
