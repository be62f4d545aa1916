/**
 * The rates in docs/vocabulary.md. The costs were first tuned on the other recordings, speakers, voices and noises.
 * All the trials take minutes, so test/outside has the main ones on a composed graph, and test/vosk the rest.
 */

import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { compareWords } from "../../bench/harness/words.js";
import { Random } from "../../src/base/random.js";
import { readWave } from "../../src/entries/audio.js";
import { createEngine } from "../../src/entries/index-node.js";
import { loadSpeechModel } from "../../src/entries/speech-node.js";
import { ARC, floatsOf } from "../../src/speech/fst/fst.js";
import { readGrammar } from "../../src/speech/fst/read.js";
import { textOf } from "../../src/speech/vocabulary/word.js";
import { withArcs } from "../support/graphs.js";
import { FOLDER, SAID } from "./librispeech.js";
import { ENGLISH, makeStaticModel } from "./static-model.js";

const RATE = 16000;
const DIGITS = "zero one two three four five six seven eight nine".split(" ");
const COMMANDS =
  `turn on the light, turn off the light, open the door, close the door, play some music, stop, volume up,
  volume down, what time is it, call my mother, next song, go back, yes, no, cancel, lock the front door,
  show the weather, good morning, read my messages`.split(/,\s+/);
const NOT_COMMANDS = `turn on the radio, turn off the oven, open the window, close the book, play some tennis, start,
  hurry up, sit down, what day is it, call my doctor, next week, set the table, go home, maybe, hello, thank you,
  paint the front door, i like the weather, good evening, where are my keys`.split(/,\s+/);

const scratch = mkdtempSync(join(tmpdir(), "stridewise-"));
const engine = await createEngine();
afterAll(() => {
  engine.dispose();
  rmSync(scratch, { recursive: true });
});

const waveAt = (path) => readWave(readFileSync(path));
const said = new Map([...SAID].filter((_, i) => i % 2 === 1));
const recordings = new Map([...said.keys()].map((key) => [key, waveAt(`${FOLDER}/${key}.wav`)]));

/** With 0.3 s of faint noise on each side. */
function clip(text, samples, sampleRate = RATE) {
  const random = new Random(samples.length);
  const margin = 0.3 * sampleRate;
  const padded = Float32Array.from(
    { length: samples.length + 2 * margin },
    (_, i) => 6 * random.normal() + (samples[i - margin] ?? 0),
  );
  return { text, recording: { channels: [padded], sampleRate, sampleScale: "int16" } as const };
}

/** The English model's words, rarest first. */
function byRarity() {
  const { fst: grammar, outputSymbols } = readGrammar(readFileSync(`${ENGLISH}/graph/Gr.fst`));
  const fst = withArcs(grammar);
  const sizes = Array.from(fst.finals, (_, state) => fst.firstArc[state + 1] - fst.firstArc[state]);
  const unigram = sizes.indexOf(sizes.reduce((a, b) => Math.max(a, b)));
  const arcs = Array.from({ length: sizes[unigram] }, (_, i) => ARC.words * (fst.firstArc[unigram] + i));
  const weights = floatsOf(fst.arcs);
  arcs.sort((a, b) => weights[b + ARC.weight] - weights[a + ARC.weight]);
  return arcs.map((at) => outputSymbols.get(fst.arcs[at + ARC.output]));
}

async function hear(transcriptOf) {
  const heard = new Map();
  for (const [key, recording] of recordings) {
    const { utterances } = await transcriptOf(recording, key);
    heard.set(
      key,
      utterances.flatMap(({ words }) => words),
    );
  }
  return heard;
}

