import { openModelPath } from "../node/model-folder.js";
import { SPEAKER_MODEL } from "../speech/model/layout.js";
import type { ModelSource } from "../speech/model/open.js";
import type { LoadOptions } from "../speech/model/transfer.js";
import { loadSpeakerModelFrom, loadSpeechModelFrom, type SpeechModel } from "../speech/recognizer/speech-model.js";
import type { SpeakerModel } from "../speech/speaker/extractor.js";
import type { Engine } from "../tensor/engine.js";

export * from "./shared/speech-exports.js";

/** As in speech.ts, whose declarations serve both. */
export function loadSpeechModel(engine: Engine, source: ModelSource, options?: LoadOptions): Promise<SpeechModel> {
  return loadSpeechModelFrom(engine, () => openModelPath(source, options), options?.precision);
}

/** Likewise. */
export function loadSpeakerModel(
  engine: Engine,
  source: ModelSource,
  options?: Omit<LoadOptions, "rescore" | "precision">,
): Promise<SpeakerModel> {
  return loadSpeakerModelFrom(engine, () => openModelPath(source, options, SPEAKER_MODEL));
}
