/**
 * A shortcut past row-graph.ts for a *plain* network, such as a TDNN-F. There nothing recurs, is optional or switches,
 * and x is always 0. All the rows of a vertex can then be found in one step, as a list of frames. Walking rows one by
 * one is most of the time that a new process would spend on compiling.
 */

import { getOrMake } from "../../../base/cache.js";
import type { RowIndexes } from "../../base/indexes.js";
import type { Graph } from "../graph/graph.js";
import type { Term, Vertex } from "../graph/vertex.js";
import { floorModulo } from "./interval.js";
import { MAX_CONTEXT } from "./row-table.js";

/** The times of some rows of one sequence, in order. Only those of a `Read` may repeat. */
export type Frames = Int32Array;

/** The frames to compute of one vertex. */
export interface Needed {
  readonly frames: Frames;
  /** One for each leaf of its splice, or each input that its component visits. */
  readonly reads: readonly Read[];
}

/** For each frame of the reader, the frame of `source` that it reads. A constant has no source. */
export interface Read {
  readonly source: Vertex | undefined;
  readonly frames: Frames;
}

/**
 * The most frames that one vertex may have, and the most `Read`s in the whole network. Within these, no limit on a
 * request can be reached. Anything larger goes row by row, where the limits are checked.
 */
const MOST_FRAMES = 4096;
const MOST_READS = 1024;

/** Whether their times alone describe the rows: they are of sequence 0, with x = 0, in order of time. */
export function areFrames({ n, t, x }: RowIndexes): boolean {
  return t.every((time, i) => n[i] === 0 && x[i] === 0 && (i === 0 || t[i - 1] < time));
}

/**
 * What must be computed for the `wanted` frames of some output vertices, with each vertex before those that it reads.
 * Undefined if a vertex on the way is not plain, an input is missing, or the request is too large.
 */
export function neededFrames(
  graph: Graph,
  supplied: ReadonlyMap<Vertex, Frames>,
  wanted: ReadonlyMap<Vertex, Frames>,
): Map<Vertex, Needed> | undefined {
  const vertices = [...graph.epochs.flat(), ...wanted.keys()];
  const size = vertices.reduce(
    (sum, { splice, dependencies }) => sum + (splice?.leaves.length ?? dependencies[0]?.rows ?? 1),
    0,
  );
  if (size > MOST_READS || ![...supplied.values()].every(isWithinBounds)) return undefined;

  const asked = new Map(Array.from(wanted, ([vertex, frames]) => [vertex, [frames]]));
  const needed = new Map<Vertex, Needed>();
  for (const vertex of vertices.reverse()) {
    const parts = asked.get(vertex);
    const frames = parts && framesToMake(parts, supplied.get(vertex));
    if (!frames?.length) continue;
    const reads = isWithinBounds(frames) && readsOf(vertex, frames);
    if (!reads) return undefined;
    needed.set(vertex, { frames, reads });
    for (const read of reads) if (read.source) getOrMake(asked, read.source, () => []).push(read.frames);
  }
  return needed;
}

function isWithinBounds(frames: Frames): boolean {
  return frames.length <= MOST_FRAMES && frames[0] >= -MAX_CONTEXT && frames[frames.length - 1] <= MAX_CONTEXT;
}

/** Where each of `some` lies in `all`, or −1. Both are in order, so one pass does. */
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
  let end = 0;
  for (const part of asked) {
    frames.set(part, end);
    end += part.length;
  }
  frames.sort();
  const positions = supplied && positionsIn(supplied, frames);
  let kept = 0;
  for (let i = 0; i < frames.length; i++) {
    const isNew = kept === 0 || frames[kept - 1] < frames[i];
    if (isNew && (!positions || positions[i] < 0)) frames[kept++] = frames[i];
  }
  return frames.slice(0, kept);
}

function readsOf({ splice, feed, component, dependencies, epoch }: Vertex, frames: Frames): Read[] | undefined {
  if (dependencies.some(({ source, required }) => !required || source.epoch === epoch)) return undefined;
  const reads: Read[] = [];
  if (splice) return follow(splice.term, frames, reads) ? reads : undefined;
  // An input that is not supplied, or a component that reads nothing.
  if (dependencies.length === 0) return undefined;
  // With no period, a component reads at the same distances from every frame.
  if (dependencies[0].periods.length > 0) return undefined;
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
