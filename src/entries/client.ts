/** Speech recognition for a page: the model runs in a Worker, and the microphone is captured in an AudioWorklet. */

import { UnsupportedError } from "../base/errors.js";
import { SpeechClient, type SpeechClientOptions } from "../speech/client/client.js";
import type { ModelSource } from "../speech/model/open.js";

export type { ListenOptions, SpeechClient, SpeechClientOptions } from "../speech/client/client.js";
export type { Heard, Listening } from "../speech/client/listening.js";

/** Starts a Worker, which begins to load the model. The page needs no cross-origin isolation. */
export function createSpeechClient(source: ModelSource, options?: SpeechClientOptions): SpeechClient {
  if (typeof document === "undefined") {
    throw new UnsupportedError("stridewise/client is for pages. In Node or in a Worker, use stridewise/speech");
  }
  // Bundlers follow exactly these forms. The query keeps Vite from making a data URL, which a page's policy may forbid.
  const worker = new Worker(new URL("./speech-worker.js", import.meta.url), { type: "module" });
  return new SpeechClient(worker, new URL("./capture-worklet.js?no-inline", import.meta.url), source, options);
}
