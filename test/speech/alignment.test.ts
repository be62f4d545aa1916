import { readFileSync, writeFileSync } from "node:fs";
import { afterAll, describe, expect, test } from "vitest";
import { ArgumentError, FormatError, LimitError } from "../../src/base/errors.js";
import { Random } from "../../src/base/random.js";
import { readPlainText } from "../../src/cli/subcommands/align.js";
import { createFormatter } from "../../src/cli/transcribe/documents.js";
import { readWave } from "../../src/entries/audio.js";
import { createEngine } from "../../src/entries/index-node.js";
import { loadSpeechModel, subtitleCues } from "../../src/entries/speech-node.js";
import { matchWords } from "../../src/speech/alignment/match.js";
import { MAX_TEXT_CHARACTERS } from "../../src/speech/alignment/tokens.js";
import { Aligner } from "../../src/speech/recognizer/aligner.js";
import { bash } from "../support/cli.js";
import { scratchFolder, TEXT_VARIANTS } from "../support/files.js";

const MODEL = "examples/data/english.tar.gz";
const SAMPLE = "examples/data/sample.wav";

const engine = await createEngine();
const model = await loadSpeechModel(engine, MODEL);
afterAll(() => engine.dispose());

const wordsOf = ({ utterances }) => utterances.flatMap(({ words }) => words);

describe("matching", () => {
  const random = new Random(1);
  const passage = (length) => Array.from({ length }, () => `w${Math.floor(2000 ** random.uniform())}`);
  const diagonal = (length, written, heard) => Array.from({ length }, (_, i) => [written + i, heard + i]);

  test("passes over long passages that only one side has, whatever they share by chance", () => {
    const [first, last] = [passage(20), passage(20)];
    const pairs = matchWords([...first, "a", ...passage(1100), "b", ...last], [...first, ...passage(1200), ...last]);
    expect(pairs).toEqual([...diagonal(20, 0, 0), ...diagonal(20, 1122, 1220)]);
  });

  test("keeps its place in a chorus", () => {
    const song = Array(100).fill(passage(6)).flat();
    expect(matchWords(song, song)).toEqual(diagonal(600, 0, 0));
  });

  test("takes the second reading after a false start", () => {
    const text = passage(15);
    expect(matchWords(text, [...text.slice(0, 8), "sorry", ...text])).toEqual(diagonal(15, 0, 9));
  });
});

/** Each heard word takes 0.3 s, and so does a "_", which is a pause. */
function aligned(text, speech) {
  const slots = speech.split(" ");
  const words = slots.flatMap((word, i) =>
    word === "_" ? [] : { word, start: 0.3 * i, end: 0.3 * (i + 1), confidence: 0.9 },
  );
  return new Aligner(model.shared(), text).align([{ words }], 0.3 * slots.length);
}

test.each([
  ["a number", "It was in 1984 that we met", "it was in nineteen eighty four that we met", { 1984: [0.9, 1.8] }],
  ["a wrong word", "we went to town by bus", "we went to school by bus", { town: [0.9, 1.2] }],
  ["an added word", "we all went to town", "we went to town", { all: [0.3, 0.3] }],
  ["a missing word", "we went to town", "we all went to town", {}],
  ["a compound", "The twenty-one of us", "the twenty one of us", {}],
  [
    "names around a pause",
    "We met Zorkling. Qwerp was there too",
    "we met sore cling _ _ _ warp was there too",
    { "Zorkling.": [0.6, 1.2], Qwerp: [2.1, 2.4] },
  ],
  ["a name after a stray sound", "Qwerp was there too", "oh oh _ _ _ _ warp was there too", { Qwerp: [1.8, 2.1] }],
  [
    "a name after other speech",
    "We went to town. Qwerp was there too",
    `we went to town _ ${"talk ".repeat(20)}warp was there too`,
    { Qwerp: [7.38, 7.8] },
  ],
])("with %s, the words that were not found get the times of what was said", (_, text, speech, expected) => {
  const transcript = aligned(text, speech);
  const missing = wordsOf(transcript).filter(({ confidence }) => confidence === 0);
  expect(Object.fromEntries(missing.map(({ word, start, end }) => [word, [start, end]]))).toEqual(expected);
  expect(transcript.text).toBe(text);
});

test("utterances are sentences, and each subtitle starts with its first word", () => {
  const sentences = ["A title", "— Is Dr. Brown in ?", "« No, he is\nout. »", "Good!"];
  const transcript = aligned(
    sentences.join(" ").replace(" —", "\n\n—"),
    "a title is doctor brown in no he is out good",
  );
  expect(transcript.utterances.map(({ text }) => text)).toEqual(sentences.map((it) => it.replace("\n", " ")));
  const plain = createFormatter({ key: "", jobs: [{}] }, { format: "text" });
  expect(plain.utterance(transcript.utterances[1])).toBe(`${sentences[1]}\n`);
  expect(subtitleCues(transcript).map(({ start }) => start)).toEqual([0, 0.6, 1.8, 3]);
});

test.each([
  ["sentences", "We went to town. ", "Nobody read this out. ", "Then we came home."],
  ["bare words", "we went to town ", "nobody read this out ", "then we came home"],
])("in a text of %s, a passage that was not read takes no time and has no subtitles", (_, first, unread, last) => {
  const transcript = aligned(first + unread.repeat(30) + last, "we went to town _ then we came home");
  const cues = subtitleCues(transcript).map(({ start, lines }) => [start, lines.join(" ")]);
  expect(cues).toEqual([
    [0, first.trim()],
    [1.5, last],
  ]);
  expect(wordsOf(transcript).slice(4, -4)).toMatchObject(Array(120).fill({ start: 1.2, end: 1.2, confidence: 0 }));
});

