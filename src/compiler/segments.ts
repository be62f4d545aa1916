/**
 * A recurrence compiles to commands for every frame, which over many thousands of frames takes minutes and
 * gigabytes. So a long request is cut into segments: stretches of its rows, in the order in which they are needed.
 * Each is an ordinary request from earlier rows to later ones, and most are the same request, shifted in time.
 */

import { gcd } from "../base/gcd.js";
import { allocateIndexes } from "../nnet/indexes.js";
import { MAX_MODULUS } from "../nnet/limits.js";
import type { Network } from "../nnet/network.js";
import { networkModulus } from "../nnet/validate.js";
import { floorModulo } from "./computability.js";
import { reachOf } from "./reach.js";
import { type ComputationRequest, checkRequest, type NodeRows, requestKey } from "./request.js";
import { RowGraph } from "./row-graph.js";
import type { RowTable } from "./row-table.js";

/** Over all nodes: enough frames for fast products, and a fraction of a second to compile. */
const SEGMENT_ROWS = 8192;

/** By node, the positions of some rows among those of it that are kept. */
export type Places = ReadonlyMap<string, Int32Array>;

export interface Segment {
  readonly request: ComputationRequest;
  /** Equal for equal requests. */
  readonly key: string;
  readonly reads: Places;
  /** A node's are consecutive. */
  readonly writes: Places;
}

/** A row is kept if it is an input or an output of the whole, or passes from one segment to another. */
export interface Segmentation {
  readonly segments: readonly Segment[];
  /** By node, how many rows are kept. */
  readonly kept: ReadonlyMap<string, number>;
  /** A node's are consecutive. */
  readonly inputs: Places;
  readonly output: Places;
}

/** For a request with one output and no derivatives. */
export function cutIntoSegments(network: Network, request: ComputationRequest, size = SEGMENT_ROWS): Segmentation {
  checkRequest(network, request);
  const graph = new RowGraph(network);
  const { rows } = graph;
  const inputRows = request.inputs.flatMap((input) => graph.supply(input));
  const outputRows = graph.require(request.outputs[0]);
  const { period, timeless } = symmetryOf(network, request.outputs[0].node);
  const stretches = cutStretches(graph, size, period);

  const isKept = new Uint8Array(rows.size);
  for (const row of outputRows) isKept[row] = 1;
  const imports = stretches.map((stretch) => importsOf(graph, stretch));
  for (const imported of imports) for (const row of imported) isKept[row] = 1;

  const keeper = new Keeper(rows);
  const inputs = keeper.keep(groupByNode(rows, inputRows));
  const segments = stretches.flatMap((stretch, i): Segment[] => {
    const exported = stretch.filter((row) => isKept[row]);
    if (exported.length === 0) return [];
    const [read, written] = [imports[i], exported].map((some) => groupByNode(rows, some.sort(rows.compare)));
    const time = rows.t[exported[exported.length - 1]];
    const shift = period === undefined ? 0 : time - floorModulo(time, period);
    const ports = (groups: Groups) =>
      Array.from(groups, ([node, group]) => nodeRows(rows, node, group, timeless.has(node) ? 0 : shift));
    const shifted = { inputs: ports(read), outputs: ports(written) };
    return [{ request: shifted, key: requestKey(shifted), reads: keeper.find(read), writes: keeper.keep(written) }];
  });
  return { segments, kept: keeper.counts, inputs, output: keeper.find(groupByNode(rows, outputRows)) };
}

/** The shifts in time that change nothing, if there are any, and the nodes whose rows stay behind at time 0. */
function symmetryOf(network: Network, output: string): { period?: number; timeless: ReadonlySet<string> } {
  const { fixedTime, timedIvector, periods, ivectorNodes } = reachOf(network, output);
  const lcm = (a: number, b: number) => (a > MAX_MODULUS ? a : (a / gcd(a, b)) * b);
  const period = periods.reduce(lcm, networkModulus(network));
  return { period: fixedTime || timedIvector || period > MAX_MODULUS ? undefined : period, timeless: ivectorNodes };
}

/** If it can within twice the size, a stretch ends at the same point of a frame as it starts, so that the next is like it. */
function cutStretches({ needed, rows }: RowGraph, size: number, period = 1): number[][] {
  const stretches: number[][] = [];
  for (let start = 0, end = 0; start < needed.length; start = end) {
    const first = needed[start];
    const repeats = (row: number) =>
      rows.vertexOf(row) === rows.vertexOf(first) && (rows.t[row] - rows.t[first]) % period === 0;
    end = start + size;
    while (end < Math.min(needed.length, start + 2 * size) && !repeats(needed[end])) end++;
    stretches.push(needed.slice(start, end));
  }
  return stretches;
}

/** The rows outside a stretch that it reads. */
function importsOf(graph: RowGraph, stretch: readonly number[]): number[] {
  const known = new Set(stretch);
  for (const row of stretch) graph.forEachSource(row, (source) => known.add(source));
  return [...known].slice(stretch.length);
}

type Groups = ReadonlyMap<string, readonly number[]>;

function groupByNode(table: RowTable, rows: readonly number[]): Groups {
  const groups = new Map<string, number[]>();
  for (const row of rows) {
    const { name } = table.vertexOf(row);
    const group = groups.get(name);
    if (group) group.push(row);
    else groups.set(name, [row]);
  }
  return groups;
}

function nodeRows({ n, t, x }: RowTable, node: string, rows: readonly number[], shift: number): NodeRows {
  const indexes = allocateIndexes(rows.length);
  rows.forEach((row, i) => {
    indexes.n[i] = n[row];
    indexes.t[i] = t[row] - shift;
    indexes.x[i] = x[row];
  });
  return { node, indexes };
}

/** Gives each row that is kept the next place among its node's. */
class Keeper {
  readonly counts = new Map<string, number>();
  readonly #places: Int32Array;

  constructor(rows: RowTable) {
    this.#places = new Int32Array(rows.size);
  }

  keep(groups: Groups): Places {
    for (const [node, rows] of groups) {
      let count = this.counts.get(node) ?? 0;
      for (const row of rows) this.#places[row] = count++;
      this.counts.set(node, count);
    }
    return this.find(groups);
  }

  find(groups: Groups): Places {
    return new Map(Array.from(groups, ([node, rows]) => [node, Int32Array.from(rows, (row) => this.#places[row])]));
  }
}
