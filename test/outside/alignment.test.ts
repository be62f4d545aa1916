/** The figures in docs/alignment.md. Set ALIGN_ALL=1 for all the recordings, as there; otherwise it takes one in five. */

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { createEngine } from "../../src/entries/index-node.js";
import { loadSpeechModel } from "../../src/entries/speech-node.js";
import { textOf } from "../../src/speech/vocabulary/word.js";
import { SAID } from "../support/librispeech.js";
import { joined, score, withSlips } from "../support/slips.js";
import { ENGLISH, makeStaticModel } from "../support/static-model.js";

const scratch = mkdtempSync(join(tmpdir(), "stridewise-"));
const engine = await createEngine();
afterAll(() => {
  engine.dispose();
  rmSync(scratch, { recursive: true });
});

const english = await loadSpeechModel(engine, ENGLISH);
const wordsOf = ({ utterances }) => utterances.flatMap(({ words }) => words);
const keys = [...SAID.keys()].filter((_, i) => process.env.ALIGN_ALL || i % 5 === 1);
const { recording, said } = await joined(keys, async (part) => wordsOf(await english.transcribe(part)));

/** The first parts, with 5 s of silence and 5 s of a tune after the very first. */
function interrupted() {
  const [samples] = recording.channels;
  const timed = (part) => said.filter((it) => it.part === part && it.start > 0);
  const cutBefore = (part) => Math.round(8000 * (timed(part - 1).at(-1).end + timed(part)[0].start));
  const tune = Int16Array.from({ length: 160_000 }, (_, t) => {
    const pitch = 0.086 * 2 ** ([0, 4, 7, 12, 9, 5, 2][(t >> 12) % 7] / 12);
    return t < 80_000 ? 0 : [1, 2, 3, 4].reduce((sum, k) => sum + (3000 / k) * Math.sin(k * pitch * t), 0);
  });
  const all = Int16Array.from([
    ...samples.subarray(0, cutBefore(1)),
    ...tune,
    ...samples.subarray(cutBefore(1), cutBefore(4)),
  ]);
  const later = said.map((it) => (it.part === 0 ? it : { ...it, start: it.start + 10, end: it.end + 10 }));
  return { audio: { ...recording, channels: [all] }, part: (number) => later.filter(({ part }) => part === number) };
}

describe.each([
  ["composed", english, 0.95],
  ["static", await loadSpeechModel(engine, makeStaticModel(join(scratch, "static"))), 0.85],
])("on a %s graph", { timeout: 300_000 }, (name, model, leastFound) => {
  async function scoresFor(what, audio, written) {
    const transcript = await model.align(audio, textOf(written));
    expect(transcript.text).toBe(textOf(written));
    const faults = [...new Set(written.map(({ fault }) => fault))];
    const scores = Object.fromEntries(faults.map((fault) => [fault ?? "right", score(transcript, written, fault)]));
    console.log(
      name,
      what,
      JSON.stringify(scores, (_, it) => (typeof it === "number" ? Number(it.toFixed(3)) : it)),
    );
    expect.soft(scores.right.found).toBeGreaterThan(leastFound);
    expect.soft(scores.right.close).toBeGreaterThan(0.95);
    expect.soft(scores.right.near).toBeGreaterThan(0.99);
    return scores;
  }

  test.runIf(process.env.ALIGN_ALL)("a clean text is found", () => scoresFor("clean", recording, said));

  test("slips and unknown words are marked, and disturb no others", async () => {
    const { added, replaced, unknown } = await scoresFor("slips", recording, withSlips(said, 2));
    expect.soft(Math.max(added.found, replaced.found, unknown.found)).toBeLessThan(0.15);
    expect.soft(Math.min(replaced.near, unknown.near)).toBeGreaterThan(0.9);
  });

  test("silence, music, speech that is not in the text and a passage that was not read are passed over", async () => {
    const { audio, part } = interrupted();
    const unread = [...part(5), ...part(6)].map(({ word }) => ({ word, fault: "unread" }));
    const scores = await scoresFor("passages", audio, [...part(0), ...unread, ...part(1), ...part(3)]);
    expect.soft(scores.unread.found).toBe(0);
  });

  test("the text of other recordings is refused", async () => {
    const others = [...SAID].flatMap(([key, words]) => (key === keys[0] ? [] : words));
    const first = await joined([keys[0]], () => []);
    for (const text of [others, others.slice(0, 40), others.slice(40, 45)]) {
      await expect(model.align(first.recording, textOf(text))).rejects.toThrow(/does not match/);
    }
  });
});
