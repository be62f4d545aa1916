/** What both builds of `stridewise/speech` export. */

export type { ModelSource } from "../../speech/model/open.js";
export type { LoadOptions, LoadProgress } from "../../speech/model/transfer.js";
export type { EndpointDelays, RecognitionOptions } from "../../speech/recognizer/options.js";
export type { Recognizer, RecognizerOptions } from "../../speech/recognizer/recognizer.js";
export type {
  AlignOptions,
  SpeechModel,
  TranscribeOptions,
  TranscribeProgress,
} from "../../speech/recognizer/speech-model.js";
export type { Alternative, Transcript, Utterance, Word } from "../../speech/recognizer/transcript.js";
export type { SpeakerModel } from "../../speech/speaker/extractor.js";
export type { Speaker } from "../../speech/speaker/stream.js";
export type { Cue, SubtitleOptions } from "../../speech/subtitles/cues.js";
export { formatCtm, formatSrt, formatVtt, subtitleCues } from "../../speech/subtitles/formats.js";
export type { Hint } from "../../speech/vocabulary/vocabulary.js";
