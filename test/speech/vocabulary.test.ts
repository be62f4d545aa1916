import { readFileSync } from "node:fs";
import { afterAll, describe, expect, test } from "vitest";
import { ArgumentError, FormatError, LimitError, UnsupportedError } from "../../src/base/errors.js";
import { readHints, readPhrases } from "../../src/cli/transcribe/word-lists.js";
import { readWave } from "../../src/entries/audio.js";
import { createEngine } from "../../src/entries/index-node.js";
import { loadSpeechModel } from "../../src/entries/speech-node.js";
import { Decoder } from "../../src/speech/search/decoder.js";
import { bigramGrammar } from "../../src/speech/vocabulary/grammars.js";
import { MAX_LIST_CHARACTERS, Vocabularies } from "../../src/speech/vocabulary/vocabulary.js";
import { TEXT_VARIANTS } from "../support/files.js";
import { parseFst } from "../support/graphs.js";

const WORDS = ["go", "Go", "don't", "a.m.", "'em", "twenty", "one", "e-mail", "CAFÉ", "[unk]", "#0", "unsaid"];
const symbols = new Map(WORDS.map((word, i) => [i + 1, word]));
const hclg = parseFst([...WORDS.slice(0, -1).map((_, i) => `0 0 1 ${i + 1} 9`), "0"].join("\n"));
const pruning = { beam: 10, maxActive: 100, minActive: 0, latticeBeam: 2 };
const vocabularies = new Vocabularies(new Decoder({ kind: "static", hclg }, Int32Array.of(0, 0), pruning), symbols);

const heard = (text, seconds = 1) =>
  text.split(" ").map((word, i) => ({ word, start: i * seconds, end: (i + 1) * seconds, confidence: 1 / (i + 1) }));

test.each([
  ["Go go GO", "Go go go"],
  ["“Don’t   go!”", "don't go"],
  ["¿go? — (go…)", "go go"],
  ["one A.M., 'Em.", "one a.m. 'em"],
  ["_go_ **one**, “_twenty-one._”", "go one twenty one"],
  ["Twenty-one,go E-Mail:", "twenty one go e-mail"],
  ["cafe\u0301\u00a0[unk]\u200b", "CAFÉ [unk]"],
])("%s is read as %s", (typed, expected) => {
  const labels = vocabularies.lexicon.read([typed], String)[0].flatMap(({ words }) => words);
  expect(labels.map((label) => symbols.get(label)).join(" ")).toBe(expected);
});

test.each([
  ["phrases", ["go", "go Zork!"], /the word "Zork!" in "go Zork!"/],
  ["phrases", ["go 21"], /"21".*numbers as words/],
  ["phrases", ["go & go"], /"&"/],
  ["phrases", ["go * go"], /"\*"/],
  ["hints", ["zork", "go", "go blorb", "zork", { word: "x", soundsLike: "qux" }], /"zork".*also lacks "blorb", "qux"$/],
  ["hints", ["R2D2"], /"R2D2".*sounds like/],
  ["hints", ["A", "B"].map((word) => ({ word, soundsLike: "go" })), /"A" and "B" both sound like "go"/],
  ["phrases", ["#0"], /"#0"/],
  ["phrases", ["unsaid"], /"unsaid"/],
  ["phrases", ["?!"], /no words in "\?!"/],
  ["phrases", [], /empty/],
  ["phrases", "go", /must be an array/],
  ["hints", ["zork"], /"zork".*sounds like/],
  ["hints", [{ word: "zork", soundsLike: "zor go" }], /"zor"/],
  ["hints", [{ word: " ", soundsLike: "go" }], /is empty/],
  ["hints", ["go", { word: "zork" }], /item 1/],
  ["hints", [null], /item 0/],
])("%s refuses %j", (kind, list, message) => {
  expect(() => vocabularies[kind](list)).toThrow(ArgumentError);
  expect(() => vocabularies[kind](list)).toThrow(message);
});

