/** The options that `transcribe` and a live recogniser share. */

import { checkInteger, checkOptions } from "../../base/checks.js";
import { describe } from "../../base/describe.js";
import { ArgumentError } from "../../base/errors.js";
import type { EndpointRule } from "../search/endpoint.js";
import { SpeakerExtractor, type SpeakerModel } from "../speaker/extractor.js";
import type { Hint, Vocabularies, Vocabulary } from "../vocabulary/vocabulary.js";

/** An utterance ends after this long whatever the endpoint rules say, since its lattice grows until it does. */
export const MAX_UTTERANCE_SECONDS = 120;

export const MAX_ALTERNATIVES = 1000;

/** When an utterance ends, in seconds. What is left out stays as the model has it. */
export interface EndpointDelays {
  /** The silence that ends an utterance. One that does not sound complete gets up to a second more. Usually 0.5. */
  readonly pause?: number;
  /** An utterance is cut at this length, even in mid-word. Usually 20, and at most 120. */
  readonly maxUtterance?: number;
}

/** How speech is recognised, and what is said of each utterance. */
export interface RecognitionOptions {
  /** Each utterance is exactly one of these, or is not reported. */
  readonly phrases?: readonly string[];
  /** Names and terms that are favoured, on top of the whole vocabulary. They cannot go with `phrases`. */
  readonly hints?: readonly Hint[];
  /** Each utterance lists up to this many of its likeliest sentences. Default 0, and at most 1,000. */
  readonly alternatives?: number;
  readonly endpointDelays?: EndpointDelays;
  /** Each utterance with half a second of speech gets a `speaker`. */
  readonly speakerModel?: SpeakerModel;
}

export const RECOGNITION_OPTIONS = ["phrases", "hints", "alternatives", "endpointDelays", "speakerModel"] as const;

/** The options once they are checked. They hold nothing that the caller can still change. */
export interface Settings {
  readonly alternatives: number;
  readonly endpointRules: readonly EndpointRule[];
  readonly vocabulary: Vocabulary | undefined;
  readonly hasPhrases: boolean;
  readonly speaker: SpeakerExtractor | undefined;
}

export const NOT_BOTH = "There cannot be both phrases and hints: with phrases, nothing else is recognised";

export function checkRecognitionOptions(
  options: RecognitionOptions,
  { endpoint, vocabularies }: { endpoint: { rules: readonly EndpointRule[] }; vocabularies: Vocabularies },
): Settings {
  const { phrases, hints = [], alternatives = 0, endpointDelays, speakerModel } = options;
  if (speakerModel !== undefined && !(speakerModel instanceof SpeakerExtractor)) {
    throw new ArgumentError(`speakerModel must come from loadSpeakerModel, not be ${describe(speakerModel)}`);
  }
  const hasPhrases = phrases !== undefined;
  const hinted = vocabularies.hints(hints);
  if (hasPhrases && hinted) throw new ArgumentError(NOT_BOTH);
  return {
    vocabulary: hasPhrases ? vocabularies.phrases(phrases) : hinted,
    hasPhrases,
    alternatives: checkInteger("alternatives", alternatives, 0, MAX_ALTERNATIVES),
    endpointRules: withDelays(
      endpoint.rules,
      checkOptions("endpointDelays", endpointDelays, ["pause", "maxUtterance"]),
    ),
    speaker: speakerModel,
  };
}

/**
 * Sets Kaldi's five rules as Vosk does. The first ends any long silence, which is `silence` long. The next three end a
 * pause, ever longer as the sentence is less complete. The last bounds the length.
 */
export function withDelays(rules: readonly EndpointRule[], delays: EndpointDelays, silence?: number): EndpointRule[] {
  const { pause, maxUtterance } = delays;
  for (const [name, seconds] of Object.entries({ pause, maxUtterance, silence })) {
    if (seconds === undefined || (typeof seconds === "number" && seconds > 0 && seconds <= MAX_UTTERANCE_SECONDS))
      continue;
    throw new ArgumentError(
      `The delay ${name} must be above 0 and at most ${MAX_UTTERANCE_SECONDS} seconds, not ${describe(seconds)}`,
    );
  }
  const silences =
    pause === undefined
      ? []
      : [silence ?? Math.max(rules[0].minTrailingSilence, pause + 1), pause, pause + 0.5, pause + 1];
  return rules.map((rule, index) => ({
    ...rule,
    minTrailingSilence: silences[index] ?? rule.minTrailingSilence,
    minUtteranceLength: (index === rules.length - 1 ? maxUtterance : undefined) ?? rule.minUtteranceLength,
  }));
}
