/**
 * A recurrence compiles to commands for every frame, which over many thousands of frames takes minutes and gigabytes.
 * So the rows of a long request are put in an order in which they can be computed, and cut into segments. Each is an
 * ordinary request, and those that differ only by a shift in time share a plan.
 *
 * Each node has a store: a matrix of its rows that are inputs or outputs of the whole, or pass between segments.
 */

import { lcm } from "../../../base/gcd.js";
import { MAX_MODULUS } from "../../base/limits.js";
import type { Network } from "../../model/network.js";
import { networkModulus } from "../../model/validate.js";
import { type Reach, reachOf } from "../graph/reach.js";
import { floorModulo } from "../rows/interval.js";
import { type ComputationRequest, checkRequest, type NodeRows, requestKey } from "../rows/request.js";
import { RowGraph } from "../rows/row-graph.js";
import type { RowTable } from "../rows/row-table.js";

/** The rows of a segment, over all nodes: enough for fast products, and few enough to compile quickly. */
const SEGMENT_ROWS = 8192;

/** By node, the positions of some rows in that node's store. */
export type Places = ReadonlyMap<string, Int32Array>;

export interface Segment {
  readonly request: ComputationRequest;
  /** Equal for equal requests. */
  readonly key: string;
  /** Where the request's inputs lie. */
  readonly reads: Places;
  /** Where its outputs go. Each node's are consecutive. */
  readonly writes: Places;
}

export interface Segmentation {
  readonly segments: readonly Segment[];
  /** By node, the rows in its store. */
  readonly storeRows: ReadonlyMap<string, number>;
  /** Where the inputs of the whole go. Each node's are consecutive. */
  readonly inputs: Places;
  /** Where its output lies at the end. */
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
  const rowsBySegment = cutRows(rows, reach.backwardRecurrence ? byLayer(graph) : graph.needed, size, period);

  const isStored = new Uint8Array(rows.size);
  for (const row of outputRows) isStored[row] = 1;
  const imports = rowsBySegment.map((members) => importsOf(graph, members));
  for (const imported of imports) for (const row of imported) isStored[row] = 1;

  const stores = new StoreLayout(rows);
  const inputs = stores.add(groupByNode(rows, inputRows));
  const segments = rowsBySegment.flatMap((members, i): Segment[] => {
    const exported = members.filter((row) => isStored[row]);
    if (exported.length === 0) return [];
    const [read, written] = [imports[i], exported].map((some) => groupByNode(rows, some.sort(rows.compare)));
    const time = rows.t[exported[exported.length - 1]];
    const shift = period === undefined ? 0 : time - floorModulo(time, period);
    // The i-vector is read at time 0, wherever the segment is.
    const ports = (byNode: RowsByNode): NodeRows[] =>
      Array.from(byNode, ([node, own]) => ({
        node,
        indexes: rows.indexesOf(own, reach.ivectorNodes.has(node) ? 0 : shift),
        withinLimit: true,
      }));
    const shifted = { inputs: ports(read), outputs: ports(written) };
    return [{ request: shifted, key: requestKey(shifted), reads: stores.find(read), writes: stores.add(written) }];
  });
  return { segments, storeRows: stores.counts, inputs, output: stores.find(groupByNode(rows, outputRows)) };
}

/** The least shift in time that changes nothing in what the network does, if there is one. */
function periodOf(network: Network, { fixedTime, timedIvector, periods }: Reach): number | undefined {
  const period = periods.reduce((all, own) => (all > MAX_MODULUS ? all : lcm(all, own)), networkModulus(network));
  return fixedTime || timedIvector || period > MAX_MODULUS ? undefined : period;
}

/**
 * The usual order is that in which rows were found to be needed: all layers advance together, so few rows are stored.
 * A backward recurrence is needed all at once, and that order would separate rows that can be computed together.
 */
function byLayer(graph: RowGraph): Int32Array {
  return graph.needed.toSorted((a, b) => graph.compareGroups(a, b) || graph.rows.compare(a, b));
}

/**
 * Cuts `order` into segments of `size` rows, or up to twice that. So that they can share a plan, each starts if it can
 * at the same node as the one before, a whole number of periods away.
 */
function cutRows(rows: RowTable, order: Int32Array, size: number, period = 1): number[][] {
  const segments: number[][] = [];
  for (let start = 0, end = 0; start < order.length; start = end) {
    const first = order[start];
    const repeats = (row: number) =>
      rows.vertexOf(row) === rows.vertexOf(first) && (rows.t[row] - rows.t[first]) % period === 0;
    end = start + size;
    while (end < Math.min(order.length, start + 2 * size) && !repeats(order[end])) end++;
    segments.push(Array.from(order.subarray(start, end)));
  }
  return segments;
}

/** The rows outside a segment that it reads. */
function importsOf(graph: RowGraph, members: readonly number[]): number[] {
  const known = new Set(members);
  for (const row of members) graph.forEachSource(row, (source) => known.add(source));
  return [...known].slice(members.length);
}

type RowsByNode = ReadonlyMap<string, readonly number[]>;

function groupByNode(table: RowTable, rows: readonly number[]): RowsByNode {
  const byNode = new Map<string, number[]>();
  for (const row of rows) {
    const { name } = table.vertexOf(row);
    const own = byNode.get(name);
    if (own) own.push(row);
    else byNode.set(name, [row]);
  }
  return byNode;
}

/** Gives each row that is stored the next place in its node's store. */
class StoreLayout {
  readonly counts = new Map<string, number>();
  readonly #places: Int32Array;

  constructor(rows: RowTable) {
    this.#places = new Int32Array(rows.size);
  }

  add(byNode: RowsByNode): Places {
    for (const [node, rows] of byNode) {
      let count = this.counts.get(node) ?? 0;
      for (const row of rows) this.#places[row] = count++;
      this.counts.set(node, count);
    }
    return this.find(byNode);
  }

  find(byNode: RowsByNode): Places {
    return new Map(Array.from(byNode, ([node, rows]) => [node, Int32Array.from(rows, (row) => this.#places[row])]));
  }
}
