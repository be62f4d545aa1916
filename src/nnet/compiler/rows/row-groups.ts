/** Sorts the rows that a request needs into groups, for any network. */

import { LimitError } from "../../../base/errors.js";
import type { RowIndexes } from "../../base/indexes.js";
import type { RowLinks } from "../../components/core/component.js";
import type { Network } from "../../model/network.js";
import { TablePool } from "../computation/table-pool.js";
import { MAX_VARIABLES } from "../computation/variables.js";
import type { Lane, Splice, Vertex } from "../graph/vertex.js";
import { AddendBuilder, type Assembly, inOrderOfAdding, type RowGroup } from "./group.js";
import type { ComputationRequest, NodeRows } from "./request.js";
import { NO_ROW, RowGraph } from "./row-graph.js";

/**
 * The size of a computation is GROUP_SIZE for each group, and 1 for each term of its input. A unit takes most of a
 * kilobyte to compile, and a JavaScript heap has 4 GiB at most.
 */
export const MAX_COMPUTATION_SIZE = 2 ** 22;
const GROUP_SIZE = 3;

/** The backward pass multiplies the commands and the variables by about this much. */
const DERIVATIVE_COST = 4;

/** The inputs come first and the outputs last, each in the request's order. */
export function groupRequestRows(network: Network, request: ComputationRequest): RowGroup[] {
  const graph = new RowGraph(network);
  const countSize = sizeCounter(graph, request);
  const inputRows = request.inputs.map((input) => graph.supply(input));
  const outputRows = request.outputs.map((output) => graph.require(output, countSize));

  const builder = new GroupBuilder(graph);
  for (const [i, port] of request.inputs.entries()) builder.addInput(port, inputRows[i]);
  for (const rows of groupComponentRows(graph)) builder.addComponent(rows);
  for (const [i, port] of request.outputs.entries()) builder.addOutput(port, outputRows[i]);
  return builder.groups;
}

/**
 * Returns a function to call with each row as it is found to be needed. It throws once the size passes its limit, or
 * an estimate of the variables does: a recurrence cuts matrices at every frame, across all their cuts between columns.
 */
function sizeCounter(graph: RowGraph, { inputs, outputs }: ComputationRequest): (row: number) => void {
  const hasDerivatives = [...inputs, ...outputs].some(({ derivative }) => derivative);
  const sizeLimit = MAX_COMPUTATION_SIZE / (hasDerivatives ? DERIVATIVE_COST : 1);
  const variableLimit = MAX_VARIABLES / (hasDerivatives ? 2 : 1);
  // The vertices for the outputs are made on first use, so there may be more to come.
  const deepest = new Int32Array(graph.graph.vertices.length + outputs.length);
  const groups = new Int32Array(deepest.length);
  const columnCuts = new Set<string>();
  let [size, frames] = [0, 0];
  return (row) => {
    const vertex = graph.rows.vertexOf(row);
    const { id, name, component, splice } = vertex;
    // Only a row that is deeper than any before it in its vertex starts a group.
    if (graph.depth[row] <= deepest[id]) return;
    deepest[id] = graph.depth[row];
    if (groups[id] === 0) addColumnCuts(vertex, columnCuts);
    frames = Math.max(frames, ++groups[id]);
    size += (component ? GROUP_SIZE : 0) + (splice ? graph.endEdge[row] - graph.firstEdge[row] : 0);
    if (size <= sizeLimit && frames * columnCuts.size <= variableLimit) return;
    const limit = size > sizeLimit ? `size, ${sizeLimit}` : `variables, ${variableLimit}`;
    throw new LimitError(
      `Unrolling "${name}" takes the computation past its limit of ${limit}: ask for fewer frames at once`,
    );
  };
}

/** The places where a vertex's descriptor cuts its own input, or a node that it reads, between two columns. */
function addColumnCuts({ id, splice }: Vertex, cuts: Set<string>): void {
  for (const { lane, source, sourceOffset } of splice?.leaves ?? []) {
    if (lane.colOffset > 0) cuts.add(`input ${id} ${lane.colOffset}`);
    for (const column of [sourceOffset, sourceOffset + lane.cols]) {
      if (source && column > 0 && column < source.dim) cuts.add(`${source.id} ${column}`);
    }
  }
}

/** The rows of each component, by depth, in the order of computing. */
function groupComponentRows(rowGraph: RowGraph): number[][] {
  const { graph, rows, needed, depth } = rowGraph;
  const groupsOfVertex = graph.vertices.map(() => new Map<number, number[]>());
  const groups: number[][] = [];
  for (const row of needed) {
    const vertex = rows.vertexOf(row);
    if (!vertex.component) continue;
    let group = groupsOfVertex[vertex.id].get(depth[row]);
    if (!group) {
      group = [];
      groupsOfVertex[vertex.id].set(depth[row], group);
      groups.push(group);
    }
    group.push(row);
  }
  for (const group of groups) group.sort(rows.compare);
  return groups.sort(([a], [b]) => rowGraph.compareGroups(a, b));
}

