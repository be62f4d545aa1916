/**
 * A floor on what walking a request's rows would count, so that one which is past a limit can be refused before the
 * walk. Sequences share no rows, so their floors add up, and to leave some out only lowers the sum.
 */

import { lcm } from "../base/gcd.js";
import { ancestryOf, type Graph, type Term, type Vertex } from "./graph.js";
import { intersection, intervalOf, lengthOf } from "./interval.js";
import type { ComputationRequest } from "./request.js";
import { checkEdgeCount, checkWorkload } from "./row-graph.js";
import { checkRowCount, neverStarts } from "./row-table.js";
import { sequencesByRuns } from "./runs.js";
import { stronglyConnectedComponents } from "./strongly-connected.js";
import { longCycles, unroll } from "./track-cycles.js";
import { isRecurrence, passOnNeed, type Track, Tracks } from "./tracks.js";

/** A request with about this many edges or fewer is walked in a moment. */
const WORTH_A_FLOOR = 2 ** 20;

/** How many tracks and edges between them one floor may take, over all kinds of sequence. */
const TRACK_BUDGET = 2 ** 19;

/** To take an edge through so many levels of a descriptor costs about as much as to make it. */
const LEVELS_PER_EDGE = 8;

export interface Workload {
  readonly rows: number;
  readonly edges: number;
  /** By epoch, the depth of the deepest row of a recurrence: infinite if it never starts. */
  readonly depths: ReadonlyMap<number, number>;
}

const NOTHING: Workload = { rows: 0, edges: 0, depths: new Map() };

/** Throws if a request surely has too many rows or edges. Returns the floor, for any further limit of the caller's. */
export function checkFloor(graph: Graph, request: ComputationRequest): Workload {
  for (const output of request.outputs) checkWorkload(graph, output);
  if (roughEdgeCount(graph, request) < WORTH_A_FLOOR) return NOTHING;
  const floor = workloadFloor(graph, request);
  for (const [epoch, depth] of floor.depths) if (depth === Infinity) throw neverStarts(graph.epochs[epoch][0]);
  checkRowCount(floor.rows);
  checkEdgeCount(floor.edges);
  return floor;
}

/** As if every vertex had as many rows as the request names, and no window read more than that. */
function roughEdgeCount(graph: Graph, { inputs, outputs }: ComputationRequest): number {
  const named = sum([...inputs, ...outputs].map(({ indexes }) => indexes.t.length));
  const used = [...ancestryOf(outputs.map(({ node }) => graph.reader(node)))];
  const edgesOfRow = ({ splice, dependencies }: Vertex) =>
    splice?.leaves.length ?? sum(dependencies.map(({ rows }) => Math.min(rows, named)));
  return named * sum(used.map(edgesOfRow));
}

/** No part of it is more than a `RowGraph` has after taking the request. */
export function workloadFloor(graph: Graph, { inputs, outputs }: ComputationRequest): Workload {
  const holders = inputs.map(({ node }) => graph.holder(node));
  const readers = outputs.map(({ node }) => graph.reader(node));
  const supplied = new Map(holders.map((vertex, i) => [vertex, intervalOf(inputs[i].indexes.t)]));
  const used = ancestryOf(readers);
  const epochs = [...graph.epochs.filter(([vertex]) => used.has(vertex)).map(inOrderWithinFrame), readers];
  const ownPeriod = commonPeriod([...used].flatMap(periodsOf));
  const frameCost = sum([...used].map(trackCost));
  const ports = [...inputs, ...outputs].map(({ indexes }) => indexes);

  let rows = sum(inputs.map(({ indexes }) => indexes.t.length));
  let edges = 0;
  const depths = new Map<number, number>();
  let budget = TRACK_BUDGET;
  for (const { runs, sequences } of sequencesByRuns(ports, budget / (ownPeriod * frameCost))) {
    const period = commonPeriod([ownPeriod, ...runs.map(({ step }) => step)]);
    if (period * frameCost > budget) continue;
    budget -= period * frameCost;

    const tracks = new Tracks(epochs, period);
    for (const [i, vertex] of holders.entries()) tracks.add(vertex, runs[i], "computable");
    for (const [i, vertex] of readers.entries()) tracks.add(vertex, runs[holders.length + i], "needed");
    tracks.link(supplied);
    for (const members of tracks.epochs.toReversed()) {
      const { epoch } = members[0].vertex;
      if (isRecurrence(members)) depths.set(epoch, Math.max(depths.get(epoch) ?? 0, followRecurrence(members)));
      passOnNeeds(members);
      for (const track of members) {
        rows += sequences * lengthOf(intersection(track.needed, track.unsupplied));
        for (const { when } of track.edges) edges += sequences * lengthOf(intersection(track.needed, when));
      }
    }
  }
  return { rows, edges, depths };
}

/** What one track of a vertex takes from the budget. */
function trackCost({ splice, dependencies }: Vertex): number {
  return 1 + (splice ? termCost(splice.term, 0) : sum(dependencies.map(({ rows }) => rows)));
}

/** A constant is no dependency, but it has an edge. */
function termCost(term: Term, level: number): number {
  if ("leaf" in term) return 1 + Math.floor(level / LEVELS_PER_EDGE);
  return "term" in term ? termCost(term.term, level + 1) : sum(term.terms.map((inner) => termCost(inner, level + 1)));
}

/** Returns a depth that some row has. */
function followRecurrence(tracks: readonly Track[]): number {
  const cycles = longCycles(tracks);
  let depth = 0;
  // The first round may have to bring the need to a cycle, or from one to another.
  for (let round = 0; round < 2; round++) {
    passOnNeeds(tracks);
    for (const cycle of cycles) depth = Math.max(depth, unroll(cycle));
  }
  return depth;
}

function passOnNeeds(tracks: readonly Track[]): void {
  for (const track of tracks.toReversed()) for (const edge of track.edges) passOnNeed(track, edge);
}

/** So that one sweep takes what is known once round a recurrence. */
function inOrderWithinFrame(members: readonly Vertex[]): Vertex[] {
  const positions = new Map(members.map((vertex, i) => [vertex, i]));
  const sources = members.map(({ dependencies }) =>
    dependencies.flatMap(({ source, earliest, latest }) =>
      earliest > 0 || latest < 0 ? [] : (positions.get(source) ?? []),
    ),
  );
  return stronglyConnectedComponents(sources)
    .flat()
    .map((i) => members[i]);
}

/** With the delays of a recurrence among them, each of its interleaved chains has tracks of its own. */
function periodsOf({ dependencies, epoch }: Vertex): number[] {
  return dependencies.flatMap(({ source, earliest, periods }) =>
    source.epoch === epoch && earliest !== 0 ? [...periods, Math.abs(earliest)] : periods,
  );
}

/** Or else some number that is beyond the budget. */
function commonPeriod(periods: readonly number[]): number {
  return periods.reduce((all, own) => (all > TRACK_BUDGET ? all : lcm(all, own)), 1);
}

function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}
