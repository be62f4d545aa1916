/** Which layers of a network are held as int8, and the conversion both ways. docs/models.md states the rule. */

import { getOrMake } from "../../base/cache.js";
import type { HostMatrix } from "../../base/host-matrix.js";
import type { Component } from "../components/core/component.js";
import { QuantizedMatrix } from "../components/core/quantized-matrix.js";
import { fieldsOf, partsOf } from "../components/registry.js";
import { referencedNodes } from "./descriptor.js";
import { componentOf } from "./dimensions.js";
import { layerWeights } from "./layer-weights.js";
import { mapFields, withOwnFloats } from "./map-fields.js";
import type { Network, NetworkNode } from "./network.js";

/** In a smaller matrix, rounding the activations costs more than it saves. */
const FEWEST_WEIGHTS = 4096;
const FEWEST_OUTPUTS = 16;

/** The most that rounding may change a matrix, relative to its RMS. Normal weights change by 0.8%. */
const LARGEST_ERROR = 0.02;

/** A copy that shares no floats with the network, so that the file that they lie in can be freed. */
export function quantizeNetwork(network: Network): Network {
  const first = firstLayers(network);
  const rounded = new Map<unknown, HostMatrix>();
  for (const [layer, weights] of layerWeights(network)) {
    if (first.has(layer) || weights.rows < FEWEST_OUTPUTS || weights.rows * weights.cols < FEWEST_WEIGHTS) continue;
    const matrix = QuantizedMatrix.from(weights);
    if (matrix === weights) continue;
    if (isClose(matrix, weights)) rounded.set(weights, matrix);
    else if (weights instanceof QuantizedMatrix) rounded.set(weights, floatsOf(weights));
  }
  return mapFields(network, (value) => rounded.get(value) ?? withOwnFloats(value));
}

/** The network with floats in place of any rounded weights. */
export function expandNetwork(network: Network): Network {
  if (!hasRoundedWeights(network)) return network;
  return mapFields(network, (value) => (value instanceof QuantizedMatrix ? floatsOf(value) : value));
}

export function hasRoundedWeights({ components }: Network): boolean {
  const fields = [...components.values()].flatMap(partsOf).flatMap((part) => Object.values(fieldsOf(part)));
  return fields.some((value) => value instanceof QuantizedMatrix);
}

function floatsOf(matrix: QuantizedMatrix): HostMatrix {
  return { rows: matrix.rows, cols: matrix.cols, data: matrix.floats() };
}

/**
 * The components that an input reaches without passing trained weights. Features differ widely in size, so one
 * step for a whole row would wipe out the small ones.
 */
function firstLayers(network: Network): Set<Component> {
  const readers = new Map<string, NetworkNode[]>();
  const reached = new Set<NetworkNode>();
  for (const node of network.nodes.values()) {
    if (node.kind === "input") reached.add(node);
    const sources = node.kind === "input" ? [] : node.kind === "dimRange" ? [node.source] : referencedNodes(node.input);
    for (const source of sources) getOrMake(readers, source, () => []).push(node);
  }
  const layers = new Set<Component>();
  for (const node of reached) {
    const component = node.kind === "component" ? componentOf(network, node) : undefined;
    if (component && Object.values(component.parameters ?? {}).some((it) => "rows" in it)) layers.add(component);
    else for (const reader of readers.get(node.name) ?? []) reached.add(reader);
  }
  return layers;
}

/** Rounding to a step errs by step/√12. A few huge weights make the steps too long, and NaN or infinity fails too. */
function isClose({ cols, scales }: QuantizedMatrix, { data }: HostMatrix): boolean {
  const error = (cols * sumOfSquares(scales)) / 12;
  return error < Infinity && error <= LARGEST_ERROR ** 2 * sumOfSquares(data);
}

function sumOfSquares(values: Float32Array): number {
  let sum = 0;
  for (let i = 0; i < values.length; i++) sum += values[i] * values[i];
  return sum;
}
