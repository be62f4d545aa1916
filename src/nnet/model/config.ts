/** Networks from config files, in the syntax of Kaldi's nnet3-init. */

import { checkOptions } from "../../base/checks.js";
import { quote } from "../../base/describe.js";
import { ArgumentError, FormatError } from "../../base/errors.js";
import { located } from "../../base/locate.js";
import { Random } from "../../base/random.js";
import { explainFailure } from "../../io/bytes/identify.js";
import { type FileContents, unwrap } from "../../io/bytes/source.js";
import { textLines } from "../../io/bytes/text.js";
import { readMatrix, readVector } from "../../io/kaldi/object.js";
import { ConfigLine } from "../base/config-line.js";
import type { Component } from "../components/core/component.js";
import { ComponentConfig, type ParameterSource } from "../components/core/component-config.js";
import { checkTypesKnown, configureComponent } from "../components/registry.js";
import type { Network, NetworkNode } from "./network.js";
import { parseNode } from "./node-lines.js";
import { addNamed, checkIsNetwork, validateNetwork } from "./validate.js";

/** The options of `parseConfig`. */
export interface ConfigOptions {
  /** The same seed gives the same parameters on every platform, though not Kaldi's. 0 by default. */
  readonly seed?: number;
  /** A network to add to. Its nodes and components are replaced by any of the same name, and otherwise shared. */
  readonly base?: Network;
  /** Gives the bytes of a file that the config names, as in `matrix=lda.mat`. */
  readonly readFile?: (path: string) => FileContents;
}

interface ComponentLine {
  readonly name: string;
  readonly line: number;
  readonly text: string;
  readonly type: string;
}

/** Builds the network that a config in the syntax of `nnet3-init` describes, with newly initialised parameters. */
export function parseConfig(config: FileContents, options?: ConfigOptions): Network {
  const { seed = 0, base, readFile } = checkOptions("parseConfig", options, ["seed", "base", "readFile"]);
  if (base !== undefined) checkIsNetwork("base", base);
  const random = new Random(seed);
  return checkConfig(config, { base, readFile })(random);
}

/**
 * Finds any fault in a config, and returns the function that builds its network. That draws the parameters, which is
 * the slow part; without a generator it leaves them at zero.
 */
export function checkConfig(
  config: FileContents,
  { base, readFile }: Omit<ConfigOptions, "seed"> = {},
): (random?: Random) => Network {
  const bytes = unwrap(config);
  const declared = explainFailure(bytes, "a network config", ["config"], () => declarations(bytes));
  checkTypesKnown(Array.from(declared.components.values(), ({ type }) => type));
  const kept = [...(base?.nodes ?? [])].filter(([name]) => !declared.nodes.has(name));
  const nodes = new Map([...kept, ...declared.nodes]);
  const files = parameterFiles(readFile);

  const build = (random?: Random): Network => {
    const source: ParameterSource = { ...files, allocated: 0, random };
    const components = new Map<string, Component>(base?.components);
    for (const [name, { line, text }] of declared.components) {
      const settings = new ComponentConfig(text, source);
      const make = () => configureComponent(settings, settings.name());
      components.set(
        name,
        located(() => ({ component: name, line }), make),
      );
    }
    return { nodes, components };
  };
  validateNetwork(build());
  return build;
}

function declarations(config: Uint8Array) {
  const nodes = new Map<string, NetworkNode>();
  const components = new Map<string, ComponentLine>();
  for (const { line, text } of textLines(config, { comments: true })) {
    const declare = () => {
      const settings = new ConfigLine(text);
      if (settings.keyword !== "component") addNamed(nodes, "nodes", parseNode(settings));
      else addNamed(components, "components", { name: settings.name(), line, text, type: settings.string("type") });
    };
    located(() => ({ line }), declare);
  }
  return { nodes, components };
}

/** Reads the files that a config names, each only once. */
function parameterFiles(readFile: ConfigOptions["readFile"]): Pick<ParameterSource, "readMatrix" | "readVector"> {
  const contents = new Map<string, Uint8Array>();
  const read = <T>(path: string, parse: (bytes: Uint8Array) => T): T => {
    if (!readFile)
      throw new ArgumentError(`The config names the file ${quote(path)}, so the readFile option is needed`);
    try {
      const bytes = contents.get(path) ?? unwrap(readFile(path));
      contents.set(path, bytes);
      return parse(bytes);
    } catch (error) {
      if (!(error instanceof FormatError)) throw error;
      // A new error, so that the place in this file is not taken for a place in the config.
      throw new FormatError(error.locate({ file: path }).message, {}, { cause: error });
    }
  };
  return {
    readMatrix: (path) => read(path, (bytes) => readMatrix(bytes, { dtype: "float32" })),
    readVector: (path) => read(path, (bytes) => readVector(bytes, { dtype: "float32" })),
  };
}
