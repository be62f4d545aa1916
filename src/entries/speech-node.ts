import { openModelPath } from "../node/model-folder.js";
import type { ModelSource } from "../speech/model/open.js";
import type { LoadOptions } from "../speech/model/transfer.js";
import { loadSpeechModelFrom, type SpeechModel } from "../speech/recognizer/speech-model.js";
import type { Engine } from "../tensor/engine.js";

export * from "./shared/speech-exports.js";

/** As in speech.ts, whose declarations serve both. */
export function loadSpeechModel(engine: Engine, source: ModelSource, options?: LoadOptions): Promise<SpeechModel> {
  return loadSpeechModelFrom(engine, () => openModelPath(source, options));
}