/** Runs of 2 to 4 words, cut where they are aligned. */
async function cutPhrases(known) {
  const aligned = await hear((recording, key) => english.align(recording, textOf(said.get(key))));
  const pairs = [...said].flatMap(([key, words]) => words.map((word, i) => [word, aligned.get(key)[i]]));
  const times = new Map(pairs.filter(([, { confidence }]) => confidence > 0));
  const possible = [...said.values()].flat().filter(({ word }) => known.has(word));
  expect(times.size / possible.length).toBeGreaterThan(0.97);
  return [...said].flatMap(([key, words]) => {
    const clips = [];
    for (let at = 0, length = 2; at + length <= words.length; at += length, length = 2 + ((length - 1) % 3)) {
      const run = words.slice(at, at + length).map((word) => times.get(word));
      if (run.some((word, i) => !word || word.start - run[i - 1]?.end > 0.3)) continue;
      clips.push(
        clip(textOf(run), recordings.get(key).channels[0].subarray(RATE * run[0].start, RATE * run.at(-1).end)),
      );
    }
    return clips;
  });
}

const english = await loadSpeechModel(engine, ENGLISH);
const rarestFirst = byRarity();
let phrases: ReturnType<typeof cutPhrases> | undefined;
const commands = ["slt", "kal16"].flatMap((voice) =>
  [...COMMANDS, ...NOT_COMMANDS].map((text) => {
    execFileSync("flite", ["-voice", voice, "-t", text, "-o", join(scratch, "command.wav")]);
    return clip(text, waveAt(join(scratch, "command.wav")).channels[0]);
  }),
);
function spokenDigits() {
  execFileSync("tar", ["-xzf", "../shared/outside/speech/spoken-digits.tar.gz", "-C", scratch]);
  return ["jackson", "nicolas", "yweweler"].flatMap((speaker) =>
    DIGITS.flatMap((text, digit) =>
      [0, 1].map((take) =>
        clip(text, waveAt(`${scratch}/recordings/${digit}_${speaker}_${take}.wav`).channels[0], 8000),
      ),
    ),
  );
}
/** From hiss to rumble and from faint to loud, steady or as knocks that die away. */
const noises = Array.from({ length: 60 }, (_, i) => {
  const [pole, level] = [[0, 0.5, 0.9, 0.99][i % 4], [10, 100, 300, 1000, 3000][i % 5]];
  const random = new Random(i);
  let last = 0;
  const samples = Float32Array.from({ length: RATE }, (_, t) => {
    last = pole * last + level * Math.sqrt(1 - pole * pole) * random.normal();
    return last * (i % 3 === 0 ? 1 : Math.exp(-(t % (3000 + 250 * i)) / 1500));
  });
  return clip("", samples);
});

