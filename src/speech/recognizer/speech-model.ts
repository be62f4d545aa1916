import { checkCallbacks, checkOptions } from "../../base/checks.js";
import { DisposedError, UnsupportedError } from "../../base/errors.js";
import { createYield } from "../../base/yield.js";
import { checkPrecision, type Precision } from "../../ops/precision.js";
import type { Engine } from "../../tensor/engine.js";
import { backendOf } from "../../tensor/internal.js";
import { checkRecording, type Recording } from "../audio/samples.js";
import { featureGrid } from "../audio/window.js";
import type { ModelFolder } from "../model/layout.js";
import { type ModelParts, readModelFolder } from "../model/parts.js";
import { rescore } from "../rescoring/rescore.js";
import { Decoder } from "../search/decoder.js";
import { SpeakerExtractor, type SpeakerModel } from "../speaker/extractor.js";
import { readSpeakerFolder } from "../speaker/parts.js";
import { Vocabularies } from "../vocabulary/vocabulary.js";
import { AcousticModel } from "./acoustics.js";
import { Aligner } from "./aligner.js";
import type { DecodingModel } from "./decoding.js";
import { checkNotFaint, measure, NO_LEVEL } from "./input.js";
import { PIECES_PER_SECOND } from "./mixer.js";
import { checkRecognitionOptions, RECOGNITION_OPTIONS, type RecognitionOptions, type Settings } from "./options.js";
import { LiveRecognizer, type Recognizer, type RecognizerOptions } from "./recognizer.js";
import { Segmenter } from "./segmenter.js";
import type { Transcript, Utterance } from "./transcript.js";

/** Vosk's weight for the graph's costs when it chooses the words from a lattice. */
const GRAPH_SCALE = 0.9;

/** How far `transcribe` has got. */
export interface TranscribeProgress {
  /** The seconds of audio that have been taken. */
  readonly done: number;
  /** The length of the recording in seconds. */
  readonly total: number;
}

/** How `transcribe` recognises, and how it is followed and cancelled. */
export interface TranscribeOptions extends RecognitionOptions {
  /** Called after each 0.2 s of audio, and at the end. */
  readonly onProgress?: (progress: TranscribeProgress) => void;
  /** Called with each utterance as it ends, so that a long recording can be read before it is done. */
  readonly onUtterance?: (utterance: Utterance) => void;
  /** Once it is aborted, `transcribe` rejects with its reason. */
  readonly signal?: AbortSignal;
}

/** How `align` is followed and cancelled. */
export type AlignOptions = Pick<TranscribeOptions, "onProgress" | "signal">;

/** Turns speech into words. Any number of recordings and recognisers can share it. No scope of the engine frees it. */
export interface SpeechModel extends Disposable {
  /** The rate in Hz that the model was trained on. Other audio is resampled. */
  readonly sampleRate: number;
  /** A sentence for each part of the model's folder that Vosk would use and this does not, such as `rnnlm/`. */
  readonly warnings: readonly string[];
  /**
   * The words of a whole recording, whose channels are mixed. It lets the event loop turn as it works, so leave the
   * samples unchanged until it is done.
   */
  transcribe(recording: Recording, options?: TranscribeOptions): Promise<Transcript>;
  /**
   * Times for each word of a text that the recording says, spelled as it is written. A word that was not found has a
   * confidence of 0. Rejects with an `ArgumentError` if the text does not belong to the recording.
   */
  align(recording: Recording, text: string, options?: AlignOptions): Promise<Transcript>;
  /** Makes a recogniser for live audio, which gives the same utterances as `transcribe`. */
  recognizer(options: RecognizerOptions): Recognizer;
  /** Frees the model's memory. Its recognisers can then only be disposed. */
  dispose(): void;
}

export async function loadSpeechModelFrom(
  engine: Engine,
  open: () => Promise<ModelFolder>,
  precision?: Precision,
): Promise<SpeechModel> {
  checkEngine(engine);
  checkPrecision("loadSpeechModel", precision);
  return new LoadedModel(engine, readModelFolder(await open()), precision);
}

export async function loadSpeakerModelFrom(engine: Engine, open: () => Promise<ModelFolder>): Promise<SpeakerModel> {
  checkEngine(engine);
  return new SpeakerExtractor(engine, readSpeakerFolder(await open()));
}

/** This comes first, so that no model is fetched in vain. */
function checkEngine(engine: Engine): void {
  const { borrow, info } = backendOf(engine);
  if (borrow) return;
  throw new UnsupportedError(
    `Speech cannot be recognised on the ${info.backend} backend, since the search needs each chunk's scores at once: use a wasm engine`,
  );
}

export class LoadedModel implements SpeechModel {
  readonly sampleRate: number;
  readonly warnings: readonly string[];
  #shared: DecodingModel | undefined;

