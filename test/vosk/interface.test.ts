/** `stridewise/vosk` against native Vosk: the same calls, on the same speech with the same models. */

import { execFile } from "node:child_process";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { compareWords } from "../../bench/harness/words.js";
import { installVosk } from "../../bench/prepare.js";
import { SAID, WAVES } from "../support/librispeech.js";
import { speechModels } from "./models.js";

installVosk();
const models = speechModels();
const MODULES = [resolve("dist/vosk.js"), createRequire(resolve("bench/vosk/package.json")).resolve("vosk")];
const SLOW = { timeout: 900_000 };
const WITH_WORDS = { setWords: true };

/** Our answers and Vosk's, for each of every `step`th recording. */
function answersTo({ model, ...plan }, step = 1) {
  const args = [JSON.stringify({ ...plan, model: join(models, model) }), ...WAVES.filter((_, i) => i % step === 0)];
  return Promise.all(
    MODULES.map(async (path) => {
      const command = ["test/vosk/calls.cjs", pathToFileURL(path).href, ...args];
      const { stdout } = await promisify(execFile)(process.execPath, command, { maxBuffer: 2 ** 28 });
      return stdout.trim().split("\n").map(JSON.parse);
    }),
  );
}

/** The values of the calls that both made at the same point of a recording. */
function paired([ours, vosk], isWanted) {
  return vosk.flatMap((answers, wave) =>
    answers.flatMap(({ piece, method, value }) => {
      const ourAnswer = ours[wave].find((it) => it.piece === piece && it.method === method);
      return ourAnswer && isWanted(method) ? [[ourAnswer.value, value]] : [];
    }),
  );
}

const isResult = (method) => method === "result" || method === "finalResult";
const isPartial = (method) => method === "partialResult";
const wordsOf = (text) => text.match(/\S+/g)?.map((word) => ({ word })) ?? [];
const shareOf = (items, holds) => items.filter(holds).length / items.length;
const percent = (share) => `${(100 * share).toFixed(2)}%`;
const numbered = (lists) => new Map(lists.entries());
const shapeOf = (value) =>
  Array.isArray(value)
    ? [shapeOf(value[0])]
    : typeof value === "object"
      ? Object.entries(value).map(([key, it]) => [key, shapeOf(it)])
      : typeof value;

function expectSameWords(name, both) {
  const [ours, vosk] = both.map((waves) =>
    numbered(waves.map((answers) => answers.flatMap(({ value }) => value?.result ?? []))),
  );
  const { rate, matches } = compareWords(vosk, ours);
  const close = shareOf(matches, ([a, b]) => Math.abs(a.conf - b.conf) <= 0.05);
  const timely = shareOf(matches, ([a, b]) => Math.abs(a.start - b.start) + Math.abs(a.end - b.end) <= 0.061);
  const calls = paired(both, isResult).length / both[1].flat().filter(({ method }) => isResult(method)).length;
  console.log(
    `${name}: ${percent(rate)} of words differ. Of ${matches.length} shared, ${percent(close)} have confidences within 0.05, ` +
      `and ${percent(timely)} their times. ${percent(calls)} of results come at the same call.`,
  );
  expect(rate).toBeLessThanOrEqual(0.02);
  expect(Math.min(close, timely, calls)).toBeGreaterThanOrEqual(0.95);
  const alike = paired(both, isResult).filter(([a, b]) => a.text === b.text);
  for (const [a, b] of alike) expect(shapeOf(a)).toEqual(shapeOf(b));
}

test.each([
  ["english", 4000, 1],
  ["rescore", 6400, 1],
  ["static", 40_000, 2],
])("%s gives Vosk's words and confidences, in pieces of %d bytes", SLOW, async (model, bytes, step) => {
  expectSameWords(model, await answersTo({ model, bytes, setters: WITH_WORDS }, step));
});

test("results, resets and final results in mid-speech are Vosk's", SLOW, async () => {
  const breaks = {
    10: ["result", "result", "partialResult"],
    22: ["reset", "partialResult", "finalResult"],
    37: ["finalResult", "finalResult", "reset"],
  };
  const both = await answersTo({ model: "static", setters: WITH_WORDS, breaks }, 2);
  expectSameWords("breaks", both);
  for (const [ours, vosk] of paired(both, isPartial)) expect(ours).toEqual(vosk);
});

