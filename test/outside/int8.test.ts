import { expect, test } from "vitest";
import { compareWords } from "../../bench/harness/words.js";
import { SAID, TRANSCRIBE, wordsFrom } from "../support/librispeech.js";

test("int8 adds at most half a point of word errors", { timeout: 300_000 }, async () => {
  const wordsIn = (precision) =>
    wordsFrom([...TRANSCRIBE, "--threads=1", `--precision=${precision}`], "examples/data/english.tar.gz");
  const [exact, rounded] = await Promise.all(["float32", "int8"].map(wordsIn));
  expect(rounded).not.toEqual(exact);
  expect(compareWords(SAID, rounded).rate - compareWords(SAID, exact).rate).toBeLessThanOrEqual(0.005);
});
