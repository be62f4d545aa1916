// Usage: node transcribe.cjs MODEL WAVE...
// Native Vosk on 16-bit mono waves with plain headers. It prints what `stridewise transcribe --format=json` does.

const { readFileSync } = require("node:fs");
const { parse } = require("node:path");
const { Model, Recognizer, setLogLevel } = require("vosk");

const HEADER_BYTES = 44;

/** Vosk cuts longer pieces to this length itself, and shorter ones cost it more. */
const PIECE_SECONDS = 0.2;

const [folder, ...paths] = process.argv.slice(2);
setLogLevel(-2);
const model = new Model(folder);

for (const path of paths) {
  const wave = readFileSync(path);
  if (wave.toString("latin1", 36, 40) !== "data" || wave.readUInt16LE(32) !== 2) {
    throw new Error(`${path} is not a 16-bit mono wave with a plain header`);
  }
  const sampleRate = wave.readUInt32LE(24);
  const recognizer = new Recognizer({ model, sampleRate });
  recognizer.setWords(true);
  const results = [];
  const step = 2 * Math.round(PIECE_SECONDS * sampleRate);
  for (let at = HEADER_BYTES; at < wave.length; at += step) {
    if (recognizer.acceptWaveform(wave.subarray(at, at + step))) results.push(recognizer.result());
  }
  results.push(recognizer.finalResult());
  recognizer.free();
  const utterances = results.filter(({ text }) => text).map(({ text, result }) => ({ text, words: result }));
  console.log(JSON.stringify({ key: parse(path).name, utterances }));
}
