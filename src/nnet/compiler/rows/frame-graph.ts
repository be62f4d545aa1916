/**
 * A shortcut past row-graph.ts for a *plain* network, such as a TDNN-F: nothing in it recurs or is optional, so what a
 * row reads follows from its time alone. All the rows of a vertex can then be found in one step, as a list of frames.
 * Walking rows one by one is most of the time that a new process spends on compiling.
 */

import { getOrMake } from "../../../base/cache.js";
import type { RowIndexes } from "../../base/indexes.js";
import type { Graph } from "../graph/graph.js";
import type { Term, Vertex } from "../graph/vertex.js";
import { floorModulo } from "./interval.js";
import { MAX_CONTEXT } from "./row-table.js";

/** The times of some rows of one sequence, in ascending order. */
export type Frames = Int32Array;

/** The frames to compute of one vertex. */
export interface Needed {
  readonly frames: Frames;
  /** By the leaf of its splice, or the input that its component visits. */
  readonly reads: readonly Read[];
}

/** For each frame of the reader, the frame of `source` that it reads. A constant has no source. */
export interface Read {
  readonly source: Vertex | undefined;
  readonly frames: Frames;
}

/** A larger request goes row by row, where the limits are checked. */
const MOST_EDGES = 2 ** 18;

/** Whether their times alone describe the rows: they are of sequence 0, with x = 0, in order of time. */
export function areFrames({ n, t, x }: RowIndexes): boolean {
  return t.every((time, i) => n[i] === 0 && x[i] === 0 && (i === 0 || t[i - 1] < time));
}

/**
 * What must be computed for the `wanted` frames of some output vertices, with each vertex before those that it reads.
 * Undefined if the way there is not plain, or leads to an input that is not supplied.
 */
export function neededFrames(
  graph: Graph,
  supplied: ReadonlyMap<Vertex, Frames>,
  wanted: ReadonlyMap<Vertex, Frames>,
): Map<Vertex, Needed> | undefined {
  const asked = new Map(Array.from(wanted, ([vertex, frames]) => [vertex, [frames]]));
  const needed = new Map<Vertex, Needed>();
  let edges = 0;
  for (const vertex of [...graph.epochs.flat(), ...wanted.keys()].reverse()) {
    const parts = asked.get(vertex);
    const frames = parts && framesToMake(parts, supplied.get(vertex));
    if (!frames?.length) continue;
    edges += frames.length * (vertex.splice?.leaves.length ?? vertex.dependencies[0]?.rows ?? 0);
    const isInBounds = edges <= MOST_EDGES && frames[0] >= -MAX_CONTEXT && frames[frames.length - 1] <= MAX_CONTEXT;
    const reads = isInBounds && readsOf(vertex, frames);
    if (!reads) return undefined;
    needed.set(vertex, { frames, reads });
    for (const read of reads) if (read.source) getOrMake(asked, read.source, () => []).push(read.frames);
  }
  return needed;
}

/** Where each of `some` lies in `all`, or −1. */
export function positionsIn(all: Frames, some: Frames): Int32Array {
  const positions = new Int32Array(some.length);
  for (let i = 0, at = 0; i < some.length; i++) {
    while (at + 1 < all.length && all[at] < some[i]) at++;
    positions[i] = all[at] === some[i] ? at : -1;
  }
  return positions;
}

/** Each frame that is asked for and not supplied, once. */
function framesToMake(asked: readonly Frames[], supplied: Frames | undefined): Frames {
  const frames = new Int32Array(asked.reduce((sum, { length }) => sum + length, 0));
  let count = 0;
  for (const part of asked) {
    frames.set(part, count);
    count += part.length;
  }
  frames.sort();
  const positions = supplied && positionsIn(supplied, frames);
  count = 0;
  for (let i = 0; i < frames.length; i++) {
    if ((count === 0 || frames[count - 1] < frames[i]) && !(positions && positions[i] >= 0))
      frames[count++] = frames[i];
  }
  return frames.slice(0, count);
}

function readsOf({ splice, feed, component, dependencies, epoch }: Vertex, frames: Frames): Read[] | undefined {
  if (dependencies.some(({ source, required }) => !required || source.epoch === epoch)) return undefined;
  const reads: Read[] = [];
  if (splice) return follow(splice.term, frames, reads) ? reads : undefined;
  if (dependencies.length === 0 || dependencies[0].periods.length > 0) return undefined;
  component?.visitInputs?.(0, 0, (t) => reads.push({ source: feed, frames: shifted(frames, t) }));
  return reads;
}

/** Adds the reads of a term, and says whether it is plain. */
function follow(term: Term, frames: Frames, reads: Read[]): boolean {
  switch (term.kind) {
    case "row":
    case "const":
      reads[term.leaf] = { source: term.kind === "row" ? term.source : undefined, frames };
      return true;
    case "sum":
      return term.terms.every((summand) => follow(summand, frames, reads));
    case "offset":
      return term.x === 0 && follow(term.term, shifted(frames, term.t), reads);
    case "round": {
      const rounded = frames.map((t) => t - floorModulo(t, term.value));
      return follow(term.term, rounded, reads);
    }
    case "replaceT":
      return follow(term.term, new Int32Array(frames.length).fill(term.value), reads);
    default:
      return false;
  }
}

function shifted(frames: Frames, by: number): Frames {
  return by === 0 ? frames : frames.map((t) => t + by);
}
