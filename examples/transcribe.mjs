// Prints the words of a recording, with their times. Usage: node examples/transcribe.mjs [WAVE] [MODEL]

import { readFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { createEngine } from "stridewise";
import { readWave } from "stridewise/audio";
import { loadSpeechModel } from "stridewise/speech";

const example = (name) => fileURLToPath(new URL(`data/${name}`, import.meta.url));
const [wavePath = example("sample.wav"), modelPath = example("english.tar.gz")] = process.argv.slice(2);

const engine = await createEngine();
const model = await loadSpeechModel(engine, modelPath);
const { text, utterances } = await model.transcribe(readWave(await readFile(wavePath)));

const column = (number) => number.toFixed(2).padStart(6);
console.log(" start    end   sure  word");
for (const { start, end, confidence, word } of utterances.flatMap(({ words }) => words)) {
  console.log(`${column(start)} ${column(end)} ${column(confidence)}  ${word}`);
}
console.log(`\n${text}`);
