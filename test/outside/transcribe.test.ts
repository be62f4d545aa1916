import { expect, test } from "vitest";
import { compareWords } from "../../bench/harness/words.js";
import { SAID, TRANSCRIBE, wordsFrom } from "../support/librispeech.js";

/** Native Vosk's with the same model, as `npm run test:vosk` prints it. */
const VOSK_ERROR_RATE = 0.164;

test("the English model's word error rate is within half a point of native Vosk's", async () => {
  const heard = await wordsFrom(TRANSCRIBE, "examples/data/english.tar.gz");
  expect([...heard.keys()]).toEqual([...SAID.keys()]);
  expect(Math.abs(compareWords(SAID, heard).rate - VOSK_ERROR_RATE)).toBeLessThanOrEqual(0.005);
});
