// Usage, as a child with a channel: node callers.cjs PACKAGE METHOD CALLERS MODEL WAVE...
// Live callers on "vosk" or "stridewise/vosk". The 16 kHz waves are laid end to end, and each caller speaks its own
// stretch of them. A message is a number of 0.2 s pushes for each caller to make, and its reply says what they cost.

const { readFileSync } = require("node:fs");

const HEADER_BYTES = 44;
const SAMPLE_RATE = 16000;
const PIECE_BYTES = (2 * SAMPLE_RATE) / 5;

const [name, method, count, folder, ...paths] = process.argv.slice(2);

function pcmOf(path) {
  const wave = readFileSync(path);
  const isPlain = wave.toString("latin1", 36, 40) === "data" && wave.readUInt16LE(32) === 2;
  if (isPlain && wave.readUInt32LE(24) === SAMPLE_RATE) return wave.subarray(HEADER_BYTES);
  throw new Error(`${path} is not a 16-bit mono wave at 16 kHz with a plain header`);
}

async function speak(caller, pushes) {
  const times = [];
  while (times.length < pushes) {
    const piece = caller.audio.subarray(caller.at, caller.at + PIECE_BYTES);
    if (piece.length < PIECE_BYTES) throw new Error("The recordings are too short");
    caller.at += PIECE_BYTES;
    const start = performance.now();
    if (await caller.recognizer[method](piece)) caller.words.push(...(caller.recognizer.result().result ?? []));
    else caller.recognizer.partialResult();
    times.push(performance.now() - start);
  }
  return times;
}

import(name).then(({ default: { Model, Recognizer, setLogLevel } }) => {
  setLogLevel(-2);
  const model = new Model(folder);
  const pcm = Buffer.concat(paths.map(pcmOf));
  const stretch = 2 * Math.floor(pcm.length / 2 / count);
  const callers = Array.from({ length: count }, (_, i) => {
    const recognizer = new Recognizer({ model, sampleRate: SAMPLE_RATE });
    recognizer.setWords(true);
    return { recognizer, audio: pcm.subarray(i * stretch, (i + 1) * stretch), at: 0, words: [] };
  });
  process.on("message", async (pushes) => {
    if (pushes === "end") {
      const words = callers.map(({ recognizer, words }) => [...words, ...(recognizer.finalResult().result ?? [])]);
      return process.send({ words, megabytes: (process.memoryUsage.rss() - pcm.length) / 1e6 });
    }
    const before = process.cpuUsage();
    const times = await Promise.all(callers.map((caller) => speak(caller, pushes)));
    const { user, system } = process.cpuUsage(before);
    process.send({ cpuSeconds: (user + system) / 1e6, pushMs: times.flat() });
  });
  process.send("ready");
});
