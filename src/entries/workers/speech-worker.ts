// The Worker of a `SpeechClient`.

import { createWasmBackend } from "../../backend/wasm/create.js";
import { serveClient } from "../../speech/client/serve.js";
import { Engine } from "../../tensor/engine.js";
import { loadSpeakerModel, loadSpeechModel } from "../speech.js";

self.onmessage = serveClient(async () => {
  const engine = new Engine(await createWasmBackend());
  return { speech: loadSpeechModel.bind(undefined, engine), speaker: loadSpeakerModel.bind(undefined, engine) };
});
