/** From a model's files to its parts, each checked against the others. What Vosk takes from a folder, this does too. */

import { indexOfNonFinite } from "../../base/checks.js";
import { quote } from "../../base/describe.js";
import { FormatError, ShapeError, UnsupportedError, WrongFormatError } from "../../base/errors.js";
import type { Component } from "../../nnet/components/core/component.js";
import { QuantizedMatrix } from "../../nnet/components/core/quantized-matrix.js";
import { fieldsOf, partsOf } from "../../nnet/components/registry.js";
import { nodeDim } from "../../nnet/model/dimensions.js";
import { sharingOnlyLayerWeights } from "../../nnet/model/layer-weights.js";
import { type ModelFile, readModelFile } from "../../nnet/model/model-file.js";
import { FEATURES, IVECTOR, type Network, OUTPUT } from "../../nnet/model/network.js";
import { inputDim } from "../../nnet/runtime/inputs.js";
import { type CmvnStats, readCmvnStats } from "../audio/cmvn.js";
import { type Transitions, transitionsOf } from "../fst/transitions.js";
import { type IvectorExtractor, readIvectorExtractor } from "../ivector/extractor.js";
import type { LanguageModels } from "../rescoring/rescore.js";
import { type Features, readFeatures } from "./features.js";
import { ownsBuffer, parseFile, parseOptionalFile } from "./files.js";
import { type GraphParts, readGraphParts } from "./graph.js";
import { type ModelFolder, PATHS, pathIn } from "./layout.js";
import { type DecodingOptions, FLAT_LAYOUT_OPTIONS, readDecodingOptions } from "./options.js";
import { readRescoring } from "./rescoring.js";

export interface ModelParts extends GraphParts, DecodingOptions {
  /** The buffers of its layers' weights hold nothing else that is needed, so they can be freed once those are packed. */
  readonly modelFile: ModelFile;
  readonly transitions: Transitions;
  readonly features: Features;
  /** If present, the network's input is normalised online, with the default options. */
  readonly cmvnStats?: CmvnStats;
  /** Present if the network takes an i-vector. */
  readonly ivectorExtractor?: IvectorExtractor;
  /** Present if lattices are rescored. */
  readonly languageModels?: LanguageModels;
  readonly warnings: readonly string[];
}

/** Every error names the file at fault. The parts live in the folder's bytes, which are overwritten. */
export function readModelFolder(folder: ModelFolder): ModelParts {
  parseOptionalFile(folder, PATHS.pitch, () => {
    throw new UnsupportedError("The model needs pitch features, which this library does not compute");
  });
  const options = folder.place.isFlat
    ? readDecodingOptions(FLAT_LAYOUT_OPTIONS)
    : parseFile(folder, PATHS.options, readDecodingOptions);
  const { modelFile, transitions, featureDim, ivectorDim } = parseFile(folder, PATHS.network, readAcousticModel);
  const parts = {
    ...options,
    warnings: folder.warnings,
    modelFile,
    transitions,
    features: readFeatures(folder, folder.files.has(PATHS.fbank) ? PATHS.fbank : PATHS.mfcc, {
      name: "final.mdl",
      dim: featureDim,
    }),
    cmvnStats: parseOptionalFile(folder, PATHS.cmvnStats, (bytes) => readCmvnStats(bytes, featureDim)),
    ivectorExtractor: ivectorDim ? readExtractor(folder, featureDim, ivectorDim) : undefined,
    ...readGraphParts(folder, transitions),
  };
  return { ...parts, languageModels: readRescoring(folder, parts.words) };
}

function readAcousticModel(bytes: Uint8Array) {
  const { network, acoustic, precision } = readModelFile(bytes, { consume: ownsBuffer(bytes) });
  if (!acoustic) throw new WrongFormatError("Expected an acoustic model, but this network has no transition model");
  const transitions = transitionsOf(acoustic.transitionModel);
  const outputs = nodeDim(network, OUTPUT);
  const pdfs = transitions.pdf.reduce((a, b) => Math.max(a, b)) + 1;
  if (pdfs !== outputs)
    throw new ShapeError(`The transition model has ${pdfs} pdfs, but the network ${outputs} outputs`);
  checkWeights(network);
  if (!acoustic.priors.every((prior) => prior > 0)) throw new FormatError("The priors must be positive");
  const priors = acoustic.priors.slice();
  const modelFile = { network: sharingOnlyLayerWeights(network), acoustic: { ...acoustic, priors }, precision };
  return { modelFile, transitions, featureDim: nodeDim(network, FEATURES), ivectorDim: inputDim(network, IVECTOR) };
}

/** One NaN would spread to every output. */
export function checkWeights(network: Network): void {
  for (const component of network.components.values()) partsOf(component).forEach(checkComponent);
}

/** Averages that were kept for diagnostics reach no output. */
function checkComponent(component: Component): void {
  for (const [field, value] of Object.entries(fieldsOf(component))) {
    // Rounded weights are finite, and their floats should not be made.
    if (value instanceof QuantizedMatrix) continue;
    const data: unknown = Object(value).data ?? value;
    if (!(data instanceof Float32Array) || /Avg|Rms/.test(field)) continue;
    const at = indexOfNonFinite(data);
    if (at >= 0) throw new FormatError(`Its ${quote(field)} holds ${data[at]}`, { component: component.name });
  }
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
