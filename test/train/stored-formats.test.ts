/**
 * Files of each format version, which every later release must open and resume. The numbers are what the runs that wrote
 * them went on to give. Never write these files again: a new version of a format gets new files beside them.
 */

import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { FormatError, UnsupportedError } from "../../src/base/errors.js";
import {
  LanguageModel,
  readCheckpoint,
  Trainer,
  trainLanguageModel,
  writeCheckpoint,
} from "../../src/entries/train.js";
import { testEngine } from "../support/training.js";

const bytesOf = (name) => readFileSync(new URL(`../fixtures/checkpoints/${name}`, import.meta.url));
const near = (values) => values.map((value) => expect.closeTo(value, 4));

const batchAt = (step) => ({
  sequences: 2,
  input: Int32Array.from({ length: 6 }, (_, i) => (i * i + step) % 5),
  target: Int32Array.from({ length: 6 }, (_, i) => (2 * i + step) % 5),
});

test.each([
  ["v1-adam.ckpt", { kind: "adam" }, [1.095958, 1.935303, 2.06357]],
  ["v1-momentum.ckpt", { kind: "sgd", momentum: 0.9 }, [1.266098, 1.803757, 1.945522]],
])("%s resumes, and every kind of slot in it counts", async (name, optimizer, expected) => {
  const engine = await testEngine();
  const lossesFrom = async (start) => {
    using trainer = new Trainer(engine, start, { tokens: true, carryState: true, learningRate: 0.05, optimizer });
    const losses = [];
    await trainer.run(batchAt, { steps: 6, onProgress: ({ loss }) => losses.push(loss) });
    return losses;
  };
  const checkpoint = readCheckpoint(bytesOf(name));
  expect(checkpoint).toMatchObject({ steps: 3, metadata: { note: "naïve" } });
  expect(await lossesFrom(checkpoint)).toEqual(near(expected));
  for (const kind of new Set(Array.from(checkpoint.slots.keys(), (slot) => slot.split(" ")[0]))) {
    const slots = new Map([...checkpoint.slots].filter(([slot]) => !slot.startsWith(kind)));
    expect(await lossesFrom({ ...checkpoint, slots }), `without ${kind}`).not.toEqual(near(expected));
  }
});

const TEXT = "the cat sat on the mat\nthe dog lay by the café\n".repeat(3);
const SETTINGS = { dim: 4, batchSize: 2, frames: 4, dropout: 0.1, initRange: 0.5, decayAfter: 1, decay: 0.9 };

test("v1-words.lm scores a text, ends its epoch as it would have, and then trains on every token", async () => {
  const engine = await testEngine();
  const resume = readCheckpoint(bytesOf("v1-words.lm"));
  expect(await new LanguageModel(engine, resume).evaluate("the dog sat on the emu")).toEqual({
    perplexity: expect.closeTo(12.291721, 4),
    tokens: 7,
    unknownTokens: 1,
  });
  const reports = [];
  const train = (options) => trainLanguageModel(engine, TEXT, { ...SETTINGS, epochs: 10, resume, ...options });
  const whole = await train({ onProgress: (progress) => reports.push(progress) });
  expect(reports.slice(0, 3).map(({ perplexity }) => perplexity)).toEqual(near([9.78818, 9.520433, 9.335621]));
  expect(reports.map(({ epoch }) => epoch)).toEqual([9, 9, 9, 10, 10, 10, 10, 10, 10]);
  expect(reports.slice(3).reduce((sum, { tokens }) => sum + tokens, 0)).toBe(42);
  expect(reports.slice(2, 4).map(({ learningRate }) => learningRate)).toEqual(near([0.9 ** 8, 0.9 ** 9]));
  for (const steps of [43, 47]) {
    expect(writeCheckpoint(await train({ resume: await train({ steps }) }))).toEqual(writeCheckpoint(whole));
  }
});

test("v2-words.lm scores a text, and resumes into the next epoch", async () => {
  const engine = await testEngine();
  const resume = readCheckpoint(bytesOf("v2-words.lm"));
  const { perplexity } = await new LanguageModel(engine, resume).evaluate("the dog sat on the emu");
  const perplexities = [perplexity];
  const onProgress = ({ perplexity }) => perplexities.push(perplexity);
  await trainLanguageModel(engine, TEXT, { ...SETTINGS, steps: 50, resume, onProgress });
  expect(perplexities).toEqual(near([7.982873, 8.865333, 9.126515, 8.545084, 9.32729]));
});

test("a later version of either format is refused as that, whatever else has changed", async () => {
  const engine = await testEngine();
  const bytes = bytesOf("v1-words.lm");
  const opening = (languageModelVersion) => () =>
    new LanguageModel(engine, { ...readCheckpoint(bytes), metadata: { languageModelVersion } });
  expect(opening(3)).toThrow(UnsupportedError);
  expect(opening(3)).toThrow(
    "The language model has format version 3, but this release of stridewise reads only up to 2",
  );
  expect(opening("1")).toThrow(FormatError);
  expect(() => readCheckpoint(bytes.with(16, 2).subarray(0, 40))).toThrow("The checkpoint has format version 2, but");
});
