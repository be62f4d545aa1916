/**
 * The recognition of one recording, in Vosk's order. The network scores each piece of audio, with an i-vector that
 * leaves out what the best path so far takes for silence, and the search takes the scores. The caller cuts the pieces,
 * and says when an utterance is over.
 */

import type { Tensor } from "../../tensor/tensor.js";
import { framesOf } from "../audio/tensors.js";
import { decodeLattice, decodeSentences, type LatticeOptions } from "../lattice/decode.js";
import type { DecodedWord, Lattice, Path } from "../lattice/lattice.js";
import { bestAlignment } from "../lattice/path-costs.js";
import { wordsOnPath } from "../lattice/phones.js";
import type { ModelParts } from "../model/parts.js";
import type { Decoder, Search } from "../search/decoder.js";
import { type EndpointRule, isEndpoint } from "../search/endpoint.js";
import type { SpeakerExtractor } from "../speaker/extractor.js";
import { type Speaker, SpeakerStream } from "../speaker/stream.js";
import type { Vocabularies, Vocabulary } from "../vocabulary/vocabulary.js";
import { textOf, type Word } from "../vocabulary/word.js";
import { type AcousticModel, AcousticStream } from "./acoustics.js";
import { DigitalSilence } from "./digital-silence.js";
import { MAX_UTTERANCE_SECONDS } from "./options.js";
import { RoomNoise } from "./room-noise.js";

/** What the decodings of a model share. */
export interface DecodingModel extends Pick<ModelParts, "words" | "endpoint"> {
  readonly acoustics: AcousticModel;
  readonly decoder: Decoder;
  readonly vocabularies: Vocabularies;
  readonly lattice: LatticeOptions;
  /** 1 for each transition id of a silence phone. */
  readonly silence: Uint8Array;
  /** Where a row of scores starts, in seconds. */
  timeOf(row: number): number;
}

/** What a decoding listens for, beside the model's own words. */
export interface Listening {
  readonly vocabulary: Vocabulary | undefined;
  readonly speaker: SpeakerExtractor | undefined;
}

/** It may have no words. */
export interface Sentence {
  readonly text: string;
  readonly words: readonly Word[];
}

/** What was heard in an utterance. */
export interface Heard extends Sentence {
  /** The likeliest first. */
  readonly sentences: readonly (Sentence & { cost: number; probability: number })[];
  readonly speaker: Speaker | undefined;
}

/** A piece for a decoding to take: at most 0.2 s on the 16-bit scale, which it may change. */
export interface Step {
  readonly decoding: Decoding;
  readonly piece: Float32Array;
}

/** As in Vosk, a speaker vector comes from no more than the latest rows of an utterance: 15 s in most models. */
const SPEAKER_ROWS = 500;

const NO_PATH: Path = { transitionIds: new Int32Array(0), words: new Int32Array(0) };
const NOTHING: Heard = { text: "", words: [], sentences: [], speaker: undefined };

/** The caller checks the samples. After an error, a decoding can only be disposed. */
export class Decoding {
  readonly sampleRate: number;
  readonly #model: DecodingModel;
  readonly #start: number;
  readonly #digitalSilence: DigitalSilence;
  readonly #roomNoise: RoomNoise;
  readonly #acoustics: AcousticStream;
  readonly #search: Search;
  #speaker: SpeakerStream | undefined;
  /** That of the utterance under way, and that of the next. */
  #vocabulary: Vocabulary | undefined;
  #nextVocabulary: Vocabulary | undefined;
  #path = NO_PATH;
  #samples = 0;
  /** The row of scores at which the utterance under way began. */
  #firstRow = 0;

  /** The times of its words count from `start`. */
  constructor(model: DecodingModel, sampleRate: number, { vocabulary, speaker }: Listening, start = 0) {
    this.#start = start;
    this.#model = model;
    this.sampleRate = sampleRate;
    this.#digitalSilence = new DigitalSilence(sampleRate);
    this.#roomNoise = new RoomNoise(sampleRate);
    this.#acoustics = new AcousticStream(model.acoustics, sampleRate);
    this.#search = model.decoder.search();
    try {
      this.setVocabulary(vocabulary);
      if (speaker) this.setSpeakerModel(speaker);
    } catch (error) {
      this.dispose();
      throw error;
    }
  }

