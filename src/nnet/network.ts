import type { Component } from "./components/component.js";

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

export interface InputNode {
  readonly kind: "input";
  readonly name: string;
  readonly dim: number;
}

export interface ComponentNode {
  readonly kind: "component";
  readonly name: string;
  /** A key of `Network.components`. Several nodes may share one component. */
  readonly component: string;
  readonly input: Descriptor;
}

/** Some of the columns of another node. */
export interface DimRangeNode {
  readonly kind: "dimRange";
  readonly name: string;
  readonly source: string;
  readonly offset: number;
  readonly dim: number;
}

export interface OutputNode {
  readonly kind: "output";
  readonly name: string;
  readonly input: Descriptor;
  readonly objective: "linear" | "quadratic";
}

export type NetworkNode = InputNode | ComponentNode | DimRangeNode | OutputNode;

/** A graph of nodes over time-indexed rows. Both maps are keyed by name, in the order of the file. */
export interface Network {
  readonly nodes: ReadonlyMap<string, NetworkNode>;
  readonly components: ReadonlyMap<string, Component>;
}

/** The names that Kaldi's speech tools expect of a network's inputs and output. */
export const FEATURES = "input";
export const IVECTOR = "ivector";
export const OUTPUT = "output";
