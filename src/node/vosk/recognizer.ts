import { checkInteger } from "../../base/checks.js";
import { quote } from "../../base/describe.js";
import { DisposedError } from "../../base/errors.js";
import { checkSampleRate } from "../../speech/audio/samples.js";
import { Backlog, type Work, workAlone } from "../../speech/recognizer/backlog.js";
import { Decoding, type DecodingModel, type Heard } from "../../speech/recognizer/decoding.js";
import { PIECES_PER_SECOND } from "../../speech/recognizer/mixer.js";
import { MAX_ALTERNATIVES, withDelays } from "../../speech/recognizer/options.js";
import type { LoadedModel } from "../../speech/recognizer/speech-model.js";
import type { EndpointRule } from "../../speech/search/endpoint.js";
import type { SpeakerExtractor } from "../../speech/speaker/extractor.js";
import type { Vocabulary } from "../../speech/vocabulary/vocabulary.js";
import type { Word } from "../../speech/vocabulary/word.js";
import { warn } from "./log.js";
import { type Hold, Model, SpeakerModel } from "./models.js";
import { PcmReader } from "./pcm.js";
import { type PartialResults, partialWithWords, type RecognitionResults, resultOf, resultText } from "./results.js";

/** The options of a `Recognizer`. */
export interface RecognizerParam {
  model: Model;
  /** The rate of the audio in Hz, which need not be the model's. */
  sampleRate: number;
  /** Sentences from which a bigram is made, in place of the model's language model. A static graph ignores them. */
  grammar?: readonly string[];
  speakerModel?: SpeakerModel;
}

/** Ends the calls that are pending at `free`. It reaches no caller. */
const FREED = new DisposedError("The recogniser was freed");

/** Turns 16-bit mono PCM into words. Its calls take effect in the order in which they are made. */
export class Recognizer {
  readonly #sampleRate: number;
  readonly #grammar: Vocabulary | undefined;
  readonly #format = { alternatives: 0, words: false, partialWords: false };
  readonly #backlog = new Backlog();
  #model: Hold<LoadedModel> | undefined;
  #speaker: Hold<SpeakerExtractor> | undefined;
  #rules: readonly EndpointRule[];
  #reader: PcmReader;
  /** Absent until audio comes, and again after `finalResult`. */
  #decoding: Decoding | undefined;
  /** The seconds of audio before this decoding's. */
  #start = 0;
  /** Whether audio has come since the last result. */
  #isRunning = false;
  /** The words of an utterance so long that the search had to start afresh. They lead the next result. */
  #earlier: Word[] = [];

  constructor(param: RecognizerParam) {
    const { model, sampleRate, grammar, speakerModel } = Object(param) as RecognizerParam;
    // Vosk takes a rate from a string too, such as one from the environment.
    this.#sampleRate = checkSampleRate(typeof sampleRate === "string" ? Number(sampleRate) : sampleRate, "sampleRate");
    this.#reader = new PcmReader(this.#sampleRate);
    this.#model = Model.hold(model);
    try {
      this.#rules = this.#settled().endpoint.rules;
      this.#grammar = bigramOf(this.#settled(), grammar);
      if (speakerModel !== undefined) this.setSpkModel(speakerModel);
      this.#running();
    } catch (error) {
      this.free();
      throw error;
    }
  }

  /** Results then list up to this many `alternatives`. 0 turns that off. */
  setMaxAlternatives(count: number): void {
    this.#settled();
    this.#format.alternatives = checkInteger("The number of alternatives", count, 0, MAX_ALTERNATIVES);
  }

  /** Results then list their words, with times and confidences. */
  setWords(words: boolean): void {
    this.#settled();
    this.#format.words = Boolean(words);
  }

  /** Partial results then list their words too. */
  setPartialWords(words: boolean): void {
    this.#settled();
    this.#format.partialWords = Boolean(words);
  }

  /** Results then have a speaker vector, from the audio that follows. */
  setSpkModel(speakerModel: SpeakerModel): void {
    this.#settled();
    const previous = this.#speaker;
    this.#speaker = SpeakerModel.hold(speakerModel);
    try {
      this.#guarded(() => this.#speaker && this.#decoding?.setSpeakerModel(this.#speaker.value));
    } finally {
      previous?.release();
    }
  }

  /** From later versions of Vosk: the seconds of `silence` before any speech, of a `pause` after it, and of an utterance. */
  setEndpointerDelays(silence: number, pause: number, maxUtterance: number): void {
    this.#rules = withDelays(this.#settled().endpoint.rules, { pause, maxUtterance }, silence);
  }

