/** The interface of npm's `vosk` 0.3.39, for Node. New programs are better served by `stridewise/speech`. */

import { setLogLevel } from "../node/vosk/log.js";
import { Model, SpeakerModel } from "../node/vosk/models.js";
import { Recognizer } from "../node/vosk/recognizer.js";

export type { RecognizerParam } from "../node/vosk/recognizer.js";
export type { AlternativeResult, PartialResults, RecognitionResults, WordResult } from "../node/vosk/results.js";
export { Model, Recognizer, SpeakerModel, setLogLevel };

/** `vosk` is a CommonJS module, so programs also import it as a default. */
export default { Model, Recognizer, SpeakerModel, setLogLevel };
