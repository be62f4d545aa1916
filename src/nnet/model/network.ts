import type { Component } from "../components/core/component.js";

/** An expression that says which rows of which nodes make up an input row. The forms are Kaldi's. */
export type Descriptor =
  | { readonly kind: "node"; readonly node: string }
  | { readonly kind: "append"; readonly parts: readonly Descriptor[] }
  | { readonly kind: "sum"; readonly terms: readonly Descriptor[] }
  | { readonly kind: "scale"; readonly factor: number; readonly source: Descriptor }
  | { readonly kind: "const"; readonly value: number; readonly dim: number }
  | { readonly kind: "offset"; readonly source: Descriptor; readonly t: number; readonly x: number }
  | { readonly kind: "round"; readonly source: Descriptor; readonly modulus: number }
  | { readonly kind: "replaceIndex"; readonly source: Descriptor; readonly variable: "t" | "x"; readonly value: number }
  /** sources[t mod their count] */
  | { readonly kind: "switch"; readonly sources: readonly Descriptor[] }
  /** Zeros where `source` cannot be computed. */
  | { readonly kind: "ifDefined"; readonly source: Descriptor }
  | { readonly kind: "failover"; readonly source: Descriptor; readonly fallback: Descriptor };

/** Rows that the caller supplies: an `input-node` of a config. */
export interface InputNode {
  /** Tells the kinds of node apart. */
  readonly kind: "input";
  /** Its key in the network's `nodes`. */
  readonly name: string;
  /** The columns of a row. */
  readonly dim: number;
}

/** A component applied to some rows: a `component-node` of a config. */
export interface ComponentNode {
  /** Tells the kinds of node apart. */
  readonly kind: "component";
  /** Its key in the network's `nodes`. */
  readonly name: string;
  /** A key of `Network.components`. Several nodes may share one component. */
  readonly component: string;
  /** The rows that the component takes. */
  readonly input: Descriptor;
}

/** Some of the columns of another node: a `dim-range-node` of a config. */
export interface DimRangeNode {
  /** Tells the kinds of node apart. */
  readonly kind: "dimRange";
  /** Its key in the network's `nodes`. */
  readonly name: string;
  /** The name of the other node. */
  readonly source: string;
  /** The first column taken. */
  readonly offset: number;
  /** How many columns are taken. */
  readonly dim: number;
}

/** A result of the network, which no other node can read: an `output-node` of a config. */
export interface OutputNode {
  /** Tells the kinds of node apart. */
  readonly kind: "output";
  /** Its key in the network's `nodes`. */
  readonly name: string;
  /** The rows that make up the result. */
  readonly input: Descriptor;
  /** Chooses the default loss in training: cross-entropy for "linear", and squared error for "quadratic". */
  readonly objective: "linear" | "quadratic";
}

/** A node of any kind. */
export type NetworkNode = InputNode | ComponentNode | DimRangeNode | OutputNode;

/** A graph of nodes over time-indexed rows, as `readModelFile` and `parseConfig` give it. */
export interface Network {
  /** By name, in the order of the file. */
  readonly nodes: ReadonlyMap<string, NetworkNode>;
  /** The layers that component nodes apply: by name, in the order of the file. */
  readonly components: ReadonlyMap<string, Component>;
}

/** The names that Kaldi's speech tools expect of a network's inputs and output. */
export const FEATURES = "input";
export const IVECTOR = "ivector";
export const OUTPUT = "output";
