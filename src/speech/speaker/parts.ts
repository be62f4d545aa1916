/** From a speaker model's files to its parts, each checked against the others. */

import { FormatError, ShapeError } from "../../base/errors.js";
import type { HostMatrix } from "../../base/host-matrix.js";
import { readMatrix, readVector } from "../../io/kaldi/object.js";
import { nodeDim } from "../../nnet/model/dimensions.js";
import { type ModelFile, readModelFile } from "../../nnet/model/model-file.js";
import { FEATURES, OUTPUT } from "../../nnet/model/network.js";
import { type Features, readFeatures } from "../model/features.js";
import { parseFile } from "../model/files.js";
import { type ModelFolder, SPEAKER_PATHS } from "../model/layout.js";
import { checkWeights } from "../model/parts.js";

export interface SpeakerParts {
  readonly modelFile: ModelFile;
  readonly features: Features;
  readonly mean: Float32Array;
  readonly transform: HostMatrix;
}

/** Every error names the file at fault. */
export function readSpeakerFolder(folder: ModelFolder): SpeakerParts {
  const { modelFile, inputs, outputs } = parseFile(folder, SPEAKER_PATHS.network, (bytes) => {
    const modelFile = readModelFile(bytes);
    const { network } = modelFile;
    checkWeights(network);
    return { modelFile, inputs: nodeDim(network, FEATURES), outputs: nodeDim(network, OUTPUT) };
  });
  const check = (values: Float32Array, cols: number) => {
    if (cols !== outputs) throw new ShapeError(`This is for vectors of ${cols}, but final.ext.raw gives ${outputs}`);
    if (!values.every(Number.isFinite)) throw new FormatError("Some of its numbers are not finite");
  };
  return {
    modelFile,
    features: readFeatures(folder, SPEAKER_PATHS.mfcc, { name: SPEAKER_PATHS.network, dim: inputs }),
    mean: parseFile(folder, SPEAKER_PATHS.mean, (bytes) => {
      const mean = readVector(bytes, { dtype: "float32" });
      check(mean, mean.length);
      return mean;
    }),
    transform: parseFile(folder, SPEAKER_PATHS.transform, (bytes) => {
      const transform = readMatrix(bytes, { dtype: "float32" });
      check(transform.data, transform.cols);
      return transform;
    }),
  };
}