test("a list may not be too long, and a static graph has no bigrams", () => {
  expect(() => vocabularies.hints(["go ".repeat(MAX_LIST_CHARACTERS)])).toThrow(LimitError);
  expect(() => vocabularies.bigram(["go"], () => {})).toThrow(UnsupportedError);
});

test("a result is a whole phrase as it was first listed, or nothing", () => {
  const { rewrite } = vocabularies.phrases(["go, Twenty-one !", "go twenty one", "one"]);
  expect(rewrite(heard("go twenty one"))).toEqual({
    text: "go, Twenty-one !",
    words: [
      { word: "go,", start: 0, end: 1, confidence: 1 },
      { word: "Twenty-one", start: 1, end: 3, confidence: 1 / 3 },
    ],
  });
  for (const words of [heard("go twenty"), heard("one one"), heard("one", 0.06), []]) {
    expect(rewrite(words)).toEqual({ text: "", words: [] });
  }
});

test("a new word replaces the longest run of words that sounds like one", () => {
  const { rewrite } = vocabularies.hints([
    { word: "XX", soundsLike: "twenty" },
    { word: "XXI", soundsLike: "twenty one" },
    "One",
  ]);
  expect(rewrite(heard("one twenty one twenty")).text).toBe("one XXI XX");
  expect(vocabularies.hints([])).toBeUndefined();
});

test("Vosk's bigram keeps half of each history's probability for backing off", () => {
  const { start, arcs, finals } = bigramGrammar([[7, 8], [7]]);
  const odds = (cost) => Math.round(Math.exp(cost));
  expect(start).toBe(1);
  const listed = arcs.map(({ from, to, word, cost }) => `${from}>${to} ${word} 1/${odds(cost)}`);
  expect(listed).toEqual(["1>2 7 1/5", "1>3 8 1/10", "2>3 8 1/4", "2>1 0 1/2", "3>1 0 1/2"]);
  expect([...finals.values()].map(odds)).toEqual([5, 4, 2]);
});

test("the files of the command have an entry on each line", () => {
  const text = "Ada, Grace Hopper;\tAlan\n\n stridewise = stride wise\n";
  const hints = ["Ada", "Grace Hopper", "Alan", { word: "stridewise", soundsLike: "stride wise" }];
  for (const save of Object.values(TEXT_VARIANTS)) expect(readHints(save(text))).toEqual(hints);
  expect(readPhrases(Buffer.from("Yes,  please\r\n\r\nno\t"))).toEqual(["Yes, please", "no"]);
  for (const line of ["a =", "a = b = c"]) expect(() => readHints(Buffer.from(line))).toThrow(FormatError);
});

describe("the English model", async () => {
  const engine = await createEngine();
  afterAll(() => engine.dispose());
  const model = await loadSpeechModel(engine, "examples/data/english.tar.gz");
  const wave = readWave(readFileSync("examples/data/sample.wav"));
  const ending = { ...wave, channels: [wave.channels[0].subarray(3 * wave.sampleRate)] };
  const { words } = (await model.transcribe(ending)).utterances[0];
  const text = words.map(({ word }) => word).join(" ");

  test("hears a listed phrase, and nothing where one word differs", async () => {
    const [right, wrong] = [`${text}!`, text.replace("away", "back")];
    expect((await model.transcribe(ending, { phrases: [wrong, right] })).text).toBe(right);
    expect((await model.transcribe(ending, { phrases: [wrong] })).text).toBe("");
  });

  test("hears a new word by rarer words than it would choose, with their times", async () => {
    const { utterances } = await model.transcribe(ending, { hints: [{ word: "Scentaway", soundsLike: "scent away" }] });
    const [sent, away] = words.slice(-2);
    expect(sent.word).toBe("sent");
    const [start, end] = [sent.start, away.end].map((time) => expect.closeTo(time, 1));
    expect(utterances[0].words.at(-1)).toMatchObject({ word: "Scentaway", start, end });
  });
});
