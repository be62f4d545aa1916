import { locate } from "../../base/locate.js";
import { createEngine } from "../../entries/index-node.js";
import { loadSpeechModel, type Recognizer, type Utterance } from "../../entries/speech-node.js";
import { KaldiReader } from "../../io/kaldi/reader.js";
import type { ModelOptions } from "../../nnet/runtime/options.js";
import { INT16_FULL_SCALE } from "../../speech/audio/samples.js";
import { readChannels } from "../../speech/audio/wave/wave.js";
import type { Piece } from "./wave-stream.js";
import type { WordList } from "./word-lists.js";

/** Hears one recording after another, on this thread or on a worker. Wait for each call before making the next. */
export interface Transcriber {
  /** Gives the utterances that ended. Without a `channel`, all are mixed. */
  push(piece: Piece, channel?: number): Promise<readonly Utterance[]>;
  /** Ends the recording. The next piece starts another. */
  end(): Promise<readonly Utterance[]>;
}

export interface TranscriberSetup extends ModelOptions {
  readonly modelName: string;
  readonly backend: "wasm" | "js" | undefined;
  readonly wordList: WordList | undefined;
}

export interface LoadedTranscriber extends Transcriber {
  /** Those of the model. */
  readonly warnings: readonly string[];
}

export async function loadTranscriber({
  modelName,
  backend,
  precision,
  wordList,
}: TranscriberSetup): Promise<LoadedTranscriber> {
  const model = await loadSpeechModel(await createEngine({ backend }), modelName, { precision });
  const options = { ...wordList?.options, sampleScale: "unit" } as const;
  try {
    // An unknown word is reported once, and not for each recording.
    if (wordList) model.recognizer({ ...options, sampleRate: model.sampleRate }).dispose();
  } catch (error) {
    throw locate(error, { file: wordList?.file });
  }
  let recognizer: Recognizer | undefined;
  return {
    warnings: model.warnings,
    async push(piece, channel) {
      const { sampleRate, channelCount } = piece.format;
      const channels = channel === undefined ? channelCount : 1;
      recognizer ??= model.recognizer({ ...options, sampleRate, channels });
      return recognizer.push(samplesOf(piece, channel));
    },
    async end() {
      const ended = recognizer;
      recognizer = undefined;
      try {
        return ended?.end() ?? [];
      } finally {
        ended?.dispose();
      }
    },
  };
}

/**
 * One channel, or all interleaved, on the unit scale. A recogniser takes faint fractions on the 16-bit scale for a
 * mistake, and a file of floats may well start with them.
 */
export function samplesOf({ format, bytes }: Piece, channel?: number): Float32Array {
  // Interleaved channels are decoded as if they were one.
  const layout = channel === undefined ? { ...format, channelCount: 1 } : format;
  const samples = readChannels(new KaldiReader(bytes), layout, bytes.length)[channel ?? 0];
  const scaled = new Float32Array(samples.length);
  for (let i = 0; i < samples.length; i++) scaled[i] = samples[i] / INT16_FULL_SCALE;
  return scaled;
}
