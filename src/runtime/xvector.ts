/** Speaker embeddings, as `nnet3-xvector-compute` makes them. */

import { checkFlag, checkInteger } from "../base/checks.js";
import { ArgumentError } from "../base/errors.js";
import { narrow, select } from "../base/layout.js";
import { frameIndexes } from "../nnet/indexes.js";
import { FEATURES, type Network } from "../nnet/network.js";
import type { View } from "../ops/view.js";
import type { XvectorOptions } from "./options.js";
import type { Runner } from "./runner.js";

export function computeXvector(
  runner: Runner,
  network: Network,
  output: string,
  features: View,
  options: XvectorOptions,
  out: View,
): void {
  const minChunkSize = checkInteger("minChunkSize", options.minChunkSize ?? 100, 0);
  const chunks = chunksOf(features, options, minChunkSize);
  const totalFrames = chunks.reduce((sum, chunk) => sum + chunk.shape[0], 0);
  const { memory } = runner;
  memory.eager.map("copy", out, 0);
  for (const chunk of chunks) {
    const length = chunk.shape[0];
    const padded = Math.max(length, minChunkSize);
    runner.runOver(padded, output, {
      network,
      key: `xvector ${output} ${padded}`,
      request: () => ({
        inputs: [{ node: FEATURES, indexes: frameIndexes({ end: padded }) }],
        outputs: [{ node: output, indexes: frameIndexes({ end: 1 }) }],
      }),
      accept: (_, target) => memory.gatherClamped(target, chunk, (i) => i - Math.floor((padded - length) / 2)),
      provide: (_, source) => memory.eager.accumulate(out, select(source, 0, 0), length / totalFrames),
    });
  }
}

function chunksOf(features: View, options: XvectorOptions, minChunkSize: number): View[] {
  const frames = features.shape[0];
  const chunkSize = checkInteger("chunkSize", options.chunkSize ?? -1, -1);
  if (chunkSize === 0) throw new ArgumentError("chunkSize must be at least 1, or −1 for the whole utterance");
  const padInput = checkFlag("padInput", options.padInput ?? true);
  const chunks: View[] = [];
  for (let start = 0, size = chunkSize < 0 ? frames : chunkSize; start < frames; start += size) {
    const length = Math.min(size, frames - start);
    if (padInput || length >= minChunkSize) chunks.push(narrow(features, 0, start, length));
  }
  if (chunks.length > 0) return chunks;
  throw new ArgumentError(
    frames === 0
      ? "An x-vector needs at least one frame"
      : `No chunk of the ${frames} frames reaches the minimum size of ${minChunkSize}, and padding is off`,
  );
}
