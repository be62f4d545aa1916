/** Follows a stream through its first chunks, to see which rows one chunk makes and a later one uses. */

import { concatenateIndexes } from "../../base/indexes.js";
import type { Network } from "../../model/network.js";
import { Graph } from "../graph/graph.js";
import type { Vertex } from "../graph/vertex.js";
import { type Frames, neededFrames, positionsIn } from "../rows/frame-graph.js";
import type { NodeRows } from "../rows/request.js";
import { RowGraph } from "../rows/row-graph.js";
import { RowTable } from "../rows/row-table.js";

/** What is new in a chunk of one sequence. All chunks name the same nodes, and their times ascend. */
export interface Chunk {
  readonly inputs: readonly NodeRows[];
  readonly output: NodeRows;
}

/** For each row that is carried: the chunk in which it is made, and the last in which it is used. */
export interface Trace {
  readonly rows: RowTable;
  readonly madeIn: readonly number[];
  readonly lastUse: ReadonlyMap<number, number>;
}

export function traceRows(network: Network, chunks: readonly Chunk[]): Trace {
  const graph = new RowGraph(network);
  const madeIn: number[] = [];
  const lastUse = new Map<number, number>();
  const noteMade = (row: number, index: number) => {
    while (madeIn.length <= row) madeIn.push(0);
    madeIn[row] = index;
  };
  chunks.forEach(({ inputs, output }, index) => {
    for (const input of inputs) for (const row of graph.supply(input)) noteMade(row, index);
    const known = graph.needed.length;
    graph.require(output);
    for (const row of graph.needed.subarray(known)) {
      noteMade(row, index);
      graph.forEachSource(row, (source) => {
        if (madeIn[source] !== index) lastUse.set(source, index);
      });
    }
  });
  return { rows: graph.rows, madeIn, lastUse };
}

/** For each frame of a vertex, the first and the last chunk that uses it. */
interface Uses {
  readonly frames: Frames;
  readonly first: Int32Array;
  readonly last: Int32Array;
}

/** The same as `traceRows`, but faster. Undefined if the network is not plain, or needs an input before the chunk that brings it. */
export function traceFrames(network: Network, chunks: readonly Chunk[]): Trace | undefined {
  const graph = Graph.of(network);
  const inputs = new Map(
    chunks[0].inputs.map(({ node }, i) => [graph.nodeVertex(node), overChunks(chunks.map(({ inputs }) => inputs[i]))]),
  );
  const [root, output] = [graph.outputVertex(chunks[0].output.node), overChunks(chunks.map(({ output }) => output))];
  const supplied = new Map(Array.from(inputs, ([vertex, { frames }]) => [vertex, frames]));
  const needed = neededFrames(graph, supplied, new Map([[root, output.frames]]));
  if (!needed) return undefined;

  const uses = new Map<Vertex, Uses>();
  for (const [vertex, { frames }] of [...inputs, ...needed]) {
    const first = new Int32Array(frames.length).fill(chunks.length);
    uses.set(vertex, { frames, first, last: new Int32Array(frames.length) });
  }
  uses.set(root, { frames: output.frames, first: output.chunkOf, last: output.chunkOf });
  for (const [vertex, { reads }] of needed) {
    const { first, last } = uses.get(vertex) as Uses;
    // A node's row is made once. A feed's is put together again in each chunk that uses it.
    const lastMade = vertex.component ? first : last;
    for (const { source, frames } of reads) if (source) noteUses(uses.get(source) as Uses, frames, first, lastMade);
  }

  const trace = { rows: new RowTable(graph), madeIn: [] as number[], lastUse: new Map<number, number>() };
  for (const [vertex, { frames, first, last }] of uses) {
    // Only the rows of components and inputs can be carried.
    const made = vertex.component ? first : inputs.get(vertex)?.chunkOf;
    if (!made) continue;
    for (let i = 0; i < frames.length; i++) {
      if (first[i] < made[i]) return undefined;
      if (last[i] <= made[i]) continue;
      trace.lastUse.set(trace.rows.intern(vertex, 0, frames[i], 0), last[i]);
      trace.madeIn.push(made[i]);
    }
  }
  return trace;
}

/** One node's frames from all the chunks, each with the number of its chunk. */
function overChunks(parts: readonly NodeRows[]): { frames: Frames; chunkOf: Int32Array } {
  const frames = concatenateIndexes(parts.map(({ indexes }) => indexes)).t;
  const chunkOf = parts.flatMap(({ indexes }, chunk) => new Array<number>(indexes.t.length).fill(chunk));
  return { frames, chunkOf: Int32Array.from(chunkOf) };
}

/** Notes that frame `read[i]` is used in the chunks `from[i]` to `to[i]`. */
function noteUses({ frames, first, last }: Uses, read: Frames, from: Int32Array, to: Int32Array): void {
  const positions = positionsIn(frames, read);
  for (let i = 0; i < positions.length; i++) {
    const at = positions[i];
    if (from[i] < first[at]) first[at] = from[i];
    if (to[i] > last[at]) last[at] = to[i];
  }
}
