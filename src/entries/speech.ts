/** From audio to words, with a Vosk or Kaldi model: whole recordings, and live recognisers. */

import { SPEAKER_MODEL } from "../speech/model/layout.js";
import { type ModelSource, openModelFolder } from "../speech/model/open.js";
import type { LoadOptions } from "../speech/model/transfer.js";
import { loadSpeakerModelFrom, loadSpeechModelFrom, type SpeechModel } from "../speech/recognizer/speech-model.js";
import type { SpeakerModel } from "../speech/speaker/extractor.js";
import type { Engine } from "../tensor/engine.js";

export * from "./shared/speech-exports.js";

/**
 * Loads a model in one of Vosk's layouts. A file that is missing, damaged or for another model is refused by name.
 * The engine's backend must be `wasm` or `js`.
 */
export function loadSpeechModel(engine: Engine, source: ModelSource, options?: LoadOptions): Promise<SpeechModel> {
  return loadSpeechModelFrom(engine, () => openModelFolder(source, options), options?.precision);
}

/** Loads one of Vosk's speaker models: `final.ext.raw`, `mfcc.conf`, `mean.vec` and `transform.mat`. */
export function loadSpeakerModel(
  engine: Engine,
  source: ModelSource,
  options?: Omit<LoadOptions, "rescore" | "precision">,
): Promise<SpeakerModel> {
  return loadSpeakerModelFrom(engine, () => openModelFolder(source, options, SPEAKER_MODEL));
}
