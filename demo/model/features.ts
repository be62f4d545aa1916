/** From the visitor's archives, matrices and recordings to the features of each utterance. */

import { createEngine, WrongFormatError } from "stridewise";
import { codecs, type HostMatrix, type NdArray, readArchive, readMatrix, readNpy } from "stridewise/io";
import bundledInput from "../../examples/data/tdnnf/input.ark?url";
import { baseName } from "../shell/files.js";
import { formatNames } from "../shell/format.js";
import { read } from "../worker/read.js";
import { openExtractor } from "./audio.js";
import { type Files, isAudio, type Remark } from "./slots.js";

export interface Utterance {
  readonly key: string;
  /** The name of the file that it is from. */
  readonly file: string;
  readonly features: HostMatrix | NdArray;
}

export const framesOf = ({ features }: Utterance) => ("rows" in features ? features.rows : features.shape[0]);

export async function readUtterances(files: Files, dim: number, remark: Remark): Promise<Utterance[]> {
  const { input = [], config } = files;
  const recordings = input.filter(isAudio);
  if (config && recordings.length === 0) remark(`${config[0].name} is not used, since there is no audio.`);
  if (input.length === 0) return standIn(files, dim, remark);

  const byKey = new Map<string, Utterance>();
  const add = (file: File, entries: (readonly [string, Utterance["features"]])[]) => {
    if (entries.length === 0) remark(`${file.name} is not used, since it is empty.`);
    const repeated: string[] = [];
    for (const [key, features] of entries) {
      if (byKey.has(key)) repeated.push(key);
      else byKey.set(key, { key, file: file.name, features });
    }
    if (repeated.length === 0) return;
    remark(
      `Not used from ${file.name}, since ${byKey.get(repeated[0])?.file} has the same keys: ${formatNames(repeated)}.`,
    );
  };
  // Shorter names first, so that feats.ark has the keys that feats-copy.ark repeats.
  for (const file of input.filter((file) => !isAudio(file)).sort((a, b) => a.name.length - b.name.length)) {
    add(file, await read(file, (bytes) => readFeatures(file, bytes)));
  }
  if (recordings.length > 0) {
    // An engine of its own, because the model's may be on a GPU.
    using engine = await createEngine();
    const compute = await openExtractor(engine, files, dim, remark);
    const hasNamesakes = new Set(recordings.map(({ name }) => baseName(name))).size < recordings.length;
    for (const file of recordings)
      add(file, [[keyOf(hasNamesakes ? file.name : baseName(file.name)), await compute(file)]]);
  }
  return [...byKey.values()];
}

/** A key has no white space. */
const keyOf = (name: string) => name.replace(/(?<=.)\.[^./]*$/, "").replace(/[\s\p{C}/]/gu, "_");

function readFeatures({ name }: File, bytes: Uint8Array): (readonly [string, Utterance["features"]])[] {
  const key = keyOf(baseName(name));
  if (/\.npy$/i.test(name)) return [[key, readNpy(bytes)]];
  try {
    return readArchive(bytes, codecs.matrix);
  } catch (error) {
    if (error instanceof WrongFormatError) return [[key, readMatrix(bytes, { dtype: "float32" })]];
    throw error;
  }
}

/** So that a model that is dropped by itself still shows its network and its speed. */
async function standIn(files: Files, dim: number, remark: Remark): Promise<Utterance[]> {
  const [[key, features]] = await read(bundledInput, (bytes) => readArchive(bytes, codecs.matrix));
  if (!files.model) return [{ key, file: "The bundled features", features }];
  remark(`The model takes ${dim} features a frame, and none were given, so it got noise.`);
  const { rows } = features;
  const data = Float32Array.from({ length: rows * dim }, () => 2 * Math.random() - 1);
  return [{ key: "noise", file: "The stand-in for features", features: { rows, cols: dim, data } }];
}