/** Declares the tests of one kind of graph: the main ones, the further ones, or both. */
export async function testVocabulary(name: "composed" | "static", { main = false, further = false }) {
  const folder = name === "static" ? makeStaticModel(join(scratch, "static")) : undefined;
  const model = folder ? await loadSpeechModel(engine, folder) : english;
  const listed = folder && readFileSync(`${folder}/graph/words.txt`, "utf8").match(/^\S+/gm);
  const known = new Set(listed || rarestFirst);

  /** The share of clips that give their text if it is in the list, and otherwise nothing. */
  async function share(what, trials) {
    let right = 0;
    for (const [{ text, recording }, list] of trials) {
      right += Number(
        (await model.transcribe(recording, { phrases: list })).text === (list.includes(text) ? text : ""),
      );
    }
    console.log(`${name}, ${what}: ${right} of ${trials.length}`);
    return right / trials.length;
  }
  const against = (list, clips) => clips.map((it) => [it, list]);

  if (further) phrases ??= cutPhrases(new Set(rarestFirst));
  const clips = ((await phrases) ?? []).filter(({ text }) => text.split(" ").every((word) => known.has(word)));
  const texts = clips.map(({ text }) => text);
  const listFrom = (i) => [...texts, ...texts].slice(i, i + 30);
  const trials = (listOf) => clips.flatMap((it, i) => (i % 2 ? [] : [[it, listOf(i)]]));
  const without = (i, list) => list.filter((text) => text !== texts[i]);

  test.runIf(further)("9 in 10 read phrases are found, and 9 in 10 others give nothing", async () => {
    const unlisted = trials((i) => without(i, listFrom(i + 1)));
    expect.soft(await share("phrases found", trials(listFrom))).toBeGreaterThanOrEqual(0.9);
    expect.soft(await share("other speech refused", unlisted)).toBeGreaterThanOrEqual(0.9);
  });

  test.runIf(further)("9 in 10 give nothing if only one word is off", async () => {
    const withAnotherWord = (text, i) => {
      const words = text.split(" ");
      return words.with(i % words.length, texts[(i + 77) % texts.length].split(" ")[1]).join(" ");
    };
    const near = trials((i) =>
      without(
        i,
        listFrom(i).map((text) => withAnotherWord(text, i)),
      ),
    );
    expect(await share("one word off refused", near)).toBeGreaterThanOrEqual(0.9);
  });

  test.runIf(main)("9 in 10 commands are found, and 9 in 10 other sentences and noises give nothing", async () => {
    const [own, others] = [COMMANDS, NOT_COMMANDS].map((texts) => commands.filter(({ text }) => texts.includes(text)));
    expect.soft(await share("commands found", against(COMMANDS, own))).toBeGreaterThanOrEqual(0.9);
    expect.soft(await share("other commands refused", against(COMMANDS, others))).toBeGreaterThanOrEqual(0.9);
    expect.soft(await share("noise refused", against([...COMMANDS, ...DIGITS], noises))).toBeGreaterThanOrEqual(0.9);
  });

  // At 8 kHz this 16 kHz model hears too little for 9 in 10.
  test.runIf(further)("phrases find far more of the spoken digits than the whole vocabulary does", async () => {
    const digits = spokenDigits();
    let plain = 0;
    for (const { text, recording } of digits) plain += Number((await model.transcribe(recording)).text === text);
    console.log(`${name}, digits found without phrases: ${plain} of ${digits.length}`);
    expect.soft(await share("digits found", against(DIGITS, digits))).toBeGreaterThan(plain / digits.length + 0.2);
    const low = DIGITS.slice(0, 5);
    const high = digits.filter(({ text }) => !low.includes(text));
    expect.soft(await share("other digits refused", against(low, high))).toBeGreaterThan(0.6);
  });

  const all = [...said.values()].flat();
  const spoken = new Set(all.map(({ word }) => word));
  const rare = rarestFirst.filter((word) => spoken.has(word) && known.has(word)).slice(0, 100);
  const isRare = ({ word }) => rare.includes(word);
  async function errors(what, hints) {
    const { rate, matches } = compareWords(said, await hear((recording) => model.transcribe(recording, { hints })));
    const misses = all.filter(isRare).length - matches.filter(([word]) => isRare(word)).length;
    const others = rate - misses / all.length;
    console.log(
      `${name}, ${what}: ${misses} of ${all.filter(isRare).length} missed, others ${(100 * others).toFixed(2)}%`,
    );
    return { misses, others };
  }
  let unhinted: ReturnType<typeof errors> | undefined;
  const plainErrors = () => (unhinted ??= errors("no hints", []));

  test.runIf(main)(
    "hinting 100 rare words halves their misses, and raises other errors by under half a point",
    async () => {
      const [plain, hinted] = [await plainErrors(), await errors("hints", rare)];
      expect.soft(hinted.misses).toBeLessThanOrEqual(plain.misses / 2);
      expect.soft(hinted.others).toBeLessThan(plain.others + 0.005);
    },
  );

  test.runIf(further)("100 hints that nobody says raise errors by under half a point", async () => {
    const unspoken = rarestFirst.filter((word, i) => i % 50 === 0 && !spoken.has(word) && known.has(word)).slice(-100);
    const plain = await plainErrors();
    expect((await errors("100 hints that nobody says", unspoken)).others).toBeLessThan(plain.others + 0.005);
  });
}
