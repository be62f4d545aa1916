/** Our words and times against those of native Vosk, which runs on the same speech with the same models. */

import { join } from "node:path";
import { expect, test } from "vitest";
import { compareWords } from "../../bench/harness/words.js";
import { installVosk } from "../../bench/prepare.js";
import { SAID, TRANSCRIBE, wordsFrom } from "../support/librispeech.js";
import { speechModels } from "./models.js";

const MODELS = ["english", "const", "static", "cmvn", "large"];
const FRAME_SECONDS = 0.03;
/** Our times are whole milliseconds. */
const ROUNDING_SECONDS = 0.0005;

installVosk();
const models = speechModels();
const percent = (share) => `${(100 * share).toFixed(2)}%`;

/** How far apart the two put each start and end of a word. Where the word beside it differs, so may the edge, by right. */
function edgeGaps(matches, ...transcripts) {
  const matched = new Set(matches.flat());
  const lists = transcripts.map((words) => [...words.values()].flat());
  return matches.flatMap((pair) =>
    Object.entries({ start: -1, end: 1 }).map(([edge, step]) => ({
      seconds: Math.abs(pair[0][edge] - pair[1][edge]),
      isComparable: lists.map((list, i) => list[list.indexOf(pair[i]) + step]).every((it) => !it || matched.has(it)),
    })),
  );
}

test.each(MODELS)("%s gives Vosk's words and times", { timeout: 900_000 }, async (name) => {
  const [ours, vosk] = await Promise.all(
    [TRANSCRIBE, ["bench/vosk/transcribe.cjs"]].map((command) => wordsFrom(command, join(models, name))),
  );
  const { rate: difference, matches } = compareWords(vosk, ours);
  const [ourErrors, voskErrors] = [ours, vosk].map((words) => compareWords(SAID, words).rate);
  const apart = edgeGaps(matches, vosk, ours).filter(({ seconds }) => !(seconds <= FRAME_SECONDS + ROUNDING_SECONDS));
  const mistimed = apart.filter(({ isComparable }) => isComparable);
  console.log(
    `${name}: ${percent(difference)} of words differ. Word errors: ${percent(ourErrors)}, and Vosk's ${percent(voskErrors)}.\n` +
      `Edges of ${matches.length} shared words that are over a frame apart: ${mistimed.length}, ` +
      `and ${apart.length - mistimed.length} beside a word that differs.`,
  );
  expect(difference).toBeLessThanOrEqual(0.02);
  expect(Math.abs(ourErrors - voskErrors)).toBeLessThanOrEqual(0.005);
  expect(mistimed).toEqual([]);
});
