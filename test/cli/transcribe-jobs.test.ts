/** The inputs, order and outputs of `transcribe`, with a stand-in for the model. */

import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { Session } from "../../src/cli/session.js";
import { listDocuments } from "../../src/cli/transcribe/documents.js";
import { listJobs } from "../../src/cli/transcribe/jobs.js";
import { Progress } from "../../src/cli/transcribe/progress.js";
import { runJobs } from "../../src/cli/transcribe/run-jobs.js";
import { readSegments } from "../../src/cli/transcribe/segments.js";
import { checkOutputs, writeDocuments } from "../../src/cli/transcribe/write-documents.js";
import { KaldiReader } from "../../src/io/kaldi/reader.js";
import { readChannels } from "../../src/speech/audio/wave/wave.js";
import { scratchFolder, TEXT_VARIANTS } from "../support/files.js";
import { wave } from "../support/waves.js";

/** Each sample is a second long, and is heard as the letter of its code. */
const saying = (...texts) => wave({ rate: 1, channels: texts.map((text) => [...Buffer.from(text)]) });

function transcriber(delay) {
  let start = 0;
  return {
    async push({ format, bytes }, channel = 0) {
      await setTimeout(delay);
      const word = String.fromCharCode(readChannels(new KaldiReader(bytes), format, bytes.length)[channel][0]);
      const span = { start, end: ++start };
      return [{ text: word, ...span, words: [{ word, ...span, confidence: 1 }] }];
    },
    async end() {
      start = 0;
      return [];
    },
  };
}

/** Each @ in an argument or a text file stands for the folder. The first transcriber is the slow one. */
async function run(files, names, { threads = 2, segments = "", outputDir = "", ...flags } = {}, at = scratchFolder()) {
  const placed = (text) => text.replaceAll("@", `${at()}/`);
  for (const [name, contents] of Object.entries(files)) {
    mkdirSync(dirname(at(name)), { recursive: true });
    writeFileSync(at(name), typeof contents === "string" ? placed(contents) : contents);
  }
  let [stdout, stderr] = ["", ""];
  const terminal = { say: (message) => (stderr += `${message}\n`), progress() {} };
  const session = new Session(terminal, { verbose: 0 }, new AbortController().signal);
  session.print = async (text) => {
    stdout += text;
  };
  const options = { format: "text", withKeys: true, lineLength: 42, outputDir: placed(outputDir), ...flags };
  const work = async () => {
    const documents = listDocuments(await listJobs(names.map(placed), placed(segments), session), options.format);
    checkOutputs(documents, options, session);
    const transcribers = [5, 0].slice(0, threads).map(async (delay) => transcriber(delay));
    const jobs = documents.flatMap(({ jobs }) => jobs);
    await writeDocuments(documents, runJobs(jobs, transcribers, undefined, session), options, session);
  };
  const error = await session.run(work).catch(({ message }) => message);
  const plain = (text) => text?.replaceAll(`${at()}/`, "@");
  const written = () =>
    Object.fromEntries(readdirSync(at("out")).map((it) => [it, readFileSync(at(`out/${it}`), "utf8")]));
  return { stdout: plain(stdout), stderr: plain(stderr), error: plain(error), written };
}

const FILES = { "a.wav": saying("abcdef"), "my b.wav": saying("x"), "empty.wav": saying("") };
const TABLE = { ...FILES, "two.wav": saying("lm", "rs"), "wav.scp": "a @a.wav\nb @my b.wav\ntwo @two.wav\n" };

test("results and messages keep the order of the input, and a bad file loses only its own", async () => {
  const names = ["@a.wav", "@gone.wav", "@empty.wav", "@my b.wav"];
  const { written, ...result } = await run(FILES, names);
  expect(result).toEqual({
    stdout: "a a b c d e f\nempty\nmy_b x\n",
    stderr: `error: Failed for "gone": Cannot read @gone.wav: no such file or directory\nwarning: "empty": it has no samples\n`,
    error: "Done 3, failed for 1",
  });
  expect(await run(FILES, names, { threads: 1 })).toMatchObject(result);
});

test('with the "p" option a failure is a warning, unless nothing is done', async () => {
  const files = { ...FILES, "some.scp": "gone @gone.wav\nb @my b.wav\n", "none.scp": "gone @gone.wav\n" };
  expect(await run(files, ["scp,p:@some.scp"])).toMatchObject({ stdout: "b x\n", error: undefined });
  expect(await run(files, ["@some.scp"])).toMatchObject({ stdout: "b x\n", error: "Done 1, failed for 1" });
  expect((await run(files, ["scp,p:@none.scp"])).error).toBe("Done 0, failed for 1");
});

test("JSON has a line for each recording, which is whole even after a failure", async () => {
  const { stdout } = await run({ 'say "a".wav': saying('"b') }, ['@say "a".wav', "@gone.wav"], { format: "json" });
  expect(stdout.trim().split("\n").map(JSON.parse)).toMatchObject([
    { key: 'say "a"', text: '" b', utterances: [{ text: '"', start: 0 }, { words: [{ word: "b", end: 2 }] }] },
    { key: "gone", text: "", utterances: [], error: expect.stringContaining("no such file") },
  ]);
});

