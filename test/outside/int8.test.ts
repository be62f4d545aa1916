import { expect, test } from "vitest";
import { compareWords } from "../../bench/harness/words.js";
import { SAID, TRANSCRIBE, wordsFrom } from "../support/librispeech.js";

test("int8 adds at most half a point of word errors", { timeout: 300_000 }, async () => {
  const [exact, rounded] = await Promise.all(
    ["float32", "int8"].map((it) => wordsFrom([...TRANSCRIBE, `--precision=${it}`], "examples/data/english.tar.gz")),
  );
  expect(rounded).not.toEqual(exact);
  expect(compareWords(SAID, rounded).rate - compareWords(SAID, exact).rate).toBeLessThanOrEqual(0.005);
});
