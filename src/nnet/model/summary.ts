/** Summaries of a network: plain data for programs, and the lines of `stridewise info`. */

import { sizeOf } from "../../base/layout.js";
import { formatFloat32 } from "../../io/bytes/decimal.js";
import { dashedName } from "../../io/kaldi/options-file.js";
import { type Component, parameterShape } from "../components/core/component.js";
import { QuantizedMatrix } from "../components/core/quantized-matrix.js";
import { COMPONENT_TYPES } from "../components/registry.js";
import { referencedNodes } from "./descriptor.js";
import { componentOf, descriptorDim, nodeDim } from "./dimensions.js";
import type { Network, NetworkNode } from "./network.js";
import { formatNode } from "./node-lines.js";
import { checkIsNetwork } from "./validate.js";

/** Longer lists are given by their length. */
const MAX_LISTED = 32;

/** The rows of an LSTM's statistics. */
const LSTM_GATES = ["i_t_sigmoid", "f_t_sigmoid", "c_t_tanh", "o_t_sigmoid", "m_t_tanh"];

function countParametersOf(components: readonly Component[]): number {
  return components
    .flatMap(({ parameters = {} }) => Object.values(parameters))
    .reduce((count, parameter) => count + sizeOf(parameterShape(parameter)), 0);
}

/** How many numbers the network's trainable components hold, as `nnet3-info` counts them. */
export function countParameters(network: Network): number {
  checkIsNetwork("The argument of countParameters", network);
  return countParametersOf([...network.components.values()]);
}

/** What it takes to list or draw a node. */
export interface NodeDescription {
  /** Its key in the network's `nodes`. */
  readonly name: string;
  /** Which of the four kinds of node it is. */
  readonly kind: NetworkNode["kind"];
  /** The columns of its value. */
  readonly dim: number;
  /** The nodes that it reads, each once. */
  readonly sources: readonly string[];
  /** The type of a component node's component, such as "AffineComponent". */
  readonly componentType?: string;
  /** How many trainable numbers its component has, which other nodes may share. 0 for a node of another kind. */
  readonly parameterCount: number;
}

/** The network's nodes as plain data, in the order of the file. */
export function describeNodes(network: Network): NodeDescription[] {
  checkIsNetwork("The argument of describeNodes", network);
  return Array.from(network.nodes.values(), (node) => {
    const { name, kind } = node;
    const sources = kind === "input" ? [] : kind === "dimRange" ? [node.source] : referencedNodes(node.input);
    const common = { name, kind, dim: nodeDim(network, name), sources };
    if (kind !== "component") return { ...common, parameterCount: 0 };
    const component = componentOf(network, node);
    return { ...common, componentType: component.type, parameterCount: countParametersOf([component]) };
  });
}

/** One line for each node and component, laid out as Kaldi's nnet3-info does. */
export function summarizeNetwork(network: Network): string[] {
  return [
    ...Array.from(network.nodes.values(), (node) => summarizeNode(network, node)),
    ...Array.from(network.components, ([name, it]) => `component name=${name} type=${summarizeComponent(it)}`),
  ];
}

function summarizeNode(network: Network, node: NetworkNode): string {
  const line = formatNode(node);
  const dim = nodeDim(network, node.name);
  if (node.kind === "component") return `${line} input-dim=${descriptorDim(network, node.input)} output-dim=${dim}`;
  return node.kind === "output" ? line.replace(/ objective=\w+$/, ` dim=${dim}$&`) : line;
}

function summarizeComponent(component: Component): string {
  const facts = new Map([
    ["input-dim", `${component.inputDim}`],
    ["output-dim", `${component.outputDim}`],
  ]);
  const type = COMPONENT_TYPES.get(component.type);
  const values = type?.valuesOf(component);
  for (const { key } of (values && type?.writtenFields(values)) ?? []) {
    const [name, value] = [dashedName(key), values?.[key]];
    const isRounded = value instanceof QuantizedMatrix;
    if (isRounded) facts.set("precision", "int8");
    const numbers = isRounded ? value.floats() : value instanceof Object && "data" in value ? value.data : value;
    if (numbers instanceof Float32Array) {
      if (key === "derivAvg") for (const fact of derivativeFacts(component, numbers)) facts.set(...fact);
      if (numbers.length > 0) facts.set(`${name}-rms`, `${Number(rootMeanSquare(numbers).toPrecision(4))}`);
    } else {
      const text = formatValue(value);
      if (text) facts.set(name, text);
    }
  }
  return [component.type, ...Array.from(facts, ([name, text]) => `${name}=${text}`)].join(", ");
}

/** The average derivatives, in the form from which Kaldi's get_saturation.pl tells how saturated a network is. */
function derivativeFacts({ type }: Component, averages: Float32Array): [name: string, text: string][] {
  const summarize = (values: Float32Array) => {
    const mean = values.reduce((sum, value) => sum + value, 0) / values.length;
    const stddev = rootMeanSquare(values.map((value) => value - mean));
    return `[mean=${Number(mean.toPrecision(4))}, stddev=${Number(stddev.toPrecision(4))}]`;
  };
  if (averages.every((value) => value === 0)) return [];
  if (type !== "LstmNonlinearityComponent") return [["deriv-avg", summarize(averages)]];
  const cells = averages.length / LSTM_GATES.length;
  return LSTM_GATES.map((gate, i) => [
    gate,
    `{ deriv-avg=${summarize(averages.subarray(i * cells, (i + 1) * cells))} }`,
  ]);
}

/** Empty for what has no short form. */
function formatValue(value: unknown): string {
  if (typeof value === "boolean" || Number.isInteger(value)) return `${value}`;
  if (typeof value === "number") return formatFloat32(value);
  if (Array.isArray(value) || value instanceof Int32Array) {
    if (value.length > MAX_LISTED) return `(${value.length} values)`;
    return Array.from(value, formatValue).join(Array.isArray(value[0]) ? ";" : ",");
  }
  return value instanceof Object && "inputDim" in value ? `{${summarizeComponent(value as Component)}}` : "";
}

function rootMeanSquare(numbers: Float32Array): number {
  let squares = 0;
  for (let i = 0; i < numbers.length; i++) squares += numbers[i] ** 2;
  return Math.sqrt(squares / numbers.length);
}
