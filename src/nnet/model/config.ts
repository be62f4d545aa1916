/** Networks from config files, in the syntax of Kaldi's nnet3-init. */

import { checkOptions } from "../../base/checks.js";
import { located } from "../../base/locate.js";
import { Random } from "../../base/random.js";
import { explainFailure } from "../../io/bytes/identify.js";
import { type FileContents, unwrap } from "../../io/bytes/source.js";
import { textLines } from "../../io/bytes/text.js";
import { ConfigLine } from "../base/config-line.js";
import type { Component } from "../components/core/component.js";
import { ComponentConfig, type ParameterSource } from "../components/core/component-config.js";
import { COMPONENT_TYPES, checkTypesKnown, configureComponent } from "../components/registry.js";
import { ParameterFiles } from "./config-files.js";
import { checkCycles } from "./cycles.js";
import type { Network, NetworkNode } from "./network.js";
import { parseNode } from "./node-lines.js";
import { declaredOn } from "./node-places.js";
import { addNamed, checkIsNetwork, validateNetwork } from "./validate.js";

/** The options of `parseConfig`. */
export interface ConfigOptions {
  /** The same seed gives the same parameters on every platform, though not Kaldi's. 0 by default. */
  readonly seed?: number;
  /** A network to add to. Its nodes and components are replaced by any of the same name, and otherwise shared. */
  readonly base?: Network;
  /** Gives the bytes of a file that the config names, as in `matrix=lda.mat`. */
  readonly readFile?: (path: string) => FileContents | undefined;
  /**
   * Gives the bytes of a file that `readFile` does not, for a look at a network whose files are not at hand. `shape` is
   * that of a matrix or vector which fits the component's input, and keeps its width unless `output-dim` is given.
   */
  readonly standIn?: (path: string, shape: readonly number[]) => FileContents;
}

interface ComponentLine {
  readonly name: string;
  readonly line: number;
  readonly text: string;
  readonly type: string;
}

/** Builds the network that a config in the syntax of `nnet3-init` describes, with newly initialised parameters. */
export function parseConfig(config: FileContents, options?: ConfigOptions): Network {
  const { seed = 0, ...rest } = checkOptions("parseConfig", options, ["seed", "base", "readFile", "standIn"]);
  if (rest.base !== undefined) checkIsNetwork("base", rest.base);
  const random = new Random(seed);
  return checkConfig(config, rest)(random);
}

/**
 * Finds any fault in a config, and returns the function that builds its network. That draws the parameters, which is
 * the slow part; without a generator it leaves them at zero.
 */
export function checkConfig(
  config: FileContents,
  { base, ...sources }: Omit<ConfigOptions, "seed"> = {},
): (random?: Random) => Network {
  const bytes = unwrap(config);
  const declared = explainFailure(bytes, "a network config", ["config"], () => declarations(bytes));
  const unknown = [...declared.components.values()].filter(({ type }) => !COMPONENT_TYPES.has(type));
  located(
    () => ({ line: unknown[0].line }),
    () => checkTypesKnown(unknown.map(({ type }) => type)),
  );
  // Copies, or an error would give them the line that they had in another config.
  const inherited = Array.from(base?.nodes ?? [], ([name, node]) => [name, { ...node }] as const);
  const kept = inherited.filter(([name]) => !declared.nodes.has(name));
  const nodes = new Map([...kept, ...declared.nodes]);
  const files = new ParameterFiles(sources);

  const build = (random?: Random): Network => {
    const components = new Map<string, Component>(base?.components);
    let settings: ComponentConfig;
    const source: ParameterSource = {
      readMatrix: (path) => files.matrix(path, settings, { nodes, components }),
      readVector: (path) => files.vector(path, settings, { nodes, components }),
      allocated: 0,
      random,
    };
    for (const [name, { line, text }] of declared.components) {
      settings = new ComponentConfig(text, source);
      const make = () => configureComponent(settings, settings.name());
      components.set(
        name,
        located(() => ({ component: name, line }), make),
      );
    }
    return { nodes, components };
  };
  const trial = build();
  validateNetwork(trial);
  checkCycles(trial);
  return build;
}

function declarations(config: Uint8Array) {
  const nodes = new Map<string, NetworkNode>();
  const components = new Map<string, ComponentLine>();
  for (const { line, text } of textLines(config, { comments: true })) {
    const declare = () => {
      const settings = new ConfigLine(text);
      if (settings.keyword !== "component") addNamed(nodes, "nodes", declaredOn(line, parseNode(settings)));
      else addNamed(components, "components", { name: settings.name(), line, text, type: settings.string("type") });
    };
    located(() => ({ line }), declare);
  }
  return { nodes, components };
}
