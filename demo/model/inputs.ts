/** From the visitor's files, or the bundled ones, to what a model takes. */

import { createEngine, type FloatArray, WrongFormatError } from "stridewise";
import { createFbank, createMfcc, parseFbankConfig, parseMfccConfig, readWave } from "stridewise/audio";
import { codecs, type HostMatrix, type NdArray, readArchive, readMatrix, readNpy } from "stridewise/io";
import type { Model } from "stridewise/nnet";
import bundledInput from "../../examples/data/tdnnf/input.ark?url";
import bundledIvectors from "../../examples/data/tdnnf/ivector.ark?url";
import { read } from "../worker/read.js";

export interface Files {
  readonly model?: File;
  readonly input?: File;
  readonly ivectors?: File;
  readonly config?: File;
}

export interface Utterance {
  readonly key: string;
  readonly features: Features;
  readonly ivector?: Float32Array;
}

type Features = HostMatrix<FloatArray> | NdArray;

/** Called with each assumption that stands in for a missing file. */
type Remark = (sentence: string) => void;

export async function readUtterances(files: Files, model: Model, remark: Remark): Promise<Utterance[]> {
  const entries = await readFeatures(files, model.inputDim, remark);
  if (entries.length === 0) throw new Error("The archive of features is empty");
  const ivectorFor = await readIvectors(files, model.ivectorDim, remark);
  return entries.map(([key, features]) => ({ key, features, ivector: ivectorFor(key) }));
}

async function readFeatures(
  { input, config }: Files,
  dim: number,
  remark: Remark,
): Promise<(readonly [string, Features])[]> {
  if (!input) return [await standInFeatures(dim, remark)];
  // A key has no white space.
  const key = input.name.replace(/(?<=.)\.[^.]*$/, "").replace(/[\s\p{C}]/gu, "_");
  if (/\.npy$/i.test(input.name)) return [[key, await read(input, readNpy)]];
  if (/\.wav$/i.test(input.name) || input.type.startsWith("audio/")) {
    return [[key, await computeFeatures(input, config, dim, remark)]];
  }
  return read(input, (bytes) => {
    try {
      return [...readArchive(bytes, codecs.matrix)];
    } catch (error) {
      if (error instanceof WrongFormatError) return [[key, readMatrix(bytes)] as const];
      throw error;
    }
  });
}

/** The bundled utterance if it fits, so that a model dropped by itself still shows its network and its speed. */
async function standInFeatures(dim: number, remark: Remark): Promise<readonly [string, Features]> {
  const [[key, features]] = await read(bundledInput, (bytes) => [...readArchive(bytes, codecs.matrix)]);
  if (features.cols === dim) return [key, features];
  remark(`The model takes ${dim} features a frame, and none were given, so it got noise.`);
  const { rows } = features;
  return ["noise", { rows, cols: dim, data: Float32Array.from({ length: rows * dim }, () => 2 * Math.random() - 1) }];
}

async function computeFeatures(audio: File, config: File | undefined, dim: number, remark: Remark): Promise<Features> {
  // An engine of its own, because the model's may be on a GPU.
  using engine = await createEngine();
  const anyRate = { allowDownsample: true, allowUpsample: true };
  const extractor = config
    ? await read(config, (bytes) =>
        /fbank/i.test(config.name)
          ? createFbank(engine, { ...parseFbankConfig(bytes), ...anyRate })
          : createMfcc(engine, { ...parseMfccConfig(bytes), ...anyRate }),
      )
    : createMfcc(engine, { numCeps: dim, numMelBins: Math.max(23, dim), useEnergy: false, highFreq: -400, ...anyRate });
  if (!config) remark(`The features are a guess, ${dim} MFCCs at 16 kHz: add the model’s own config for true results.`);
  return await read(audio, (bytes) => extractor.compute(readWave(bytes)).toHostMatrix());
}

async function readIvectors(
  files: Files,
  dim: number,
  remark: Remark,
): Promise<(key: string) => Float32Array | undefined> {
  if (dim === 0) return () => undefined;
  const source = files.ivectors ?? (files.model ? undefined : bundledIvectors);
  if (!source) {
    remark("The model takes an i-vector, and none was given, so it got zeros.");
    return () => new Float32Array(dim);
  }
  const byKey = await read(source, (bytes) => new Map(readArchive(bytes, codecs.vector)));
  return (key) => {
    const ivector = byKey.size === 1 ? [...byKey.values()][0] : byKey.get(key);
    if (!ivector) throw new Error(`There is no i-vector for the utterance "${key}"`);
    return ivector;
  };
}
