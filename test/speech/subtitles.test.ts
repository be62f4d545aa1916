import fc from "fast-check";
import { expect, test } from "vitest";
import { formatCtm, formatSrt, formatVtt, subtitleCues } from "../../src/speech/subtitles/formats.js";

/** Each word lasts `length` seconds. A number among the words is a pause. */
function utterance(text, start = 0, length = 0.25) {
  const words = [];
  let time = start;
  for (const word of Array.isArray(text) ? text : text.split(" ")) {
    const isPause = /^[\d.]+$/.test(word);
    if (!isPause) words.push({ word, start: time, end: time + length, confidence: 0.875 });
    time += isPause ? Number(word) : length;
  }
  return { text: words.map(({ word }) => word).join(" "), start, end: time, words };
}

const transcript = (...utterances) => ({ utterances });
const linesOf = (text, options?) => subtitleCues(transcript(utterance(text)), options).map(({ lines }) => lines);

test("each format has its own layout, past the first hour too", () => {
  const two = transcript(utterance("good morning", 0.5), utterance("bye", 3723.0404));
  expect(formatSrt(two)).toBe(
    "1\n00:00:00,500 --> 00:00:01,500\ngood morning\n\n2\n01:02:03,040 --> 01:02:03,790\nbye\n\n",
  );
  expect(formatVtt(two)).toBe(
    "WEBVTT\n\n00:00:00.500 --> 00:00:01.500\ngood morning\n\n01:02:03.040 --> 01:02:03.790\nbye\n\n",
  );
  expect(formatCtm(two, "a")).toBe("a 1 0.50 0.25 good 0.88\na 1 0.75 0.25 morning 0.88\na 1 3723.04 0.25 bye 0.88\n");
  expect([formatSrt(transcript()), formatVtt(transcript()), formatCtm(transcript(), "a")]).toEqual([
    "",
    "WEBVTT\n\n",
    "",
  ]);
});

test("a long utterance breaks at its pause, and not where a cue is full", () => {
  expect(
    linesOf("after the crow flew back to the valley 0.3 the beaver counted each day that passed since he had gone"),
  ).toEqual([
    ["after the crow flew back to the valley"],
    ["the beaver counted each day", "that passed since he had gone"],
  ]);
});

test("a short pause does not break a short cue, and a long one does", () => {
  expect(linesOf("well 0.3 yes")).toEqual([["well yes"]]);
  expect(linesOf("well 1.2 yes")).toEqual([["well"], ["yes"]]);
});

test("with no pause, no word is left alone", () => {
  expect(
    linesOf("aaaa bbbb cccc dddd eeee", { lineLength: 9 })
      .map((lines) => lines.join(" ").length)
      .sort(),
  ).toEqual([14, 9]);
});

test("wide characters count twice, and accents not at all", () => {
  expect(linesOf("你好 世界", { lineLength: 8 })).toEqual([["你好", "世界"]]);
  expect(linesOf("e\u0301te\u0301 ici", { lineLength: 7 })).toHaveLength(1);
  expect(linesOf("e\u0301te\u0301 ici", { lineLength: 7 })[0]).toHaveLength(1);
});

test("cues keep every word, can be read, and never overlap, even if utterances do", () => {
  const pause = fc.constantFrom("0", "0", "0", "0.03", "0.3", "1.5");
  const words = fc.array(fc.tuple(fc.stringMatching(/^[a-z]{1,30}$/), pause), {
    minLength: 1,
    maxLength: 60,
    size: "max",
  });
  const utterances = fc.array(fc.tuple(words, fc.constantFrom(0, 0.09, 0.3, 2, 9), fc.constantFrom(-3, 0, 2)), {
    maxLength: 3,
  });
  const property = fc.property(utterances, (specs) => {
    const all = [];
    for (const [text, length, gap] of specs)
      all.push(utterance(text.flat(), Math.max(0, (all.at(-1)?.end ?? 0) + gap), length));
    const cues = subtitleCues(transcript(...all), { lineLength: 24 });
    expect(cues.flatMap(({ lines }) => lines).join(" ")).toBe(all.map(({ text }) => text).join(" "));
    const faulty = cues.filter(
      ({ start, end, lines }, i) =>
        !(start >= (cues[i - 1]?.end ?? 0) && end > start && end - start <= 7.001) ||
        lines.length > 2 ||
        lines.some((line) => line.length > 24 && line.includes(" ")),
    );
    expect(faulty).toEqual([]);
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});

test("words and keys stay text", () => {
  const odd = transcript(utterance(["<unk>", "r&b", "-->", "a\n\nb", "{\\an8}"]));
  expect(formatVtt(odd).split("\n")[3]).toBe("&lt;unk&gt; r&amp;b --&gt; a b {\\an8}");
  expect(formatSrt(odd).split("\n")[2]).toBe("<\u2060unk> r&b --\u2060> a b {\u2060\\\u2060an8}");
  expect(formatCtm(transcript(utterance(["a\nb c"])), ";;my talk\n")).toBe("_;my_talk_ 1 0.00 0.25 a_b_c 0.88\n");
});

test("bad arguments are named", () => {
  expect(() => formatSrt("text")).toThrow("A transcript's utterances must be an array");
  expect(() => formatVtt(transcript(), { lineLength: 0 })).toThrow("lineLength must be");
  expect(() => formatSrt(transcript(), { width: 30 })).toThrow("width");
  expect(() => formatCtm(transcript())).toThrow("The key of a CTM must be a string");
});
