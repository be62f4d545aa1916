/** From recordings to features, as a Kaldi config describes them. */

import type { Engine } from "stridewise";
import { createFbank, createMfcc, parseFbankConfig, parseMfccConfig, readWave } from "stridewise/audio";
import { baseName } from "../shell/files.js";
import { messageOf } from "../shell/format.js";
import { read } from "../worker/read.js";
import type { Files, Remark } from "./slots.js";

const ANY_RATE = { allowDownsample: true, allowUpsample: true };

const KINDS = [
  {
    name: "mfcc",
    open(engine: Engine, config: Uint8Array | string) {
      const options = parseMfccConfig(config);
      return { ...options, title: "MFCCs", extractor: createMfcc(engine, { ...options, ...ANY_RATE }) };
    },
  },
  {
    name: "fbank",
    open(engine: Engine, config: Uint8Array | string) {
      const options = parseFbankConfig(config);
      return { ...options, title: "filterbank energies", extractor: createFbank(engine, { ...options, ...ANY_RATE }) };
    },
  },
];

/** Gives the function that computes the features of a wave file. */
export async function openExtractor(engine: Engine, { model, config }: Files, dim: number, remark: Remark) {
  if (model && !config) {
    throw new Error("Audio needs the feature config that the model was trained with: add its mfcc.conf or fbank.conf");
  }
  const {
    title,
    extractor,
    sampleFrequency = 16000,
    channel = -1,
  } = config
    ? await read(config[0], (bytes) => chooseExtractor(engine, config[0], bytes, dim))
    : KINDS[0].open(engine, `--num-ceps=${dim}\n--num-mel-bins=${Math.max(23, dim)}`);
  remark(`The audio became ${dim} ${title} at ${sampleFrequency} Hz, with no CMVN.`);
  return async (file: File) => {
    using features = await read(file, (bytes) => {
      const wave = readWave(bytes);
      if (wave.sampleRate !== sampleFrequency) remark(`Audio at ${wave.sampleRate} Hz was resampled.`);
      if (wave.channels.length > 1 && channel < 0) remark("Only the first channel of the audio is used, as in Kaldi.");
      return extractor.compute(wave);
    });
    return await features.toHostMatrix({ dtype: "float32" });
  };
}

/** A config does not say which of Kaldi's programs it is for. Its name may; if not, only one kind may fit the model. */
function chooseExtractor(engine: Engine, { name }: File, config: Uint8Array, dim: number) {
  const named = KINDS.filter((kind) => baseName(name).toLowerCase().includes(kind.name));
  const misfits: string[] = [];
  const fitting = (named.length === 1 ? named : KINDS).flatMap((kind) => {
    try {
      const opened = kind.open(engine, config);
      if (opened.extractor.dim === dim) return [opened];
      misfits.push(`As ${kind.name}, it gives ${opened.extractor.dim} features a frame, but the model takes ${dim}`);
    } catch (error) {
      misfits.push(`As ${kind.name}: ${messageOf(error)}`);
    }
    return [];
  });
  if (fitting.length === 1) return fitting[0];
  throw new Error(
    misfits.join(". ") || "Is this for MFCCs or a filterbank? Both fit, so name it mfcc.conf or fbank.conf",
  );
}
