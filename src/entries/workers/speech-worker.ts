// The Worker of a `SpeechClient`.

import { createWasmBackend } from "../../backend/wasm/create.js";
import { serveClient } from "../../speech/client/serve.js";
import { Engine } from "../../tensor/engine.js";
import { loadSpeechModel } from "../speech.js";

self.onmessage = serveClient(async (source, options) =>
  loadSpeechModel(new Engine(await createWasmBackend()), source, options),
);
