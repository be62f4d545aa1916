/** LibriSpeech's recordings joined into one, texts for it with seeded faults, and how well `align` copes with them. */

import { readFileSync } from "node:fs";
import { compareWords } from "../../bench/harness/words.js";
import { Random } from "../../src/base/random.js";
import { readWave } from "../../src/entries/audio.js";
import { FOLDER, SAID } from "./librispeech.js";

const RATE = 16000;

/** `wordsIn` gives the recognised words of a part. Each word of `said` has the times at which it was recognised, if it was. */
export async function joined(keys, wordsIn) {
  const parts = keys.map((key) => readWave(readFileSync(`${FOLDER}/${key}.wav`)));
  const samples = new Int16Array(parts.reduce((sum, { channels }) => sum + channels[0].length, 0));
  const said = [];
  let offset = 0;
  for (const [i, key] of keys.entries()) {
    const heard = await wordsIn(parts[i], key);
    const times = new Map(compareWords(new Map([[key, SAID.get(key)]]), new Map([[key, heard]])).matches);
    for (const written of SAID.get(key)) {
      const { start, end } = times.get(written) ?? {};
      said.push({ word: written.word, part: i, start: offset / RATE + start, end: offset / RATE + end });
    }
    samples.set(parts[i].channels[0], offset);
    offset += parts[i].channels[0].length;
  }
  return { recording: { channels: [samples], sampleRate: RATE, sampleScale: "int16" } as const, said };
}

/** Of 100 words, 3 each are left out, added and replaced, and 5 are spelled backwards, so that no model knows them. */
export function withSlips(said, seed) {
  const random = new Random(seed);
  const other = () => said[random.integer(said.length)].word;
  return said.flatMap((it) => {
    const draw = random.integer(100);
    if (draw < 3) return [];
    if (draw < 6) return [it, { word: other(), fault: "added" }];
    if (draw < 9) return { ...it, word: other(), fault: "replaced" };
    return draw < 14 ? { ...it, word: `Q${[...it.word].reverse().join("")}`, fault: "unknown" } : it;
  });
}

/** For the words with this fault, or none: the share that was found, and the shares with both ends near their times. */
export function score({ utterances }, written, fault?) {
  const words = utterances.flatMap(({ words }) => words);
  const pairs = written.flatMap((it, i) => (it.fault === fault ? [[it, words[i]]] : []));
  const misses = pairs
    .map(([it, { start, end }]) => Math.max(Math.abs(start - it.start), Math.abs(end - it.end)))
    .filter(Number.isFinite);
  const within = (seconds) => misses.filter((miss) => miss <= seconds).length / misses.length;
  return {
    count: pairs.length,
    found: pairs.filter(([, { confidence }]) => confidence > 0).length / pairs.length,
    close: within(0.1),
    near: within(0.5),
  };
}
