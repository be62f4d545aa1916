// Usage: node calls.cjs MODULE PLAN WAVE...
// Makes the calls of a plan, which is JSON, on Vosk or on our stand-in. Prints a line for each wave: every answer, in order.

const { readFileSync } = require("node:fs");

const HEADER_BYTES = 44;

const [name, planText, ...paths] = process.argv.slice(2);
const {
  model: folder,
  speakerModel,
  grammar,
  setters = {},
  bytes = 6400,
  partials,
  breaks = {},
} = JSON.parse(planText);

import(name).then(({ default: vosk }) => {
  vosk.setLogLevel(-2);
  const model = new vosk.Model(folder);
  const extra = {
    ...(grammar && { grammar }),
    ...(speakerModel && { speakerModel: new vosk.SpeakerModel(speakerModel) }),
  };
  for (const path of paths) {
    const pcm = readFileSync(path).subarray(HEADER_BYTES);
    const recognizer = new vosk.Recognizer({ model, sampleRate: 16000, ...extra });
    for (const [setter, value] of Object.entries(setters)) recognizer[setter](value);
    const answers = [];
    for (let piece = 0; piece * bytes < pcm.length; piece++) {
      const call = (method) => answers.push({ piece, method, value: recognizer[method]() ?? null });
      if (recognizer.acceptWaveform(pcm.subarray(piece * bytes, (piece + 1) * bytes))) call("result");
      else if (partials) call("partialResult");
      for (const method of breaks[piece] ?? []) call(method);
    }
    answers.push({ piece: -1, method: "finalResult", value: recognizer.finalResult() });
    recognizer.free();
    console.log(JSON.stringify(answers));
  }
});
