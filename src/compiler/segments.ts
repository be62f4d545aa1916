/**
 * A recurrence compiles to commands for every frame, which over many thousands of frames takes minutes and
 * gigabytes. So a long request is cut into segments: stretches of its rows, in an order that they can be computed in.
 * Each is an ordinary request from earlier rows to later ones. Those that differ only by a shift in time share a plan.
 */

import { lcm } from "../base/gcd.js";
import { MAX_MODULUS } from "../nnet/limits.js";
import type { Network } from "../nnet/network.js";
import { networkModulus } from "../nnet/validate.js";
import { floorModulo } from "./computability.js";
import { type Reach, reachOf } from "./reach.js";
import { type ComputationRequest, checkRequest, type NodeRows, requestKey } from "./request.js";
import { RowGraph } from "./row-graph.js";
import type { RowTable } from "./row-table.js";

/** Over all nodes: enough frames for fast products, and little to compile. */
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
  const reach = reachOf(network, request.outputs[0].node);
  const period = periodOf(network, reach);
  const stretches = cutStretches(rows, reach.backwardRecurrence ? byLayer(graph) : graph.needed, size, period);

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
    // The i-vector is read at time 0, wherever the segment is.
    const ports = (groups: Groups): NodeRows[] =>
      Array.from(groups, ([node, group]) => ({
        node,
        indexes: rows.indexesOf(group, reach.ivectorNodes.has(node) ? 0 : shift),
        withinLimit: true,
      }));
    const shifted = { inputs: ports(read), outputs: ports(written) };
    return [{ request: shifted, key: requestKey(shifted), reads: keeper.find(read), writes: keeper.keep(written) }];
  });
  return { segments, kept: keeper.counts, inputs, output: keeper.find(groupByNode(rows, outputRows)) };
}

/** The shift in time that changes nothing, if there is one. */
function periodOf(network: Network, { fixedTime, timedIvector, periods }: Reach): number | undefined {
  const period = periods.reduce((all, own) => (all > MAX_MODULUS ? all : lcm(all, own)), networkModulus(network));
  return fixedTime || timedIvector || period > MAX_MODULUS ? undefined : period;
}

/**
 * In the order of need, all layers advance together and few rows are kept. But a recurrence that runs backward is
 * needed whole at once, and that order would part the rows of it that can be computed side by side.
 */
function byLayer(graph: RowGraph): Int32Array {
  return graph.needed.toSorted((a, b) => graph.compareSteps(a, b) || graph.rows.compare(a, b));
}

/** So that stretches are alike, each ends if it can before a row of its first row's node, a whole number of periods away. */
function cutStretches(rows: RowTable, order: Int32Array, size: number, period = 1): number[][] {
  const stretches: number[][] = [];
  for (let start = 0, end = 0; start < order.length; start = end) {
    const first = order[start];
    const repeats = (row: number) =>
      rows.vertexOf(row) === rows.vertexOf(first) && (rows.t[row] - rows.t[first]) % period === 0;
    end = start + size;
    while (end < Math.min(order.length, start + 2 * size) && !repeats(order[end])) end++;
    stretches.push(Array.from(order.subarray(start, end)));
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
