/** Runs a job a segment at a time, holding the rows that pass between segments. */

import { narrow } from "../base/layout.js";
import type { Segmentation } from "../compiler/segments.js";
import { nodeDim } from "../nnet/dimensions.js";
import type { View } from "../ops/view.js";
import type { Job, Runner } from "./runner.js";
import { getOrMake } from "./weights.js";

export function runSegments(runner: Runner, job: Job, { segments, kept, inputs, output }: Segmentation): void {
  const { memory } = runner;
  const { network } = job;
  const [[outputNode, outputPlaces]] = output;
  const stores = new Map<string, View>();
  const allocate = (node: string, rows = 0) => memory.allocate([rows, nodeDim(network, node)]);
  const storeOf = (node: string) => getOrMake(stores, node, () => allocate(node, kept.get(node)));
  const rowsAt = (node: string, places: ArrayLike<number> = []) => narrow(storeOf(node), 0, places[0], places.length);
  const gather = (target: View, node: string, places: ArrayLike<number> = []) =>
    memory.gatherClamped(target, storeOf(node), (i) => places[i]);
  const lastReaders = new Map(
    segments.flatMap((segment) => Array.from(segment.reads.keys(), (node) => [node, segment])),
  );
  let gathered: View | undefined;

  try {
    for (const [node, places] of inputs) job.accept(node, rowsAt(node, places));
    for (const segment of segments) {
      const { request, key, reads, writes } = segment;
      runner.run({
        network,
        key: `segment ${outputNode} ${key}`,
        request: () => request,
        accept: (node, target) => gather(target, node, reads.get(node)),
        provide: (node, source) => memory.eager.map("copy", rowsAt(node, writes.get(node)), source),
      });
      for (const node of reads.keys()) {
        if (lastReaders.get(node) === segment && node !== outputNode) memory.free(stores.get(node));
      }
    }
    // Only an output that is also an inner node can have other rows among its own.
    if (outputPlaces.some((place, i) => place !== i)) {
      gathered = allocate(outputNode, outputPlaces.length);
      gather(gathered, outputNode, outputPlaces);
    }
    job.provide(outputNode, gathered ?? rowsAt(outputNode, outputPlaces));
  } finally {
    for (const view of [...stores.values(), gathered]) memory.free(view);
  }
}