  /** The length of the audio so far. */
  get seconds(): number {
    return this.#samples / this.sampleRate;
  }

  /** Whether the utterance under way must end now. If every path has died, only a new one can hear anything. */
  get isExhausted(): boolean {
    const { frames } = this.#search;
    return frames > this.#path.transitionIds.length || this.#model.timeOf(frames) >= MAX_UTTERANCE_SECONDS;
  }

  /** It holds from the next utterance, which starts now if there has been only silence. */
  setVocabulary(vocabulary: Vocabulary | undefined): void {
    this.#nextVocabulary = vocabulary;
    if (this.#path.transitionIds.every((id) => this.#model.silence[id])) this.dropUtterance();
  }

  /** It hears the audio from here on. */
  setSpeakerModel(extractor: SpeakerExtractor): void {
    const stream = new SpeakerStream(extractor, this.sampleRate, this.seconds);
    this.#speaker?.dispose();
    this.#speaker = stream;
  }

  /** Says that the recording is over, and searches the frames that were waiting for more. */
  endAudio(): void {
    const scores = this.#model.acoustics.engine.scope(() => this.#acoustics.score(this.#inputFor(undefined), true));
    this.#searchScores(scores);
  }

  /** Takes a step of each decoding, with one batch for those of a model. Returns the errors of the steps that failed. */
  static advanceAll(steps: readonly Step[]): Map<Step, unknown> {
    const errors = new Map<Step, unknown>();
    const attempt = (affected: readonly Step[], action: () => unknown) => {
      try {
        action();
      } catch (error) {
        for (const step of affected) errors.set(step, error);
      }
    };
    const advanceBatch = (batch: readonly Step[]) => {
      const inputs = new Map<Step, Tensor>();
      for (const step of batch) attempt([step], () => inputs.set(step, step.decoding.#inputFor(step.piece)));
      const streams = Array.from(inputs.keys(), ({ decoding }) => decoding.#acoustics);
      let scores: Tensor[] = [];
      // If the batch fails, as for want of memory, each is scored alone, and gets only an error of its own.
      if (streams.length > 1) attempt([], () => (scores = AcousticStream.scoreAll(streams, [...inputs.values()])));
      [...inputs].forEach(([step, input], i) => {
        const scored = () => (scores[i] ? framesOf(scores[i]).data : streams[i].score(input, false));
        attempt([step], () => step.decoding.#searchScores(scored()));
      });
    };
    for (const model of new Set(steps.map(({ decoding }) => decoding.#model))) {
      const batch = steps.filter(({ decoding }) => decoding.#model === model);
      attempt(batch, () => model.acoustics.engine.scope(() => advanceBatch(batch)));
    }
    return errors;
  }

  isAtEndpoint(rules: readonly EndpointRule[]): boolean {
    if (this.isExhausted) return true;
    const frames = this.#path.transitionIds.length;
    if (frames === 0) return false;
    let trailingSilenceFrames = 0;
    while (trailingSilenceFrames < frames && this.#isSilence(frames - 1 - trailingSilenceFrames))
      trailingSilenceFrames++;
    const progress = { frames, trailingSilenceFrames, finalRelativeCost: this.#search.finalRelativeCost() };
    return isEndpoint(rules, progress, this.#model.timeOf(1));
  }

  /** The words of the best path so far, even those that the graph has foreseen and whose sounds are yet to come. */
  bestText(): string[] {
    const { transitions, wordBoundaries } = this.#model.lattice;
    const timed = wordsOnPath(this.#path, transitions, wordBoundaries) ?? [];
    const rest = { start: timed.at(-1)?.start ?? 0, end: this.#search.frames };
    const heard = this.#path.words.filter((_, i) => this.#hasSound(timed[i] ?? rest));
    return Array.from(heard, (word) => this.#spell(word));
  }

  /** The words of the best path so far. Unless the model lacks word boundaries, that takes no lattice. */
  bestWords(): Sentence {
    if (this.#search.frames === 0) return NOTHING;
    const { lattice } = this.#model;
    const words = wordsOnPath(this.#path, lattice.transitions, lattice.wordBoundaries);
    return this.#placed(
      words ?? decodeLattice(this.#search.lattice(), { ...lattice, latticeBeam: -Infinity, rescore: undefined }),
    );
  }

  /** The words so far with their confidences, by the graph's own costs. */
  likelyWords(): Sentence {
    if (this.#search.frames === 0) return NOTHING;
    return this.#placed(
      decodeLattice(this.#search.lattice(), { ...this.#model.lattice, graphScale: 1, rescore: undefined }),
    );
  }

  /** Ends the utterance under way, and starts the next. */
  endUtterance(alternatives: number): Heard {
    const heard = this.#search.frames === 0 ? NOTHING : this.#hear(this.#search.lattice(), alternatives);
    this.dropUtterance();
    return heard;
  }

  dropUtterance(): void {
    this.#firstRow += this.#search.frames;
    this.#search.reset();
    this.#path = NO_PATH;
    this.#acoustics.startUtterance(this.#firstRow);
    const start = this.#model.timeOf(this.#firstRow);
    this.#digitalSilence.forgetBefore(start);
    this.#roomNoise.forgetBefore(start);
    this.#speaker?.forgetBefore(start);
    if (this.#nextVocabulary === this.#vocabulary) return;
    this.#search.use(this.#nextVocabulary?.grammar);
    this.#vocabulary = this.#nextVocabulary;
  }

  dispose(): void {
    for (const part of [this.#acoustics, this.#search, this.#speaker]) part?.dispose();
  }

  /** The step before the network. */
  #inputFor(piece: Float32Array | undefined) {
    if (piece) {
      this.#samples += piece.length;
      this.#digitalSilence.fill(piece);
      this.#roomNoise.accept(piece);
      this.#speaker?.accept(piece);
    }
    const path = { frames: this.#path.transitionIds.length, isSilence: (row: number) => this.#isSilence(row) };
    return this.#acoustics.input(piece, path);
  }

  /** The step after the network. */
  #searchScores(scores: Float32Array): void {
    if (scores.length === 0) return;
    this.#search.advance(scores);
    this.#path = this.#search.bestPath();
  }

  #hear(lattice: Lattice, alternatives: number): Heard {
    const options = { ...this.#model.lattice, ...(this.#vocabulary?.rescores === false && { rescore: undefined }) };
    const { words, sentences } = decodeSentences(lattice, options, alternatives);
    return {
      ...this.#placed(words),
      sentences: sentences.map((sentence) => ({ ...sentence, ...this.#placed(sentence.words) })),
      speaker: this.#speaker?.speakerIn(this.#speechIn(lattice)),
    };
  }

  /**
   * The rows that are not silence on the best path, as times. Vosk's may be a row or two off its own path, since Kaldi
   * keeps the old label of the row at which a new best path forks from the last.
   */
  #speechIn(lattice: Lattice): { start: number; end: number }[] {
    const { silence, timeOf } = this.#model;
    const oldest = this.#acoustics.rows - SPEAKER_ROWS - this.#firstRow;
    return bestAlignment(lattice).flatMap((id, row) =>
      silence[id] || row < oldest ? [] : { start: timeOf(this.#firstRow + row), end: timeOf(this.#firstRow + row + 1) },
    );
  }

  #isSilence(row: number): boolean {
    return this.#model.silence[this.#path.transitionIds[row]] === 1;
  }

  #spell(word: number): string {
    return this.#model.words.get(word) as string;
  }

  #timeOf(row: number): number {
    return Math.min(this.#model.timeOf(this.#firstRow + row), this.seconds);
  }

  /** Whether these rows have more than digital silence or room noise. */
  #hasSound(rows: { start: number; end: number }): boolean {
    const [start, end] = [this.#timeOf(rows.start), this.#timeOf(rows.end)];
    return !this.#digitalSilence.covers(start, end) && !this.#roomNoise.covers(start, end);
  }

  /** Drops the words that were heard in silence, spells the rest, and puts them on the recording's clock. */
  #placed(decoded: readonly DecodedWord[]): Sentence {
    const timeOf = (row: number) => this.#start + this.#timeOf(row);
    const words = decoded
      .filter((word) => this.#hasSound(word))
      .map(({ word, start, end, confidence }) => {
        return { word: this.#spell(word), start: timeOf(start), end: timeOf(end), confidence };
      });
    return this.#vocabulary?.rewrite(words) ?? { text: textOf(words), words };
  }
}
