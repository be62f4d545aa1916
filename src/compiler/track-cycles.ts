/** Follows a recurrence to its start in one step, by going once round a cycle of its tracks. */

import { ALWAYS, intersection, lengthOf, moved, withinUnion } from "./interval.js";
import { type Edge, passOnNeed, type Track } from "./tracks.js";

/** Enough for the long way round a cell to draw ahead of the short ones. */
const SWEEPS = 3;

/** Each edge leads to the next track, and the last to the first. */
export type Cycle = readonly { readonly track: Track; readonly edge: Edge }[];

/** Some cycles among the tracks of a recurrence. Any would be sound, and the longest says most about depth. */
export function longCycles(tracks: readonly Track[]): Cycle[] {
  const depths = new Map(tracks.map((track) => [track, 0]));
  const deepestEdges = new Map<Track, Edge>();
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    for (const track of tracks) {
      let deepest = -1;
      for (const edge of track.edges) {
        const depth = edge.source && !edge.fixed && lengthOf(edge.when) > 0 ? depths.get(edge.source) : undefined;
        if (depth === undefined || depth <= deepest) continue;
        deepest = depth;
        deepestEdges.set(track, edge);
      }
      depths.set(track, deepest + 1);
    }
  }
  return tracks.flatMap((start) => {
    const path: Cycle[number][] = [];
    let track = start;
    for (let edge = deepestEdges.get(track); edge?.source; edge = deepestEdges.get(track)) {
      deepestEdges.delete(track);
      path.push({ track, edge });
      track = edge.source;
    }
    const entry = path.findIndex((step) => step.track === track);
    return entry < 0 ? [] : [path.slice(entry)];
  });
}

/** Marks what is needed by going round a cycle for as long as that is sure, and returns a depth that some row has. */
export function unroll(cycle: Cycle): number {
  const needs = cycle.map(({ track }) => lengthOf(track.needed));
  const entry = needs.indexOf(needs.reduce((a, b) => Math.max(a, b)));
  const lap = [...cycle.slice(entry), ...cycle.slice(0, entry)];

  // A needed row of the first track, in any of the periods `open`, needs the one that is `stride` periods on.
  let [open, stride] = [ALWAYS, 0];
  for (const { edge } of lap) {
    open = intersection(open, moved(edge.when, -stride));
    stride += edge.shift;
  }
  const [{ track: first }] = lap;
  const seeds = intersection(first.needed, open);
  const swept = stride < 0 ? { first: open.first, last: seeds.last } : { first: seeds.first, last: open.last };
  // A cycle in one frame is for the walk to name. So is one without end, if that may come to a missing input.
  if (stride === 0 || lengthOf(seeds) === 0) return 0;
  if (lengthOf(swept) === Infinity) return lengthOf(intersection(swept, first.computable)) === Infinity ? Infinity : 0;

  if (lengthOf(seeds) >= Math.abs(stride)) first.needed = withinUnion(first.needed, swept);
  for (const { track, edge } of lap) passOnNeed(track, edge);
  // The last edge of all may lead to a row that is supplied.
  return Math.ceil(lengthOf(swept) / Math.abs(stride)) * lap.length - 1;
}