  /** Takes the next bytes, and says whether an utterance ends with them. `result` then gives it. */
  acceptWaveform(data: Uint8Array): boolean {
    this.#settled();
    return workAlone(this.#accept(this.#reader.read(data)));
  }

  /**
   * As `acceptWaveform`, but the event loop turns before each 0.2 s of audio, and a model's recognisers that are waiting
   * advance as one batch. The bytes are copied at once.
   */
  async acceptWaveformAsync(data: Uint8Array): Promise<boolean> {
    this.#alive();
    return this.#backlog.add(this.#accept(this.#reader.read(data))).catch((error) => {
      if (error === FREED) return false;
      throw error;
    });
  }

  /** Ends the utterance under way, and gives its words. */
  result(): RecognitionResults {
    this.#settled();
    const { words = [], sentences = [], speaker } = this.#endUtterance();
    const earlier = this.#earlier.splice(0);
    const whole = (rest: readonly Word[]) => [...earlier, ...rest];
    const alternatives = sentences.map((sentence) => ({ ...sentence, words: whole(sentence.words) }));
    return resultOf({ words: whole(words), sentences: alternatives, speaker }, this.#format);
  }

  /** `result` as JSON. */
  resultString(): string {
    return resultText(this.result());
  }

  /** The utterance under way, which may still change. Straight after a result, Vosk gives an empty result instead. */
  partialResult(): PartialResults {
    this.#settled();
    if (!this.#isRunning) return this.result() as unknown as PartialResults;
    const decoding = this.#running();
    if (this.#format.partialWords) return partialWithWords([...this.#earlier, ...decoding.likelyWords().words]);
    return { partial: [...this.#earlier.map(({ word }) => word), ...decoding.bestText()].join(" ") };
  }

  /** As `result`, at the end of the audio. More may follow, as from a new speaker, and its times go on from here. */
  finalResult(): RecognitionResults {
    this.#settled();
    // Half a sample from this audio would turn all of the next into noise.
    this.#reader = new PcmReader(this.#sampleRate);
    if (!this.#isRunning) return this.result();
    this.#guarded(() => this.#running().endAudio());
    const result = this.result();
    this.#stop();
    return result;
  }

  /** Drops the utterance under way. Times go on. */
  reset(): void {
    this.#settled();
    this.#decoding?.dropUtterance();
    this.#earlier = [];
    this.#isRunning = false;
  }

  /** Frees the recogniser. Its models may be freed before or after it. Pending calls drop their audio, and give false. */
  free(): void {
    this.#backlog.abandon(FREED);
    this.#stop();
    for (const hold of [this.#model, this.#speaker]) hold?.release();
    this.#model = this.#speaker = undefined;
  }

  *#accept(samples: Float32Array): Work<boolean> {
    const length = Math.floor(this.#sampleRate / PIECES_PER_SECOND);
    const decoding = this.#running();
    this.#isRunning = true;
    try {
      for (let at = 0; at < samples.length; at += length) {
        if (decoding.isExhausted) this.#earlier.push(...decoding.endUtterance(0).words);
        yield { decoding, piece: samples.subarray(at, at + length) };
      }
    } catch (error) {
      this.#stop();
      throw error;
    }
    return this.#earlier.length > 0 || decoding.isAtEndpoint(this.#rules);
  }

  #endUtterance(): Partial<Heard> {
    if (!this.#isRunning) return {};
    this.#isRunning = false;
    return this.#guarded(() => this.#running().endUtterance(this.#format.alternatives));
  }

  #running(): Decoding {
    const listening = { vocabulary: this.#grammar, speaker: this.#speaker?.value };
    this.#decoding ??= new Decoding(this.#alive(), this.#sampleRate, listening, this.#start);
    return this.#decoding;
  }

  /** After an error, such as running out of memory, the next audio starts a new decoding. */
  #guarded<Result>(action: () => Result): Result {
    try {
      return action();
    } catch (error) {
      this.#stop();
      throw error;
    }
  }

  #stop(): void {
    this.#start += this.#decoding?.seconds ?? 0;
    this.#decoding?.dispose();
    this.#decoding = undefined;
    this.#isRunning = false;
  }

  #alive(): DecodingModel {
    if (!this.#model) throw new DisposedError("The recogniser was used after it was freed");
    return this.#model.value.shared();
  }

  #settled(): DecodingModel {
    this.#backlog.finish();
    return this.#alive();
  }
}

function bigramOf({ vocabularies }: DecodingModel, grammar: RecognizerParam["grammar"]): Vocabulary | undefined {
  if (grammar === undefined || grammar?.length === 0) return undefined;
  if (vocabularies.hasBigrams) {
    return vocabularies.bigram(grammar, (word) =>
      warn(`The grammar's word ${quote(word)} is not in the model, and is left out.`),
    );
  }
  warn("The grammar is ignored, since the model has a static graph. The phrases of stridewise/speech work on one.");
  return undefined;
}
