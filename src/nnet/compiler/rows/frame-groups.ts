/** The groups that row-groups.ts would make, for one sequence through a plain network. */

import type { RowIndexes } from "../../base/indexes.js";
import type { RowLinks } from "../../components/core/component.js";
import type { Network } from "../../model/network.js";
import { Graph } from "../graph/graph.js";
import type { Lane, Splice, Vertex } from "../graph/vertex.js";
import { areFrames, type Frames, type Needed, neededFrames, positionsIn, type Read } from "./frame-graph.js";
import { type Addend, AddendBuilder, type Assembly, inOrderOfAdding, type RowGroup } from "./group.js";
import type { ComputationRequest, NodeRows } from "./request.js";

/** Undefined if the request or the network is not of that kind, or the outputs cannot be computed. */
export function groupRequestFrames(network: Network, { inputs, outputs }: ComputationRequest): RowGroup[] | undefined {
  if (![...inputs, ...outputs].every(({ indexes }) => areFrames(indexes))) return undefined;
  const graph = Graph.of(network);
  const given = new Map(inputs.map((port) => [graph.nodeVertex(port.node), port]));
  const wanted = new Map(outputs.map((port) => [graph.outputVertex(port.node), port]));
  const times = (ports: Map<Vertex, NodeRows>) => new Map(Array.from(ports, ([key, port]) => [key, port.indexes.t]));
  const needed = neededFrames(graph, times(given), times(wanted));
  if (!needed) return undefined;

  const groups: RowGroup[] = [];
  /** A vertex's rows may lie in two groups: those that were supplied, and those that are computed. */
  const homes = new Map<Vertex, RowGroup[]>();
  const add = (vertex: Vertex, group: Omit<RowGroup, "id" | "vertex">) => {
    groups.push({ id: groups.length, vertex, ...group });
    homes.set(vertex, [...(homes.get(vertex) ?? []), groups[groups.length - 1]]);
  };
  for (const [vertex, port] of given) add(vertex, { indexes: indexesAt(port.indexes.t.slice()), port });
  for (const [vertex, own] of [...needed].reverse()) {
    const { component, feed } = vertex;
    const port = wanted.get(vertex);
    // A feed is put together by its component.
    if (!component && !port) continue;
    const input = feed ? (needed.get(feed) as Needed) : own;
    const assembly = assemble((feed ?? vertex).splice as Splice, input, homes);
    const indexes = feed ? indexesAt(own.frames) : assembly.indexes;
    add(vertex, { indexes, port, component, assembly, links: feed && link(own, input.frames) });
  }
  return groups;
}

function indexesAt(t: Frames): RowIndexes {
  const zeros = new Int32Array(t.length);
  return { n: zeros, t, x: zeros };
}

function assemble({ dim, leaves }: Splice, { frames, reads }: Needed, homes: Map<Vertex, RowGroup[]>): Assembly {
  const addends = new Map<Lane, Addend>();
  const constants = new Map<number, { lane: Lane; values: Float64Array }>();
  leaves.forEach(({ lane, source, sourceOffset }, leaf) => {
    if (source) {
      addends.set(lane, addendOf(lane, reads[leaf], homes.get(source) ?? [], sourceOffset));
      return;
    }
    const constant = constants.get(lane.colOffset) ?? { lane, values: new Float64Array(frames.length) };
    constant.values.fill(constant.values[0] + lane.alpha);
    constants.set(lane.colOffset, constant);
  });
  return {
    dim,
    indexes: indexesAt(frames),
    addends: inOrderOfAdding(leaves).flatMap((lane) => addends.get(lane) ?? []),
    constants: [...constants.values()],
  };
}

function addendOf(lane: Lane, { frames }: Read, homes: readonly RowGroup[], colOffset: number): Addend {
  const positions = homes.map(({ indexes }) => positionsIn(indexes.t, frames));
  // Most reads find all their rows in one group, and then need no loop over them.
  const only = positions.findIndex((rows) => !rows.includes(-1));
  if (only >= 0) {
    return {
      lane,
      sources: [{ group: homes[only], colOffset }],
      which: new Int32Array(frames.length),
      rows: positions[only],
    };
  }
  const addend = new AddendBuilder(lane, frames.length);
  for (let row = 0; row < frames.length; row++) {
    const home = positions[0][row] < 0 ? 1 : 0;
    addend.set(row, homes[home], colOffset, positions[home][row]);
  }
  return addend;
}

function link({ frames, reads }: Needed, inputs: Frames): RowLinks {
  const starts = new Int32Array(frames.length + 1).map((_, row) => row * reads.length);
  const rows = new Int32Array(frames.length * reads.length);
  const slots = new Int32Array(rows.length);
  reads.forEach((read, slot) => {
    const positions = positionsIn(inputs, read.frames);
    for (let row = 0, entry = slot; row < positions.length; row++, entry += reads.length) {
      rows[entry] = positions[row];
      slots[entry] = slot;
    }
  });
  return { starts, rows, slots };
}
