/** What a page and its speech worker say to each other. Each job has a channel of its own. */

import * as errors from "../../base/errors.js";
import type { Recording } from "../audio/samples.js";
import type { ModelSource } from "../model/open.js";
import type { TranscribeProgress } from "../recognizer/speech-model.js";
import type { Utterance } from "../recognizer/transcript.js";
import type { Hint } from "../vocabulary/vocabulary.js";

/** Sent to the worker with the job's port. Any message on that port cancels the job. Options hold neither callbacks nor signals. */
export type Job =
  | {
      readonly kind: "load";
      readonly source: ModelSource;
      readonly speakerSource?: ModelSource;
      readonly cache: boolean;
      readonly options: object;
    }
  | { readonly kind: "transcribe"; readonly recording: Recording; readonly options: object }
  | { readonly kind: "align"; readonly recording: Recording; readonly text: string; readonly options: object }
  /** `audio` brings samples from the microphone, and then null. */
  | {
      readonly kind: "listen";
      readonly id: number;
      readonly audio: MessagePort;
      readonly sampleRate: number;
      readonly options: object;
    }
  /** For the listening that has this `id`. */
  | { readonly kind: "hints"; readonly id: number; readonly hints: readonly Hint[] };

export type TranscribeUpdate = { readonly progress: TranscribeProgress } | { readonly utterance: Utterance };

/** A job sends any number of updates, and then one of the others. */
export type Reply<Update, Result> = { update: Update } | { result: Result } | { error: SentError };

/** Cloning would keep only an error's message. */
export interface SentError {
  readonly name: string;
  readonly message: string;
  /** Only a `FormatError` has one. */
  readonly reason?: string;
  readonly location: errors.InputLocation;
}

export function sendError(error: unknown): SentError {
  const { name, message, reason, location }: SentError =
    error instanceof errors.StridewiseError ? error : new errors.BackendError(`The speech worker failed: ${error}`);
  return { name, message, reason, location };
}

export function receiveError({ name, message, reason = message, location }: SentError): Error {
  const kinds = errors as unknown as Record<string, typeof errors.BackendError>;
  return Object.assign(new kinds[name](reason).locate(location), { message });
}