test("segments may overlap, come in any order and name a channel, and times are the recording's", async () => {
  const files = { ...TABLE, segments: "late a 4 -1\nearly a 1 3\nright two 1 2 1\nagain a 2 5\n" };
  const inFormat = async (format) => (await run(files, ["scp:@wav.scp"], { segments: "@segments", format })).stdout;
  expect(await inFormat("text")).toBe("late e f\nearly b c\nright s\nagain c d e\n");
  expect(await inFormat("ctm")).toMatch(/^a 1 4.00 1.00 e 1.00\n(?:.*\n){3}two 2 1.00 1.00 s 1.00\n/);
  const first = JSON.parse((await inFormat("jsonl")).split("\n")[0]);
  expect(first).toMatchObject({ key: "late", recording: "a", start: 4, words: [{ start: 4, end: 5 }] });
});

test("a segment that its recording does not hold fails alone", async () => {
  const segments = "s1 a 9 10\ns2 nobody 0 1\ns3 a 0 1 1\ns4 a 5 8\n";
  const { stdout, stderr, error } = await run({ ...TABLE, segments }, ["@wav.scp"], { segments: "@segments" });
  expect([stdout, error]).toEqual(["s4 f\n", "Done 1, failed for 3"]);
  expect(stderr).toMatch(/"s1".*ends at 6.00 s\n.*"s2".*"nobody".*\n.*"s3".*channel 1.*\nwarning: "s4".*ends at 8 s/);
});

test.each(Object.entries(TEXT_VARIANTS))("a segments file reads the same with %s", (_, save) => {
  expect(readSegments(save("a r 0.5 1.25\nb\tr  2 -1 0\n"))).toEqual([
    { key: "a", recording: "r", start: 0.5, end: 1.25 },
    { key: "b", recording: "r", start: 2, end: Infinity, channel: 0 },
  ]);
});

test.each([
  ["b r 1", "Expected a key, a recording"],
  ["b r 1,5 2", "decimal comma"],
  ["b r 2 1", "cannot go from 2 s to 1 s"],
  ["b r 1 2 A", "Expected a channel"],
  ["a r 1 2", "appears twice"],
])("the segment %s is refused", (line, message) => {
  expect(() => readSegments(Buffer.from(`a r 0 1\n${line}`))).toThrow(new RegExp(`ine 2: .*${message}`));
});

test("subtitles get a file for each recording, and a failure leaves an older file alone", async () => {
  const files = { ...TABLE, segments: "s1 a 4 5\ns2 b 0 1\ns3 a 1 2\ns4 gone 0 1\n", "out/gone.srt": "older" };
  const flags = { format: "srt", segments: "@segments" };
  expect((await run(files, ["@wav.scp"], flags)).error).toContain("give --output-dir");
  expect((await run(files, ["@wav.scp"], { ...flags, outputDir: "@out" })).written()).toEqual({
    "a.srt": "1\n00:00:01,000 --> 00:00:02,500\nb\n\n2\n00:00:04,000 --> 00:00:05,500\ne\n\n",
    "b.srt": "1\n00:00:00,000 --> 00:00:01,500\nx\n\n",
    "gone.srt": "older",
  });
});

test("no key leads out of the folder, and no two share a file", async () => {
  const flags = { outputDir: "@out", withKeys: false };
  const files = { ...FILES, "odd.scp": "../b @my b.wav\n..%2Fb @empty.wav\n", "case.scp": "b @a.wav\nB @a.wav\n" };
  const { written } = await run(files, ["@odd.scp", "@my b.wav"], flags);
  expect(written()).toEqual({ "..%2Fb.txt": "x\n", "..%252Fb.txt": "", "my b.txt": "x\n" });
  expect((await run(files, ["@case.scp"], flags)).error).toContain('Two outputs would be named "b.txt"');
});

test("files of one name are told apart by their paths, and a file's name is never a command", async () => {
  const files = { "1/a.wav": saying("p"), "2/a.wav": saying("q"), "true |": saying("r") };
  const { stdout } = await run(files, ["@1/a.wav", "@2/a.wav", "@true |"]);
  expect(stdout).toBe("@1/a.wav p\n@2/a.wav q\ntrue_| r\n");
});

test("an output that is also an input is refused before anything is written", async () => {
  const at = scratchFolder();
  mkdirSync(at("out"));
  symlinkSync(at("my b.wav"), at("out/a.txt"));
  const { error } = await run(FILES, ["@a.wav", "@my b.wav"], { outputDir: "@out" }, at);
  expect(error).toContain("it is also an input");
  expect(readFileSync(at("my b.wav"))).toEqual(FILES["my b.wav"]);
});

test.each([
  [["@a.wav", "@a.wav"], "among the inputs twice"],
  [["-", "@stdin.scp"], "Standard input can be read only once"],
  [["@pipe.scp"], "--allow-commands"],
  [["ark:@a.wav"], "give its script"],
  [["@empty.scp"], "no entries"],
])("%j is refused", async (names, message) => {
  const files = { ...FILES, "stdin.scp": "a -\n", "pipe.scp": "a cat @a.wav |\n", "empty.scp": "\n" };
  expect((await run(files, names)).error).toContain(message);
});

test("the bar counts finished jobs and the parts of running ones, and live audio has none", () => {
  const [progress, job] = [new Progress(2), {}];
  progress.advance(job, 3661);
  expect(String(progress)).toBe("1:01:01 of audio");
  progress.finish(job);
  progress.advance({}, 5, 10);
  expect(String(progress)).toMatch(/^\[#{18}-{6}\] 75% {2}1\/2, 1:01:06 of audio, 0:00:0\d left$/);
});
