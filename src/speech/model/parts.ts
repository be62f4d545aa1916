/** From a model's files to its parts, each checked against the others. What Vosk takes from a folder, this does too. */

import { quote } from "../../base/describe.js";
import { FormatError, ShapeError, UnsupportedError, WrongFormatError } from "../../base/errors.js";
import { located } from "../../base/locate.js";
import type { Component } from "../../nnet/components/core/component.js";
import { fieldsOf, partsOf } from "../../nnet/components/registry.js";
import { nodeDim } from "../../nnet/model/dimensions.js";
import { type ModelFile, readModelFile } from "../../nnet/model/model-file.js";
import { FEATURES, IVECTOR, OUTPUT } from "../../nnet/model/network.js";
import { inputDim } from "../../nnet/runtime/inputs.js";
import type { Engine } from "../../tensor/engine.js";
import { type CmvnStats, readCmvnStats } from "../audio/cmvn.js";
import { parseFbankConfig, parseMfccConfig } from "../audio/config.js";
import { createFbank, createMfcc, type FeatureExtractor } from "../audio/extractor.js";
import { type CommonFeatureOptions, FBANK_RULES, MFCC_RULES, resolveOptions } from "../audio/options.js";
import { type Transitions, transitionsOf } from "../fst/transitions.js";
import { type IvectorExtractor, readIvectorExtractor } from "../ivector/extractor.js";
import { parseFile, parseOptionalFile } from "./files.js";
import { type GraphParts, readGraphParts } from "./graph.js";
import { type ModelFolder, PATHS, pathIn } from "./layout.js";
import { type DecodingOptions, FLAT_LAYOUT_OPTIONS, readDecodingOptions } from "./options.js";

export interface ModelParts extends GraphParts, DecodingOptions {
  readonly modelFile: ModelFile;
  readonly transitions: Transitions;
  readonly features: Features;
  /** If present, the network's input is normalised online, with the default options. */
  readonly cmvnStats?: CmvnStats;
  /** Present if the network takes an i-vector. */
  readonly ivectorExtractor?: IvectorExtractor;
}

export interface Features {
  readonly options: Required<CommonFeatureOptions>;
  /** The extractor takes audio of any rate, whatever the file allows. An error names the file. */
  create(engine: Engine): FeatureExtractor;
}

/** Every error names the file at fault. The folder's bytes are not changed. */
export function readModelFolder(folder: ModelFolder): ModelParts {
  parseOptionalFile(folder, PATHS.pitch, () => {
    throw new UnsupportedError("The model needs pitch features, which this library does not compute");
  });
  const options = folder.place.isFlat
    ? readDecodingOptions(FLAT_LAYOUT_OPTIONS)
    : parseFile(folder, PATHS.options, readDecodingOptions);
  const { modelFile, transitions, featureDim, ivectorDim } = parseFile(folder, PATHS.network, readAcousticModel);
  return {
    ...options,
    modelFile,
    transitions,
    features: readFeatures(folder, featureDim),
    cmvnStats: parseOptionalFile(folder, PATHS.cmvnStats, (bytes) => readCmvnStats(bytes, featureDim)),
    ivectorExtractor: ivectorDim ? readExtractor(folder, featureDim, ivectorDim) : undefined,
    ...readGraphParts(folder, transitions),
  };
}

function readAcousticModel(bytes: Uint8Array) {
  const modelFile = readModelFile(bytes);
  const { network, acoustic } = modelFile;
  if (!acoustic) throw new WrongFormatError("Expected an acoustic model, but this network has no transition model");
  const transitions = transitionsOf(acoustic.transitionModel);
  const outputs = nodeDim(network, OUTPUT);
  const pdfs = transitions.pdf.reduce((a, b) => Math.max(a, b)) + 1;
  if (pdfs !== outputs)
    throw new ShapeError(`The transition model has ${pdfs} pdfs, but the network ${outputs} outputs`);
  for (const component of network.components.values()) partsOf(component).forEach(checkWeights);
  if (!acoustic.priors.every((prior) => prior > 0)) throw new FormatError("The priors must be positive");
  return { modelFile, transitions, featureDim: nodeDim(network, FEATURES), ivectorDim: inputDim(network, IVECTOR) };
}

/** One NaN would spread to every score. Averages that were kept for diagnostics reach none. */
function checkWeights(component: Component): void {
  for (const [field, value] of Object.entries(fieldsOf(component))) {
    const data: unknown = Object(value).data ?? value;
    if (!(data instanceof Float32Array) || /Avg|Rms/.test(field)) continue;
    for (let i = 0; i < data.length; i++) {
      if (!Number.isFinite(data[i])) {
        throw new FormatError(`Its ${quote(field)} holds ${data[i]}`, { component: component.name });
      }
    }
  }
}

function readFeatures(folder: ModelFolder, dim: number): Features {
  const path = folder.files.has(PATHS.fbank) ? PATHS.fbank : PATHS.mfcc;
  const anyRate = { allowDownsample: true, allowUpsample: true };
  const checked = <Options extends Required<CommonFeatureOptions>>(
    options: Options,
    columns: number,
    create: (engine: Engine, options: Options) => FeatureExtractor,
  ): Features => {
    if (columns !== dim) throw new ShapeError(`These features have ${columns} columns, but final.mdl takes ${dim}`);
    return { options, create: locatedFactory(pathIn(folder.place, path), options, create) };
  };
  return parseFile(folder, path, (bytes) => {
    if (path === PATHS.mfcc) {
      const options = resolveOptions("MFCC", MFCC_RULES, { ...parseMfccConfig(bytes), ...anyRate });
      return checked(options, options.numCeps, createMfcc);
    }
    const options = resolveOptions("Filterbank", FBANK_RULES, { ...parseFbankConfig(bytes), ...anyRate });
    return checked(options, options.numMelBins + Number(options.useEnergy), createFbank);
  });
}

/** A function of its own, so that the closure does not keep the folder's bytes alive. */
function locatedFactory<Options>(
  file: string,
  options: Options,
  create: (engine: Engine, options: Options) => FeatureExtractor,
): Features["create"] {
  return (engine) =>
    located(
      () => ({ file }),
      () => create(engine, options),
    );
}

function readExtractor(folder: ModelFolder, featureDim: number, ivectorDim: number): IvectorExtractor {
  const extractor = readIvectorExtractor((file) =>
    parseFile(folder, `ivector/${file}`, (bytes) => ({ name: pathIn(folder.place, `ivector/${file}`), bytes })),
  );
  if (extractor.featureDim === featureDim && extractor.ivectorDim === ivectorDim) return extractor;
  return parseFile(folder, "ivector/final.ie", () => {
    throw new ShapeError(
      `The extractor makes i-vectors of ${extractor.ivectorDim} from features of ${extractor.featureDim}, ` +
        `but final.mdl takes i-vectors of ${ivectorDim} and features of ${featureDim}`,
    );
  });
}
