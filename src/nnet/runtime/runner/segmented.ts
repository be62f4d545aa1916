/**
 * Runs a long recurrence a segment at a time, so that no plan unrolls all of it. Each node has a store outside the
 * arena for the rows that pass between segments; a "place" is the position of a row in that store.
 */

import { getOrMake } from "../../../base/cache.js";
import { narrow } from "../../../base/layout.js";
import type { View } from "../../../ops/view.js";
import type { Segmentation } from "../../compiler/streaming/segments.js";
import { nodeDim } from "../../model/dimensions.js";
import type { Memory } from "../machine/memory.js";
import type { Job } from "./job.js";

export function runSegments(
  memory: Memory,
  job: Job,
  { segments, storeRows, inputs, output }: Segmentation,
  run: (segment: Job) => void,
): void {
  const { network } = job;
  const [[outputNode, outputPlaces]] = output;
  const stores = new Map<string, View>();
  const allocate = (node: string, rows = 0) => memory.allocate([rows, nodeDim(network, node)]);
  const storeOf = (node: string) => getOrMake(stores, node, () => allocate(node, storeRows.get(node)));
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
      run({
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
    // If later segments read the output node too, its store has other rows between those that were asked for.
    if (outputPlaces.some((place, i) => place !== i)) {
      gathered = allocate(outputNode, outputPlaces.length);
      gather(gathered, outputNode, outputPlaces);
    }
    job.provide(outputNode, gathered ?? rowsAt(outputNode, outputPlaces));
  } finally {
    for (const view of [...stores.values(), gathered]) memory.free(view);
  }
}
