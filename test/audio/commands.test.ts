import { copyFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { afterAll, expect, test } from "vitest";
import { createFbank, createMfcc, readWave, waveCodec, writeWave } from "../../src/entries/audio.js";
import { createEngine } from "../../src/entries/index-node.js";
import { codecs, readArchive, writeArchive } from "../../src/entries/io.js";
import { expectFeatures, readEntry, relativeError } from "../support/audio.js";
import { bash } from "../support/cli.js";
import { scratchFolder } from "../support/files.js";

const engine = await createEngine();
afterAll(() => engine.dispose());

const FIXTURES = resolve("test/fixtures/features");
const wave = readWave(readFileSync(`${FIXTURES}/speech8k.wav`));
const [speech] = wave.channels;

/** A folder with "my speech.wav" and mfcc.conf, both for 8 kHz, and the other files given. */
function folderWith(files = {}) {
  const path = scratchFolder();
  copyFileSync(`${FIXTURES}/speech8k.wav`, path("my speech.wav"));
  copyFileSync(`${FIXTURES}/mfcc-8k.conf`, path("mfcc.conf"));
  for (const [name, contents] of Object.entries(files)) writeFileSync(path(name), contents);
  return path;
}

function expectTable(bytes, expected) {
  const entries = readArchive(bytes, codecs.matrix);
  expect(entries.map(([key]) => key)).toEqual(Object.keys(expected));
  for (const [key, matrix] of entries) expectFeatures(engine.tensor(matrix), expected[key]);
}

function featuresOf(create, options, steps) {
  using extractor = create(engine, { sampleFrequency: 8000, dither: 0, ...options });
  const features = extractor.compute(wave, steps);
  return { rows: features.shape[0], cols: features.shape[1], data: features.toTypedArray() };
}

const MFCC = readEntry(`${FIXTURES}/mfcc-8k.ark`);

test("mfcc takes one wave file, and names its entry after it", () => {
  const { bytes } = bash("stridewise mfcc --config=mfcc.conf 'my speech.wav' ark:-", folderWith()());
  expectTable(bytes, { my_speech: MFCC });
});

test("fbank takes an archive of waves from a pipe, and flags win over the config", () => {
  const path = folderWith({
    "wav.ark": writeArchive(Object.entries({ a: wave, b: wave }), waveCodec),
    "fbank.conf": "--num-mel-bins=10\n--dither=0\n",
  });
  const flags = "--num-mel-bins=23 --config=fbank.conf --sample-frequency=8000";
  const expected = readEntry(`${FIXTURES}/fbank-8k.ark`);
  expectTable(bash(`cat wav.ark | stridewise fbank ${flags} ark:- ark:-`, path()).bytes, { a: expected, b: expected });
});

test("recordings that Kaldi skips are skipped, with the reason, and left out of utt2dur", () => {
  const path = folderWith({
    "wav.scp": "fast fast.wav\ngood my speech.wav\nshort short.wav\nstereo stereo.wav\n",
    "fast.wav": writeWave({ ...wave, sampleRate: 11025 }),
    "short.wav": writeWave(wave).subarray(0, 2000),
    "stereo.wav": writeWave({ ...wave, channels: [speech, speech.toReversed()] }),
  });
  const flags = "--config=mfcc.conf --min-duration=0.5 --write-utt2dur=ark,t:utt2dur";
  const { status, bytes, stderr } = bash(`stridewise mfcc ${flags} scp:wav.scp ark:-`, path());
  expect(status).toBe(0);
  expectTable(bytes, { good: MFCC, stereo: MFCC });
  expect(readFileSync(path("utt2dur"), "utf8")).toBe("good 1.915 \nstereo 1.915 \n");
  expect(stderr).toMatch(/"fast": .*11025 Hz.*8000 Hz.*--allow-downsample/);
  expect(stderr).toMatch(/"short" is shorter than its header says.*\n.*"short": .*--min-duration/);
  expect(stderr).toMatch(/"stereo" has 2 channels/);
  expect(stderr).toMatch(/Done 2 utterances, failed for 2/);
});

test("a recording that gives no frames is not counted as done", () => {
  const path = folderWith({
    "wav.scp": "a empty.wav\nb brief.wav\nc my speech.wav\n",
    "empty.wav": writeWave({ ...wave, channels: [new Float32Array(0)] }),
    "brief.wav": writeWave({ ...wave, channels: [new Float32Array(100)] }),
  });
  const { bytes, stderr } = bash("stridewise mfcc --config=mfcc.conf scp:wav.scp ark:-", path());
  expectTable(bytes, { c: MFCC });
  expect(stderr).toMatch(/"a": .*no samples\n.*"b": .*shorter than one frame\n.*Done 1 utterance, failed for 2/);
});

test("entries that the p option passes over are counted, and each only once", () => {
  const path = folderWith({
    "wav.scp": "a gone.wav\nb my speech.wav\nc my speech.wav\nd gone.wav\n",
    "warps.scp": "b one\nc gone\n",
    one: "1\n",
  });
  const { stderr } = bash("stridewise mfcc --config=mfcc.conf --vtln-map=scp,p:warps.scp scp,p:wav.scp ark:-", path());
  expect(stderr).toMatch(/Done 1 utterance, failed for 3\n$/);
});

test("features do not appear without their utt2dur", () => {
  const path = folderWith();
  const flags = `--config=mfcc.conf --write-utt2dur="ark:| cat > /dev/null; exit 5"`;
  const { status, stderr } = bash(`stridewise mfcc ${flags} 'my speech.wav' ark:out.ark`, path());
  expect([status, stderr, existsSync(path("out.ark"))]).toEqual([1, expect.stringContaining("status 5"), false]);
});

test("a command in wav.scp runs only with --allow-commands", () => {
  const path = folderWith({ "wav.scp": "a touch ran; cat 'my speech.wav' |\n" });
  const command = "stridewise mfcc --config=mfcc.conf scp:wav.scp ark:-";
  expect(bash(command, path())).toMatchObject({ status: 1, stderr: expect.stringContaining("--allow-commands") });
  expect(existsSync(path("ran"))).toBe(false);
  expectTable(bash(`${command} --allow-commands`, path()).bytes, { a: MFCC });
});

test("an MP3 file is named, with its key, and no output appears", () => {
  const path = folderWith({ "wav.scp": "a my speech.wav\nb b.wav\n", "b.wav": "ID3\x04\0\0\0\0\0\0" });
  const { status, stderr } = bash("stridewise mfcc --config=mfcc.conf scp:wav.scp ark:out.ark", path());
  expect([status, existsSync(path("out.ark"))]).toEqual([1, false]);
  expect(stderr).toMatch(/b\.wav, key "b": This is an MP3 file/);
});

test("each speaker gets a warp from --vtln-map", () => {
  const path = folderWith({
    "wav.scp": [..."abcd"].map((key) => `${key} my speech.wav\n`).join(""),
    utt2spk: "a ann\nb bob\nc cat\nd ann\n",
    warps: "ann 0.9\nbob 1.1\n",
  });
  const flags = "--config=mfcc.conf --vtln-map=ark:warps --utt2spk=ark:utt2spk";
  const { bytes, stderr } = bash(`stridewise fbank ${flags} scp:wav.scp ark:-`, path());
  const [low, high] = [0.9, 1.1].map((vtlnWarp) => featuresOf(createFbank, { vtlnWarp }));
  expectTable(bytes, { a: low, b: high, d: low });
  expect(stderr).toMatch(/"c": its speaker "cat" has no factor in --vtln-map/);
});

test("--output-format=htk writes HTK's header and big-endian frames", () => {
  const command = "stridewise mfcc --config=mfcc.conf --output-format=htk - ark:- < 'my speech.wav'";
  const file = Buffer.from(bash(command, folderWith()()).bytes.subarray("stdin ".length));
  // 190 frames, 10 ms, 52 bytes each, MFCC with energy.
  expect(file.subarray(0, 12).toString("hex")).toBe("000000be000186a000340046");
  const data = new Float32Array(new Uint8Array(file.subarray(12).swap32()).buffer);
  expectFeatures(engine.tensor({ ...MFCC, data }), MFCC);
});

test.each([
  ["compute", "sad-stats", codecs.matrix, "", undefined],
  [
    "xvector",
    "xvector-classifier",
    codecs.vector,
    "--cmn-window=50 --vad-config=vad.conf",
    { slidingCmvn: { cmnWindow: 50, center: true }, vad: { vadEnergyThreshold: 9 } },
  ],
])("%s on audio gives what it gives on the audio's features", (command, model, codec, flags, steps) => {
  const path = folderWith({
    "feats.ark": writeArchive([["a", featuresOf(createMfcc, {}, steps)]], codecs.matrix),
    "wav.scp": "a my speech.wav\nb empty.wav\n",
    "empty.wav": writeWave({ ...wave, channels: [new Float32Array(100)] }),
    "vad.conf": "--vad-energy-threshold=9\n",
  });
  const run = (input) =>
    bash(
      `stridewise ${command} --threads=1 ${resolve("test/fixtures/cases", model, "model.raw")} ${input} ark:-`,
      path(),
    );
  const direct = run(`--mfcc-config=mfcc.conf ${flags} scp:wav.scp`);
  expect(direct.stderr).toMatch(/Done 1 utterance, failed for 1/);
  const [actual, expected] = [direct, run("ark:feats.ark")].map(({ bytes }) => readArchive(bytes, codec)[0][1]);
  expect(relativeError(actual.data ?? actual, expected.data ?? expected)).toBeLessThan(1e-4);
});

test("audio without a config is refused, with the flag that it needs", () => {
  const model = resolve("test/fixtures/cases/sad-stats/model.raw");
  const { status, stderr } = bash(`stridewise compute --threads=1 ${model} 'my speech.wav' ark:-`, folderWith()());
  expect([status, stderr]).toEqual([1, expect.stringContaining("--mfcc-config")]);
});
