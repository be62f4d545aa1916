/** The flags that `transcribe` and `align` share. */

import { ArgumentError } from "../../base/errors.js";
import { MAX_CHANNELS, MAX_SAMPLE_RATE } from "../../speech/audio/limits.js";
import type { WaveFormat } from "../../speech/audio/wave/wave-header.js";
import { DEFAULT_LINE_LENGTH } from "../../speech/subtitles/cues.js";
import { PRECISION_FLAG } from "../engine.js";
import { choiceFlag, type FlagValues, integerFlag } from "../flags.js";

/** By ffmpeg's names. */
const RAW_CODINGS = {
  s16le: { coding: "integer", bytesPerSample: 2 },
  f32le: { coding: "float", bytesPerSample: 4 },
  mulaw: { coding: "mu-law", bytesPerSample: 1 },
  alaw: { coding: "a-law", bytesPerSample: 1 },
} as const;

const RAW_FLAGS = {
  rawRate: integerFlag("input with no wave header is raw PCM, at this many Hz", undefined, {
    min: 1,
    max: MAX_SAMPLE_RATE,
  }),
  rawChannels: integerFlag("the interleaved channels of raw PCM", 1, { min: 1, max: MAX_CHANNELS }),
  rawFormat: choiceFlag("the samples of raw PCM", ["s16le", "f32le", "mulaw", "alaw"], "s16le"),
};

export const SPEECH_FLAGS = {
  lineLength: integerFlag("the most characters in a line of subtitles", DEFAULT_LINE_LENGTH, { min: 1 }),
  ...RAW_FLAGS,
  precision: PRECISION_FLAG,
  backend: choiceFlag("what to run the network with (default: wasm)", ["wasm", "js"], undefined),
};

export function rawFormat({ rawRate, rawChannels, rawFormat }: FlagValues<typeof RAW_FLAGS>): WaveFormat | undefined {
  if (rawRate) return { ...RAW_CODINGS[rawFormat], littleEndian: true, channelCount: rawChannels, sampleRate: rawRate };
  if (rawChannels === 1 && rawFormat === "s16le") return undefined;
  throw new ArgumentError("Raw PCM needs --raw-rate");
}
