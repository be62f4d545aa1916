import type { AudioFormat, Samples } from "../audio/samples.js";
import type { Vocabulary } from "../vocabulary/vocabulary.js";
import { type Work, workAlone } from "./backlog.js";
import { Decoding, type DecodingModel, type Heard, type Sentence } from "./decoding.js";
import { Mixer } from "./mixer.js";
import type { Settings } from "./options.js";
import type { Alternative, Utterance } from "./transcript.js";

/** Cuts a recording into utterances. It tests for an endpoint after each piece of a fixed grid, so slicing changes nothing. */
export class Segmenter {
  readonly #decoding: Decoding;
  readonly #mixer: Mixer;
  readonly #settings: Settings;
  readonly #ended: Utterance[] = [];

  constructor(model: DecodingModel, format: AudioFormat, channels: number, settings: Settings) {
    this.#settings = settings;
    this.#mixer = new Mixer(format, channels);
    this.#decoding = new Decoding(model, format.sampleRate, settings);
  }

  setVocabulary(vocabulary: Vocabulary | undefined): void {
    this.#decoding.setVocabulary(vocabulary);
  }

  /** Takes interleaved channels, and returns the utterances that ended. */
  push(samples: Samples): Utterance[] {
    return workAlone(this.pushInSteps(samples));
  }

  *pushInSteps(samples: Samples): Work<Utterance[]> {
    for (const piece of this.#mixer.add(samples)) yield* this.#takePiece(piece);
    return this.#ended.splice(0);
  }

  end(): Utterance[] {
    workAlone(this.#takePiece(this.#mixer.rest()));
    this.#decoding.endAudio();
    this.#endUtterance();
    return this.#ended.splice(0);
  }

  partial(withConfidences: boolean): Utterance | undefined {
    return utteranceOf(withConfidences ? this.#decoding.likelyWords() : this.#decoding.bestWords());
  }

  dispose(): void {
    this.#decoding.dispose();
  }

  *#takePiece(piece: Float32Array): Work<void> {
    yield { decoding: this.#decoding, piece };
    if (this.#decoding.isAtEndpoint(this.#settings.endpointRules)) this.#endUtterance();
  }

  #endUtterance(): void {
    const { alternatives } = this.#settings;
    const { sentences, speaker, ...best } = this.#decoding.endUtterance(alternatives);
    const utterance = utteranceOf(best);
    if (!utterance) return;
    this.#ended.push({
      ...utterance,
      ...(alternatives > 0 && { alternatives: alternativesOf(sentences) }),
      ...(speaker && { speaker }),
    });
  }
}

function utteranceOf({ text, words }: Sentence): Utterance | undefined {
  if (words.length === 0) return undefined;
  return { text, start: words[0].start, end: words[words.length - 1].end, words };
}

/** Sentences that read the same are one: they may differ in a word's number, or in words that were dropped. */
function alternativesOf(sentences: Heard["sentences"]): Alternative[] {
  const byText = new Map<string, Alternative>();
  for (const { text, words, probability } of sentences) {
    const known = byText.get(text) ?? { text, confidence: 0, words: words.map(({ confidence: _, ...word }) => word) };
    byText.set(text, { ...known, confidence: Math.min(1, known.confidence + probability) });
  }
  return [...byText.values()].sort((a, b) => b.confidence - a.confidence);
}
