/** Every variant of the model hears nothing in a quiet room, and still hears quiet speech. */

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { compareWords } from "../../bench/harness/words.js";
import { Random } from "../../src/base/random.js";
import { readWave } from "../../src/entries/audio.js";
import { createEngine } from "../../src/entries/index-node.js";
import { loadSpeechModel } from "../../src/entries/speech-node.js";
import { RoomNoise } from "../../src/speech/recognizer/room-noise.js";
import { SAID, WAVES } from "../support/librispeech.js";
import { speechModels } from "./models.js";

const RATE = 16000;
const SLOW = { timeout: 900_000 };
const models = speechModels();
const random = new Random(1);
const white = () => random.uniform() + random.uniform() + random.uniform() - 1.5;

/** Each octave's noise is renewed half as often as the one above. */
const octaves = new Float64Array(12);
const pink = (i) => octaves.reduce((sum, held, k) => sum + (i % 2 ** k ? held : octaves.fill(white(), k, k + 1)[k]), 0);

const hum = (hertz, harmonics) => (i) =>
  Array.from({ length: harmonics }, (_, k) => k + 1).reduce(
    (sum, k) => sum + Math.sin((2 * Math.PI * hertz * k * i) / RATE + k * k) / k,
    0,
  );

const buzz = hum(120, 20);
const fan = (i) => buzz(i) + pink(i) / 4;

const NOISES = Object.entries({ white, pink, hum: hum(60, 3), buzz, rasp: hum(50, 40), fan }).map(([name, sample]) => [
  name,
  Float32Array.from({ length: 4 * RATE }, (_, i) => sample(i)),
]);

function atLevel(samples, dbfs) {
  const rms = Math.sqrt(samples.reduce((sum, value) => sum + value * value, 0) / samples.length);
  return Int16Array.from(samples, (value) => Math.round((value / rms) * 32768 * 10 ** (dbfs / 20)));
}

async function withModel(name, use) {
  using engine = await createEngine();
  using model = await loadSpeechModel(engine, join(models, name));
  await use((samples) => model.transcribe({ channels: [samples], sampleRate: RATE, sampleScale: "int16" }));
}

const VARIANTS = ["english", "small", "const", "static", "rescore", "cmvn", "large", "stock-size"];

test.each(VARIANTS)("%s hears nothing in faint noise or digital silence", SLOW, (name) =>
  withModel(name, async (transcribe) => {
    for (const [kind, noise] of NOISES) {
      for (const dbfs of [-55, -70]) {
        const steady = atLevel(noise, dbfs);
        const muted = steady
          .slice()
          .fill(0, 0, RATE)
          .fill(0, 1.6 * RATE, 2.5 * RATE);
        for (const samples of [steady, muted]) expect((await transcribe(samples)).text, `${kind} at ${dbfs}`).toBe("");
      }
    }
    expect((await transcribe(new Int16Array(6 * RATE))).text).toBe("");
  }),
);

test.each([
  [-55, "white", -60],
  [-55, "buzz", -60],
  [-65, "pink", -75],
])("speech at %d dBFS in %s at %d loses no true word by that", SLOW, (dbfs, kind, noiseDbfs) =>
  withModel("static", async (transcribe) => {
    const noise = atLevel(new Map(NOISES).get(kind), noiseDbfs);
    const chosen = [...SAID.values()].map((words, i) => [WAVES[i], words]).filter((_, i) => i % 5 === 0);
    const hear = async () => {
      const heard = new Map();
      for (const [path] of chosen) {
        const speech = atLevel(readWave(readFileSync(path)).channels[0], dbfs);
        const { utterances } = await transcribe(speech.map((value, i) => value + noise[i % noise.length]));
        heard.set(
          path,
          utterances.flatMap(({ words }) => words),
        );
      }
      return compareWords(new Map(chosen), heard);
    };
    const guarded = await hear();
    using _ = vi.spyOn(RoomNoise.prototype, "covers").mockReturnValue(false);
    const unguarded = await hear();
    console.log(`Word errors: ${guarded.rate.toFixed(4)}, and ${unguarded.rate.toFixed(4)} if no word is dropped.`);
    expect(guarded.matches.length).toBeGreaterThanOrEqual(unguarded.matches.length);
  }),
);
