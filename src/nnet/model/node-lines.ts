/** The lines that describe nodes, which are the same in a config and at the head of a model file. */

import { quote } from "../../base/describe.js";
import { FormatError } from "../../base/errors.js";
import type { ConfigLine } from "../base/config-line.js";
import { formatDescriptor, inKaldiOrder } from "./descriptor.js";
import { parseDescriptor } from "./descriptor-parser.js";
import type { NetworkNode } from "./network.js";

export function parseNode(line: ConfigLine): NetworkNode {
  const node = nodeFrom(line);
  line.finish();
  return node;
}

function nodeFrom(line: ConfigLine): NetworkNode {
  const input = () => parseDescriptor(line.string("input"));
  switch (line.keyword) {
    case "input-node":
      return { kind: "input", name: line.name(), dim: line.dimension("dim") };
    case "component-node":
      return { kind: "component", name: line.name(), component: line.string("component"), input: input() };
    case "dim-range-node":
      return {
        kind: "dimRange",
        name: line.name(),
        source: line.string("input-node"),
        offset: line.integer("dim-offset"),
        dim: line.dimension("dim"),
      };
    case "output-node": {
      const objective = line.string("objective", "linear");
      if (objective === "linear" || objective === "quadratic") {
        return { kind: "output", name: line.name(), input: input(), objective };
      }
      throw new FormatError(`objective must be linear or quadratic, not ${quote(objective)}`);
    }
    default: {
      const isXconfig = /^(input|.*-(layer|component|block))$/.test(line.keyword);
      const hint = isXconfig ? ": this is an xconfig, which Kaldi's xconfig_to_configs.py turns into a config" : "";
      throw new FormatError(
        `Expected a line that starts a node or a component, but found ${quote(line.keyword)}${hint}`,
      );
    }
  }
}

export function formatNode(node: NetworkNode): string {
  switch (node.kind) {
    case "input":
      return `input-node name=${node.name} dim=${node.dim}`;
    case "component":
      return `component-node name=${node.name} component=${node.component} input=${formatDescriptor(inKaldiOrder(node.input))}`;
    case "dimRange":
      return `dim-range-node name=${node.name} input-node=${node.source} dim-offset=${node.offset} dim=${node.dim}`;
    case "output":
      return `output-node name=${node.name} input=${formatDescriptor(inKaldiOrder(node.input))} objective=${node.objective}`;
  }
}