test("a grammar gives Vosk's words", SLOW, async () => {
  const sentences = [...SAID.values()].map((words) => words.map(({ word }) => word).join(" "));
  const grammar = [...sentences.filter((_, i) => i % 4 === 0), "[unk]"];
  expectSameWords("grammar", await answersTo({ model: "english", grammar, setters: WITH_WORDS }, 2));
});

test.each(["static", "rescore"])("the alternatives of %s are Vosk's", SLOW, async (model) => {
  const both = await answersTo({ model, setters: { ...WITH_WORDS, setMaxAlternatives: 5 } }, 2);
  const results = paired(both, isResult).map((pair) => pair.map(({ alternatives }) => alternatives));
  const { rate } = compareWords(...[1, 0].map((side) => numbered(results.map((pair) => wordsOf(pair[side][0].text)))));
  const shared = results.flatMap(([ours, vosk]) =>
    vosk.flatMap((theirs) => ours.filter(({ text }) => text === theirs.text.trim()).map((it) => [it, theirs])),
  );
  const found = shared.length / results.flatMap(([, vosk]) => vosk).length;
  const close = shareOf(shared, ([a, b]) => Math.abs(a.confidence - b.confidence) <= 0.01 * Math.abs(b.confidence));
  console.log(
    `${model}: ${percent(rate)} of the best sentences' words differ. We list ${percent(found)} of Vosk's alternatives, ` +
      `${percent(close)} of them with a likelihood within 1%.`,
  );
  expect(rate).toBeLessThanOrEqual(0.02);
  expect(found).toBeGreaterThanOrEqual(0.9);
  expect(close).toBeGreaterThanOrEqual(0.95);
  for (const [ours, vosk] of shared) expect(shapeOf(ours)).toEqual(shapeOf(vosk));
});

test("partial results are Vosk's", SLOW, async () => {
  const partials = paired(await answersTo({ model: "static", partials: true }, 2), isPartial);
  const { rate } = compareWords(...[1, 0].map((side) => numbered(partials.map((pair) => wordsOf(pair[side].partial)))));
  console.log(`${percent(rate)} of the words of ${partials.length} partial results differ.`);
  expect(rate).toBeLessThanOrEqual(0.02);
  for (const [ours, vosk] of partials) expect(shapeOf(ours)).toEqual(shapeOf(vosk));
});

test("partial results with words start with Vosk's, which lag by up to two seconds", SLOW, async () => {
  const both = await answersTo({ model: "static", partials: true, setters: { setPartialWords: true } }, 4);
  const partials = paired(both, isPartial).filter(([, vosk]) => vosk.partial_result);
  // Vosk's last word is cut off where its lattice ends.
  const lists = partials.map(([ours, vosk]) => {
    const settled = vosk.partial_result.slice(0, -1);
    const end = settled.at(-1)?.end ?? 0;
    return [ours.partial_result.filter((word) => word.start + word.end < 2 * end), settled];
  });
  const { rate, matches } = compareWords(...[1, 0].map((side) => numbered(lists.map((pair) => pair[side]))));
  const close = shareOf(matches, ([a, b]) => Math.abs(a.conf - b.conf) <= 0.05);
  console.log(`${percent(rate)} of partial words differ, and ${percent(close)} have confidences within 0.05.`);
  expect(rate).toBeLessThanOrEqual(0.02);
  expect(close).toBeGreaterThanOrEqual(0.95);
  for (const [ours, vosk] of partials) expect(shapeOf(ours)).toEqual(shapeOf(vosk));
});

test("speaker vectors are Vosk's", SLOW, async () => {
  const results = paired(await answersTo({ model: "static", speakerModel: join(models, "speaker") }, 2), isResult);
  for (const [ours, vosk] of results) expect(shapeOf(ours)).toEqual(shapeOf(vosk));
  const voiced = results.filter(([, vosk]) => vosk.spk);
  const gaps = voiced.map(([ours, vosk]) => Math.max(...vosk.spk.map((value, i) => Math.abs(value - ours.spk[i]))));
  const sameFrames = shareOf(voiced, ([ours, vosk]) => ours.spk_frames === vosk.spk_frames);
  console.log(
    `${voiced.length} speaker vectors differ by up to ${Math.max(...gaps)}; ${percent(sameFrames)} have as many frames.`,
  );
  expect(voiced.length).toBeGreaterThan(20);
  expect(Math.max(...gaps)).toBeLessThanOrEqual(0.02);
  // All of a larger gap comes from a row that only one side takes for silence.
  expect(shareOf(gaps, (gap) => gap <= 1e-4)).toBeGreaterThanOrEqual(0.5);
});