test("any text gets all its words, in order and within the recording", () => {
  const random = new Random(2);
  const pick = (list, most) => Array.from({ length: random.integer(most) }, () => list[random.integer(list.length)]);
  const known = "one two three four five six seven eight".split(" ");
  for (let round = 0; round < 40; round++) {
    const text = known.flatMap((word) => [...pick(["Zork", "42.", "Dr.", "no!", "x-y"], round % 9), word]);
    const speech = known.flatMap((word) => [word, ...pick(["_", "_", "um"], round % 7)]);
    const body = "and then we all went home to bed";
    const words = wordsOf(
      aligned(`${text.join(" ")} ${`${body} `.repeat(4)}Zork`, [...speech, body, body, body, body].join(" ")),
    );
    expect(words.slice(0, text.length).map(({ word }) => word)).toEqual(text);
    const times = [0, ...words.flatMap(({ start, end }) => [start, end]), 0.3 * (speech.length + 32) + 1e-9];
    expect(times).toEqual(times.toSorted((a, b) => a - b));
  }
});

test.each([
  ["The quick brown fox jumps over the lazy dog", ArgumentError, /does not match the recording: . of its 9 words/],
  ["and he said so, twice", ArgumentError, /does not match/],
  [" … \n", ArgumentError, /no words/],
  ["これは日本語です", ArgumentError, /knows none/],
  [["go"], ArgumentError, /must be a string/],
  ["a ".repeat(MAX_TEXT_CHARACTERS), LimitError, /at most/],
])("text %# is refused", (text, kind, message) => {
  const align = () => aligned(text, "and he went over to the window and looked out at the rain");
  expect(align).toThrow(kind);
  expect(align).toThrow(message);
});

describe("a recording", () => {
  const recording = readWave(readFileSync(SAMPLE));

  test("gives a text with slips the times that are recognised", async () => {
    const progress = [];
    const text = "Every word stays on your ZX-81, and really nothing is away!";
    const words = wordsOf(
      await model.align(recording, text, { onProgress: (it) => progress.push(it.done / it.total) }),
    );
    const heard = wordsOf(await model.transcribe(recording));
    expect(words.map(({ word, confidence }) => (confidence > 0 ? word : "?")).join(" ")).toBe(
      "Every word stays on your ? and ? nothing is away!",
    );
    expect(words[5].start).toBeCloseTo(heard[5].start, 1);
    expect(words[5].end).toBeCloseTo(heard[6].end, 1);
    expect(words.at(-1).start).toBeCloseTo(heard.at(-1).start, 1);
    expect(progress.at(-1)).toBe(1);
  });

  test("is refused if it is silent, and can be cancelled", async () => {
    await expect(model.align({ ...recording, channels: [new Int16Array(8000)] }, "go")).rejects.toThrow(/No speech/);
    await expect(model.align(recording, "go", { signal: AbortSignal.abort("stop") })).rejects.toBe("stop");
  });
});

describe("the command", () => {
  test("writes subtitles in which the text stays text", () => {
    const at = scratchFolder();
    const unread = "Nobody reads this long sentence out aloud.";
    writeFileSync(at("text"), `Every word stays on your own <b>machine</b>.\r\n${unread} And nothing is sent away.`);
    const { stdout, stderr } = bash(
      `stridewise align --format=vtt --line-length=60 ${MODEL} ${SAMPLE} ${at("text")}`,
      ".",
    );
    expect(stdout.split(/\n+[\d:.]+ --> [\d:.]+\n/)).toEqual([
      "WEBVTT",
      "Every word stays on your own &lt;b&gt;machine&lt;/b&gt;.",
      "And nothing is sent away.\n\n",
    ]);
    expect(stderr).toMatch(/Found 11 of 19 words.*\n.*7 of the words seem not to be read.*"Nobody reads/);
  });

  test("warns of the parts of a model that it does not use", () => {
    const at = scratchFolder();
    writeFileSync(at("text"), "Every word stays on your own machine and nothing is sent away.");
    const unpack = `tar -xzf ${MODEL} -C ${at("")} && mkdir ${at("english/rnnlm")} && touch ${at("english/rnnlm/final.raw")}`;
    const { status, stderr } = bash(`${unpack} && stridewise align ${at("english")} ${SAMPLE} ${at("text")}`, ".");
    expect([status, stderr]).toEqual([0, expect.stringContaining("rnnlm/ is not used")]);
  });

  test.each(Object.entries(TEXT_VARIANTS))("reads a text with %s", (_, variant) => {
    expect(readPlainText(Buffer.from(variant("Café noir.\nGo on.\n"))).match(/\S+/g)).toEqual([
      "Café",
      "noir.",
      "Go",
      "on.",
    ]);
  });

  test.each([
    [Buffer.from("1\n00:00:01,000 --> 00:00:02,000\nGo on.\n"), /are subtitles/],
    [readFileSync(SAMPLE), /Expected plain text, but this is a wave/i],
  ])("names what is not plain text", (bytes, message) => {
    expect(() => readPlainText(bytes)).toThrow(FormatError);
    expect(() => readPlainText(bytes)).toThrow(message);
  });
});
