/**
 * The recognition of one recording, in Vosk's order. The network scores each piece of audio, with an i-vector that
 * leaves out what the best path so far takes for silence. The search takes the scores, and the endpoint rules are tested.
 */

import type { AudioFormat, Samples } from "../audio/samples.js";
import { decodeLattice, type LatticeOptions } from "../lattice/decode.js";
import type { ModelParts } from "../model/parts.js";
import type { Decoder, Search } from "../search/decoder.js";
import { isEndpoint } from "../search/endpoint.js";
import { type AcousticModel, AcousticStream, type PathSilence } from "./acoustics.js";
import { DigitalSilence } from "./digital-silence.js";
import { Mixer } from "./mixer.js";
import type { Utterance, Word } from "./transcript.js";

/** An utterance ends after this long whatever the endpoint rules say, since its lattice grows until it does. */
export const MAX_UTTERANCE_SECONDS = 120;

/** What the decodings of a model share. */
export interface DecodingModel extends Pick<ModelParts, "words" | "endpoint"> {
  readonly acoustics: AcousticModel;
  readonly decoder: Decoder;
  readonly lattice: LatticeOptions;
  /** 1 for each transition id of a silence phone. */
  readonly silence: Uint8Array;
  /** Where a row of scores starts, in seconds. */
  timeOf(row: number): number;
}

const NO_PATH: PathSilence = { frames: 0, isSilence: () => false };

/** The caller checks the samples. After an error, a decoding can only be disposed. */
export class Decoding {
  readonly #model: DecodingModel;
  readonly #sampleRate: number;
  readonly #mixer: Mixer;
  readonly #digitalSilence: DigitalSilence;
  readonly #acoustics: AcousticStream;
  readonly #search: Search;
  #path = NO_PATH;
  #samples = 0;
  /** The row of scores at which the utterance under way began. */
  #firstRow = 0;
  #ended: Utterance[] = [];

  constructor(model: DecodingModel, format: AudioFormat, channels: number) {
    this.#model = model;
    this.#sampleRate = format.sampleRate;
    this.#mixer = new Mixer(format, channels);
    this.#digitalSilence = new DigitalSilence(format.sampleRate);
    this.#acoustics = new AcousticStream(model.acoustics, format.sampleRate);
    this.#search = model.decoder.search();
  }

  /** Takes interleaved channels, and returns the utterances that ended. */
  push(samples: Samples): Utterance[] {
    this.#mixer.add(samples, (piece) => this.#takePiece(piece));
    return this.#ended.splice(0);
  }

  end(): Utterance[] {
    this.#takePiece(this.#mixer.rest());
    this.#search.advance(this.#acoustics.advance(undefined, this.#path));
    this.#endUtterance();
    return this.#ended.splice(0);
  }

  /** The utterance under way, if it has any words. */
  utterance(): Utterance | undefined {
    if (this.#search.frames === 0) return undefined;
    const timeOf = (row: number) => Math.min(this.#model.timeOf(this.#firstRow + row), this.#seconds);
    const words = decodeLattice(this.#search.lattice(), this.#model.lattice)
      .map(({ word, start, end, confidence }): Word => {
        return { word: this.#model.words.get(word) as string, start: timeOf(start), end: timeOf(end), confidence };
      })
      .filter(({ start, end }) => !this.#digitalSilence.covers(start, end));
    if (words.length === 0) return undefined;
    const text = words.map(({ word }) => word).join(" ");
    return { text, start: words[0].start, end: words[words.length - 1].end, words };
  }

  dispose(): void {
    this.#acoustics.dispose();
    this.#search.dispose();
  }

  get #seconds(): number {
    return this.#samples / this.#sampleRate;
  }

  #takePiece(piece: Float32Array): void {
    this.#samples += piece.length;
    this.#digitalSilence.fill(piece);
    const scores = this.#acoustics.advance(piece, this.#path);
    if (scores.length === 0) return;
    this.#search.advance(scores);
    const { transitionIds } = this.#search.bestPath();
    const { silence } = this.#model;
    this.#path = { frames: transitionIds.length, isSilence: (frame) => silence[transitionIds[frame]] === 1 };
    if (this.#isAtEndpoint()) this.#endUtterance();
  }

  #isAtEndpoint(): boolean {
    const { endpoint, timeOf } = this.#model;
    const { frames, isSilence } = this.#path;
    // If every path has died, only a new utterance can hear anything.
    if (frames === 0 || timeOf(frames) >= MAX_UTTERANCE_SECONDS) return true;
    let trailingSilenceFrames = 0;
    while (trailingSilenceFrames < frames && isSilence(frames - 1 - trailingSilenceFrames)) trailingSilenceFrames++;
    const progress = { frames, trailingSilenceFrames, finalRelativeCost: this.#search.finalRelativeCost() };
    return isEndpoint(endpoint.rules, progress, timeOf(1));
  }

  #endUtterance(): void {
    const utterance = this.utterance();
    if (utterance) this.#ended.push(utterance);
    this.#firstRow += this.#search.frames;
    this.#search.reset();
    this.#path = NO_PATH;
    this.#acoustics.startUtterance(this.#firstRow);
    this.#digitalSilence.forgetBefore(this.#model.timeOf(this.#firstRow));
  }
}
