/** A network in the form that the compiler walks: numbered vertices in dependency order, with names resolved. */

import { type InputLocation, NetworkError } from "../../../base/errors.js";
import type { Component } from "../../components/core/component.js";
import { appendedParts } from "../../model/descriptor.js";
import { descriptorDim, nodeDim } from "../../model/dimensions.js";
import type { Descriptor, Network } from "../../model/network.js";
import { placeOf } from "../../model/node-places.js";
import { checkNetwork } from "./check-network.js";
import { dependenciesOf } from "./dependencies.js";
import { stronglyConnectedComponents } from "./strongly-connected.js";
import { ancestryOf, type Lane, type Leaf, type Splice, type Term, type Vertex } from "./vertex.js";

const graphs = new WeakMap<Network, Graph>();

export class Graph {
  readonly vertices: Vertex[] = [];
  /** The vertices of each epoch, in an order in which they can be computed. */
  readonly epochs: readonly (readonly Vertex[])[];
  readonly #network: Network;
  readonly #nodeVertices = new Map<string, Vertex>();
  readonly #outputVertices = new Map<string, Vertex>();
  readonly #fanIns = new Map<Vertex, number>();

  /** Checks the network. Each network has one graph, made on first use. */
  static of(network: Network): Graph {
    checkNetwork(network);
    const graph = graphs.get(network) ?? new Graph(network);
    graphs.set(network, graph);
    return graph;
  }

  private constructor(network: Network) {
    this.#network = network;
    const nodes = [...network.nodes.values()];
    for (const node of nodes) {
      if (node.kind !== "input" && node.kind !== "component") continue;
      const component = node.kind === "component" ? network.components.get(node.component) : undefined;
      this.#nodeVertices.set(node.name, this.#add(node.name, nodeDim(network, node.name), component));
    }
    for (const node of nodes) {
      if (node.kind !== "component") continue;
      const vertex = this.nodeVertex(node.name);
      const splice = this.#splice(node.input);
      if (vertex.component?.visitInputs) vertex.feed = this.#add(node.name, splice.dim);
      (vertex.feed ?? vertex).splice = splice;
    }
    for (const vertex of this.vertices) vertex.dependencies = dependenciesOf(vertex);
    const edges = this.vertices.map(({ dependencies }) => dependencies.map(({ source }) => source.id));
    this.epochs = stronglyConnectedComponents(edges).map((ids) => ids.map((id) => this.vertices[id]));
    this.epochs.forEach((members, epoch) => {
      for (const vertex of members) vertex.epoch = epoch;
    });
  }

  /** The vertex whose rows are those of an input or component node. */
  nodeVertex(name: string): Vertex {
    const vertex = this.#nodeVertices.get(name);
    if (vertex) return vertex;
    throw this.#network.nodes.has(name)
      ? new NetworkError(`Node "${name}" has no rows of its own: only input and component nodes can be supplied`)
      : this.#unknown(name);
  }