class GroupBuilder {
  readonly groups: RowGroup[] = [];
  readonly #graph: RowGraph;
  /** Where each row lies: in which group, and at which row of its matrix. */
  readonly #groupOf: Int32Array;
  readonly #positionOf: Int32Array;
  /** For each vertex, its lanes in the order of adding: sorted once, though a recurrent vertex has a group a frame. */
  readonly #lanesOf: readonly Lane[][];
  /** The groups of a recurrence have much the same tables, and even a short table takes some 200 bytes. */
  readonly #tables = new TablePool();

  constructor(graph: RowGraph) {
    this.#graph = graph;
    this.#groupOf = new Int32Array(graph.rows.size).fill(-1);
    this.#positionOf = new Int32Array(graph.rows.size);
    this.#lanesOf = graph.graph.vertices.map(({ splice }) => inOrderOfAdding(splice?.leaves ?? []));
  }

  addInput(port: NodeRows, rows: readonly number[]): void {
    this.#add(rows, { indexes: this.#indexesOf(rows), port });
  }

  addOutput(port: NodeRows, rows: readonly number[]): void {
    const assembly = this.#assemble(rows);
    this.#add(rows, { indexes: assembly.indexes, port, assembly });
  }

  addComponent(rows: readonly number[]): void {
    const { feed, component } = this.#graph.rows.vertexOf(rows[0]);
    if (feed) {
      const { inputs, links } = this.#link(rows);
      const assembly = inputs.length > 0 ? this.#assemble(inputs) : undefined;
      this.#add(rows, { indexes: this.#indexesOf(rows), component, assembly, links });
    } else {
      const assembly = this.#assemble(rows);
      this.#add(rows, { indexes: assembly.indexes, component, assembly });
    }
  }

  #add(rows: readonly number[], group: Omit<RowGroup, "id" | "vertex">): void {
    this.#locate(rows);
    this.groups.push({ id: this.groups.length, vertex: this.#graph.rows.vertexOf(rows[0]), ...group });
  }

  #indexesOf(rows: readonly number[]): RowIndexes {
    const { n, t, x } = this.#graph.rows.indexesOf(rows);
    return { n: this.#tables.share(n), t, x: this.#tables.share(x) };
  }

  #locate(rows: readonly number[]): void {
    for (let i = 0; i < rows.length; i++) {
      this.#groupOf[rows[i]] = this.groups.length;
      this.#positionOf[rows[i]] = i;
    }
  }

  /** The rows of a component's feed that these output rows read, and the links from each output row to its own. */
  #link(outputs: readonly number[]): { inputs: number[]; links: RowLinks } {
    const { firstEdge, endEdge, edgeSource, edgeLabel } = this.#graph;
    const inputs: number[] = [];
    const starts = new Int32Array(outputs.length + 1);
    outputs.forEach((row, i) => {
      starts[i + 1] = starts[i] + endEdge[row] - firstEdge[row];
      for (let edge = firstEdge[row]; edge < endEdge[row]; edge++) {
        if (this.#groupOf[edgeSource[edge]] === this.groups.length) continue;
        this.#groupOf[edgeSource[edge]] = this.groups.length;
        inputs.push(edgeSource[edge]);
      }
    });
    this.#locate(inputs.sort(this.#graph.rows.compare));

    const rows = new Int32Array(starts[outputs.length]);
    const slots = new Int32Array(rows.length);
    outputs.forEach((row, i) => {
      for (let edge = firstEdge[row], entry = starts[i]; edge < endEdge[row]; edge++, entry++) {
        rows[entry] = this.#positionOf[edgeSource[edge]];
        slots[entry] = edgeLabel[edge];
      }
    });
    const tables = this.#tables;
    return { inputs, links: { starts: tables.share(starts), rows: tables.share(rows), slots: tables.share(slots) } };
  }

  /** Says where the terms of these rows lie. They must be of one vertex, which has a splice. */
  #assemble(rows: readonly number[]): Assembly {
    const { firstEdge, endEdge, edgeSource, edgeLabel } = this.#graph;
    const vertex = this.#graph.rows.vertexOf(rows[0]);
    const { dim, leaves } = vertex.splice as Splice;
    const addends = new Map<Lane, AddendBuilder>();
    const constants = new Map<number, { lane: Lane; values: Float64Array }>();
    for (let i = 0; i < rows.length; i++) {
      for (let edge = firstEdge[rows[i]]; edge < endEdge[rows[i]]; edge++) {
        const { lane, sourceOffset } = leaves[edgeLabel[edge]];
        const source = edgeSource[edge];
        if (source === NO_ROW) {
          const constant = constants.get(lane.colOffset) ?? { lane, values: new Float64Array(rows.length) };
          constants.set(lane.colOffset, constant);
          constant.values[i] += lane.alpha;
          continue;
        }
        let addend = addends.get(lane);
        if (!addend) {
          addend = new AddendBuilder(lane, rows.length);
          addends.set(lane, addend);
        }
        addend.set(i, this.groups[this.#groupOf[source]], sourceOffset, this.#positionOf[source]);
      }
    }
    return {
      dim,
      indexes: this.#indexesOf(rows),
      addends: this.#lanesOf[vertex.id]
        .flatMap((lane) => addends.get(lane) ?? [])
        .map((addend) => addend.finish(this.#tables)),
      constants: [...constants.values()],
    };
  }
}
