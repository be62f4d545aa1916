/** A network in the form that the compiler walks: numbered vertices in dependency order, with names resolved. */

import { NetworkError } from "../base/errors.js";
import type { Component } from "../nnet/components/component.js";
import { appendedParts } from "../nnet/descriptor.js";
import { descriptorDim, nodeDim } from "../nnet/dimensions.js";
import type { Descriptor, Network } from "../nnet/network.js";
import { checkNetwork } from "./check-network.js";
import { type Dependency, dependenciesOf } from "./dependencies.js";
import { stronglyConnectedComponents } from "./strongly-connected.js";

/** Terms of one sum that one command can add: they share columns and a factor, and no row uses two of them. */
export interface Lane {
  readonly colOffset: number;
  readonly cols: number;
  readonly alpha: number;
}

/** An end of a descriptor: columns of a vertex, or the constant 1. Either is scaled by its lane's alpha. */
export interface Leaf {
  readonly lane: Lane;
  readonly source?: Vertex;
  readonly sourceOffset: number;
}

/** A descriptor without Append and Scale. `leaf` is a position in `Splice.leaves`. */
export type Term =
  | { readonly kind: "row"; readonly leaf: number; readonly source: Vertex }
  | { readonly kind: "const"; readonly leaf: number }
  | { readonly kind: "sum" | "switch" | "failover"; readonly terms: readonly Term[] }
  | { readonly kind: "ifDefined"; readonly term: Term }
  | { readonly kind: "offset"; readonly term: Term; readonly t: number; readonly x: number }
  | { readonly kind: "round" | "replaceT" | "replaceX"; readonly term: Term; readonly value: number };

/** How to assemble a row from other vertices' rows. Appended parts are terms of one sum, in different columns. */
export interface Splice {
  readonly dim: number;
  readonly term: Term;
  readonly leaves: readonly Leaf[];
}

/**
 * Something that has rows. An input has no fields beyond the first few. A simple component has a splice and a
 * component. One that visits other rows has `feed` instead: a vertex with only a splice, whose rows it reads.
 * What a request asks for is likewise a vertex with only a splice.
 */
export interface Vertex {
  readonly id: number;
  readonly name: string;
  readonly dim: number;
  readonly component?: Component;
  splice?: Splice;
  feed?: Vertex;
  dependencies: readonly Dependency[];
  /** The position of its strongly connected component. A vertex depends on no later epoch. */
  epoch: number;
}

/** Some vertices, and all that they depend on, however indirectly. */
export function ancestryOf(vertices: readonly Vertex[]): Set<Vertex> {
  const found = new Set(vertices);
  for (const { dependencies } of found) for (const { source } of dependencies) found.add(source);
  return found;
}

const graphs = new WeakMap<Network, Graph>();

export class Graph {
  readonly vertices: Vertex[] = [];
  /** The vertices of each epoch. One with a dependency inside itself is a recurrence. */
  readonly epochs: readonly (readonly Vertex[])[];
  readonly #network: Network;
  readonly #holders = new Map<string, Vertex>();
  readonly #readers = new Map<string, Vertex>();
  readonly #fanIns = new Map<Vertex, number>();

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
      this.#holders.set(node.name, this.#add(node.name, nodeDim(network, node.name), component));
    }
    for (const node of nodes) {
      if (node.kind !== "component") continue;
      const vertex = this.holder(node.name);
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
  holder(name: string): Vertex {
    const vertex = this.#holders.get(name);
    if (vertex) return vertex;
    throw this.#network.nodes.has(name)
      ? new NetworkError(`Node "${name}" has no rows of its own: only input and component nodes can be supplied`)
      : this.#unknown(name);
  }

  /** A vertex, after all the others, that copies out any node. */
  reader(name: string): Vertex {
    let vertex = this.#readers.get(name);
    if (!vertex) {
      const node = this.#network.nodes.get(name);
      if (!node) throw this.#unknown(name);
      const splice = this.#splice(node.kind === "output" ? node.input : { kind: "node", node: name });
      vertex = Object.assign(this.#add(name, splice.dim), { splice, epoch: this.epochs.length });
      vertex.dependencies = dependenciesOf(vertex);
      this.#readers.set(name, vertex);
    }
    return vertex;
  }

  /** How many rows are read by one row each of a vertex and of all that it depends on. */
  fanIn(vertex: Vertex): number {
    const total =
      this.#fanIns.get(vertex) ??
      [...ancestryOf([vertex])].flatMap(({ dependencies }) => dependencies).reduce((sum, { rows }) => sum + rows, 0);
    this.#fanIns.set(vertex, total);
    return total;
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

  #term(part: Descriptor, columns: Omit<Lane, "alpha">, leaves: Leaf[]): Term {
    const lanes = new Map<string, Lane>();
    // The terms of a sum take successive positions, while alternatives all start from the same one.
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

  /** Where the columns of a node start, seen through a dim-range node. */
  columnsOf(name: string): { source: Vertex; offset: number } {
    const node = this.#network.nodes.get(name);
    return node?.kind === "dimRange"
      ? { source: this.holder(node.source), offset: node.offset }
      : { source: this.holder(name), offset: 0 };
  }
}