  /** The vertex that holds a copy of any node for a request to return. It comes after all the epochs. */
  outputVertex(name: string): Vertex {
    let vertex = this.#outputVertices.get(name);
    if (!vertex) {
      const node = this.#network.nodes.get(name);
      if (!node) throw this.#unknown(name);
      const splice = this.#splice(node.kind === "output" ? node.input : { kind: "node", node: name });
      vertex = Object.assign(this.#add(name, splice.dim), { splice, epoch: this.epochs.length });
      vertex.dependencies = dependenciesOf(vertex);
      this.#outputVertices.set(name, vertex);
    }
    return vertex;
  }

  /** How many rows one row of the vertex reads at most, plus the same for every vertex that it depends on. */
  fanIn(vertex: Vertex): number {
    const total =
      this.#fanIns.get(vertex) ??
      [...ancestryOf([vertex])].flatMap(({ dependencies }) => dependencies).reduce((sum, { rows }) => sum + rows, 0);
    this.#fanIns.set(vertex, total);
    return total;
  }

  /** Where a config declared the vertex's node. */
  placeOf({ name }: Vertex): InputLocation {
    return placeOf(this.#network.nodes.get(name));
  }

  #unknown(name: string): NetworkError {
    const outputs = [...this.#network.nodes.values()].filter(({ kind }) => kind === "output").map(({ name }) => name);
    return new NetworkError(`The network has no node "${name}"; its outputs are ${outputs.join(", ") || "none"}`);
  }

  #add(name: string, dim: number, component?: Component): Vertex {
    const id = this.vertices.length;
    const vertex = { id, name, dim, component, splice: undefined, feed: undefined, dependencies: [], epoch: 0 };
    this.vertices.push(vertex);
    return vertex;
  }

  #splice(descriptor: Descriptor): Splice {
    const leaves: Leaf[] = [];
    let dim = 0;
    const terms = appendedParts(descriptor).map((part) => {
      const colOffset = dim;
      const cols = descriptorDim(this.#network, part);
      dim += cols;
      return this.#term(part, { colOffset, cols }, leaves);
    });
    return { dim, term: terms.length === 1 ? terms[0] : { kind: "sum", terms }, leaves };
  }

  /** Converts one appended part, which fills `columns`, and adds its leaves to `leaves`. */
  #term(part: Descriptor, columns: Omit<Lane, "alpha">, leaves: Leaf[]): Term {
    const lanes = new Map<string, Lane>();
    // Leaves share a lane if they have the same position. Summands take successive ones; alternatives reuse them.
    let position = 0;
    const addLeaf = (alpha: number, source?: Vertex, sourceOffset = 0) => {
      const key = `${position++} ${alpha} ${source === undefined}`;
      const lane = lanes.get(key) ?? { ...columns, alpha };
      lanes.set(key, lane);
      return leaves.push({ lane, source, sourceOffset }) - 1;
    };
    const alternatives = (options: readonly Descriptor[], alpha: number) => {
      const start = position;
      let end = start;
      const terms = options.map((option) => {
        position = start;
        const term = convert(option, alpha);
        end = Math.max(end, position);
        return term;
      });
      position = end;
      return terms;
    };
    const convert = (descriptor: Descriptor, alpha: number): Term => {
      switch (descriptor.kind) {
        case "node": {
          const { source, offset } = this.columnsOf(descriptor.node);
          return { kind: "row", leaf: addLeaf(alpha, source, offset), source };
        }
        case "const":
          return { kind: "const", leaf: addLeaf(alpha * descriptor.value) };
        case "scale":
          return convert(descriptor.source, alpha * descriptor.factor);
        case "sum":
          return { kind: "sum", terms: descriptor.terms.map((term) => convert(term, alpha)) };
        case "switch":
          return { kind: "switch", terms: alternatives(descriptor.sources, alpha) };
        case "failover":
          return { kind: "failover", terms: alternatives([descriptor.source, descriptor.fallback], alpha) };
        case "ifDefined":
          return { kind: "ifDefined", term: convert(descriptor.source, alpha) };
        case "offset":
          return { kind: "offset", term: convert(descriptor.source, alpha), t: descriptor.t, x: descriptor.x };
        case "round":
          return { kind: "round", term: convert(descriptor.source, alpha), value: descriptor.modulus };
        case "replaceIndex": {
          const kind = descriptor.variable === "t" ? "replaceT" : "replaceX";
          return { kind, term: convert(descriptor.source, alpha), value: descriptor.value };
        }
        case "append":
          throw new NetworkError("Append was left inside a part of a descriptor");
      }
    };
    return convert(part, 1);
  }

  /** The vertex that holds a node, and the column at which the node starts, which is 0 but for a dim-range node. */
  columnsOf(name: string): { source: Vertex; offset: number } {
    const node = this.#network.nodes.get(name);
    return node?.kind === "dimRange"
      ? { source: this.nodeVertex(node.source), offset: node.offset }
      : { source: this.nodeVertex(name), offset: 0 };
  }
}