  /** Empties the graph and the weights of `parts`, once it has its own copies. */
  constructor(engine: Engine, parts: ModelParts, precision?: Precision) {
    const { transitions, wordBoundaries, words, endpoint, features, search, languageModels } = parts;
    const { silencePhones } = endpoint;
    const rate = features.options.sampleFrequency;
    const rowSamples = featureGrid(features.options).shift * parts.network.frameSubsamplingFactor;
    this.sampleRate = rate;
    this.warnings = parts.warnings;
    const decoder = new Decoder(parts.graph, transitions.pdf, search, { onHclCopied: parts.releaseHcl });
    parts.releaseGraph();
    this.#shared = {
      decoder,
      vocabularies: new Vocabularies(decoder, words),
      acoustics: new AcousticModel(engine, parts, precision),
      lattice: {
        transitions,
        wordBoundaries,
        silencePhones,
        latticeBeam: search.latticeBeam,
        graphScale: GRAPH_SCALE,
        rescore: languageModels && rescore.bind(undefined, languageModels),
      },
      silence: Uint8Array.from(transitions.phone, (phone) => Number(silencePhones.includes(phone))),
      words,
      endpoint,
      timeOf: clock(rowSamples, rate),
    };
  }

  async transcribe(recording: Recording, options?: TranscribeOptions): Promise<Transcript> {
    const given = checkOptions("transcribe", options, ["onProgress", "onUtterance", "signal", ...RECOGNITION_OPTIONS]);
    return this.#recognize(recording, checkRecognitionOptions(given, this.shared()), given);
  }

  async align(recording: Recording, text: string, options?: AlignOptions): Promise<Transcript> {
    const given = checkOptions("align", options, ["onProgress", "signal"]);
    const aligner = new Aligner(this.shared(), text);
    const { utterances } = await this.#recognize(recording, aligner.settings, given);
    return aligner.align(utterances, recording.channels[0].length / recording.sampleRate);
  }

  async #recognize(
    recording: Recording,
    settings: Settings,
    { onProgress, onUtterance, signal }: TranscribeOptions,
  ): Promise<Transcript> {
    checkCallbacks({ onProgress, onUtterance });
    const yieldIfDue = createYield(signal);
    checkRecording(recording);
    const { channels, sampleRate, sampleScale } = recording;
    const { length } = channels[0];
    const pieceLength = Math.ceil(sampleRate / PIECES_PER_SECOND);
    // All is checked first, so that a fault near the end costs no long wait.
    let level = NO_LEVEL;
    for (let start = 0; start < length; start += pieceLength) {
      await yieldIfDue();
      for (const channel of channels)
        level = measure(channel.subarray(start, start + pieceLength), sampleScale, level, start);
    }
    checkNotFaint(level, sampleScale);

    const utterances: Utterance[] = [];
    const keep = (utterance: Utterance) => {
      utterances.push(utterance);
      onUtterance?.(utterance);
    };
    const segmenter = new Segmenter(this.shared(), recording, channels.length, settings);
    try {
      for (let start = 0; start < length; start += pieceLength) {
        await yieldIfDue();
        this.shared();
        const end = Math.min(start + pieceLength, length);
        segmenter.push(interleave(channels, start, end)).forEach(keep);
        if (end < length) onProgress?.({ done: end / sampleRate, total: length / sampleRate });
      }
      signal?.throwIfAborted();
      segmenter.end().forEach(keep);
    } finally {
      segmenter.dispose();
    }
    onProgress?.({ done: length / sampleRate, total: length / sampleRate });
    return { text: utterances.map(({ text }) => text).join(" "), utterances };
  }

  recognizer(options: RecognizerOptions): Recognizer {
    return new LiveRecognizer(() => this.shared(), options);
  }

  dispose(): void {
    this.#shared?.acoustics.dispose();
    this.#shared?.decoder.dispose();
    this.#shared = undefined;
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  /** Throws once the model or its engine has been disposed. */
  shared(): DecodingModel {
    if (!this.#shared) throw new DisposedError("The speech model was used after it was disposed");
    backendOf(this.#shared.acoustics.engine);
    return this.#shared;
  }
}

/** Counts in samples, so that times cannot drift, and rounds to milliseconds, so that they print well. */
function clock(rowSamples: number, sampleRate: number): (row: number) => number {
  return (row) => Math.round((1000 * row * rowSamples) / sampleRate) / 1000;
}

function interleave(channels: Recording["channels"], start: number, end: number): Float32Array {
  const samples = new Float32Array((end - start) * channels.length);
  channels.forEach((channel, offset) => {
    for (let i = start; i < end; i++) samples[(i - start) * channels.length + offset] = channel[i];
  });
  return samples;
}
