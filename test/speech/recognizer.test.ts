import { readFileSync } from "node:fs";
import fc from "fast-check";
import { afterAll, describe, expect, test } from "vitest";
import { Random } from "../../src/base/random.js";
import { readWave, resample } from "../../src/entries/audio.js";
import {
  ArgumentError,
  createEngine,
  DisposedError,
  OutOfMemoryError,
  StridewiseError,
} from "../../src/entries/index-node.js";
import { loadSpeechModel } from "../../src/entries/speech-node.js";
import { MAX_UTTERANCE_SECONDS } from "../../src/speech/recognizer/options.js";
import { TINY_EXTRACTOR, tinyAcousticModel, tinyModel } from "../support/graphs.js";
import { changeSetting, testMutations } from "../support/mutate.js";
import { SAMPLE_TEXT } from "../support/sample.js";

const engine = await createEngine();
afterAll(() => engine.dispose());

const RATE = 16000;
const FORMAT = { sampleRate: RATE, sampleScale: "int16" } as const;
const mono = (samples) => ({ ...FORMAT, channels: [samples] });
const silence = (seconds) => new Int16Array(seconds * RATE);

const waveFile = readFileSync("examples/data/sample.wav");
const speech = Int16Array.from(readWave(waveFile).channels[0]);

/** Pushes pieces whose sizes repeat, and ends. */
function pushAll(recognizer, samples, sizes = [samples.length]) {
  const utterances = [];
  for (let at = 0, turn = 0; at < samples.length; at += sizes[turn++ % sizes.length]) {
    utterances.push(...recognizer.push(samples.subarray(at, at + sizes[turn % sizes.length])));
  }
  return [...utterances, ...recognizer.end()];
}

describe("the English model", async () => {
  const model = await loadSpeechModel(engine, "examples/data/english.tar.gz");

  test("gives the words and times of the sample, and the same to a live recogniser", async () => {
    const progress = [];
    const { text, utterances } = await model.transcribe(mono(speech), { onProgress: (it) => progress.push(it) });
    expect(text).toBe(SAMPLE_TEXT);
    expect(utterances).toMatchObject([{ text, start: 0.45, end: expect.closeTo(4.36, 1) }]);
    expect(progress.slice(-3)).toEqual([4.6, 4.8, 4.825].map((done) => ({ done, total: 4.825 })));

    using recognizer = model.recognizer(FORMAT);
    expect(recognizer.partial()).toBeUndefined();
    expect(recognizer.push(speech.subarray(0, 2 * RATE))).toEqual([]);
    expect(recognizer.partial().text).toMatch(/^every word/);
    expect(pushAll(recognizer, speech.subarray(2 * RATE), [777])).toEqual(utterances);
  });

  test("hears floats at 44.1 kHz on the right alone", async () => {
    const right = resample(engine, mono(speech), 44100).channels[0].map((sample) => sample / 32768);
    const channels = [new Float32Array(right.length), right];
    expect((await model.transcribe({ channels, sampleRate: 44100, sampleScale: "unit" })).text).toBe(SAMPLE_TEXT);
  });

  test("hears nothing in digital silence, and the speech after it as well as ever", async () => {
    const padded = silence(35);
    padded.set(speech, 30 * RATE);
    expect((await model.transcribe(mono(padded))).utterances).toMatchObject([{ text: SAMPLE_TEXT, start: 30.45 }]);
  });

  test("hears nothing in the faint buzz of mains, but hears speech that is fainter still", async () => {
    const buzz = Int16Array.from({ length: 2 * RATE }, (_, i) => 200 * (((i * 120) / RATE) % 1) - 100);
    using recognizer = model.recognizer(FORMAT);
    expect([recognizer.push(buzz), recognizer.partial(), recognizer.end()]).toEqual([[], undefined, []]);
    expect((await model.transcribe(mono(speech.map((sample) => sample / 60)))).text).toBe(SAMPLE_TEXT);
  });
});

/** Its words mean nothing, but depend on every stage: dither, online CMVN, the i-vector and endpoints each second. */
function loadTiny(changes = {}, on = engine) {
  const files = tinyModel({
    ...TINY_EXTRACTOR,
    "am/final.mdl": tinyAcousticModel({ ivectorDim: 2 }),
    "am/global_cmvn.stats": TINY_EXTRACTOR["ivector/global_cmvn.stats"],
    "conf/model.conf": `${TINY_OPTIONS}--endpoint.rule5.min-utterance-length=1\n`,
    ...changes,
  });
  return loadSpeechModel(on, files);
}
const TINY_OPTIONS =
  "--acoustic-scale=1\n--lattice-beam=1\n--frame-subsampling-factor=3\n--endpoint.silence-phones=1\n";

describe("a recogniser", async () => {
  const model = await loadTiny();
  const samples = speech.subarray(RATE / 2, 3 * RATE + 11);
  const { utterances } = await model.transcribe(mono(samples));
  const bytes = Buffer.from(samples.slice().buffer);
  const unit = Float32Array.from(samples, (sample) => sample / 32768);

  test("gives the same result however its audio is sliced and stored", () => {
    expect(utterances.length).toBeGreaterThan(1);
    const stereo = Float32Array.from({ length: 2 * unit.length }, (_, i) => (i % 2) * 2 * unit[i >> 1]);
    const inputs = fc.constantFrom(
      [samples, FORMAT],
      [bytes, FORMAT],
      [unit, { ...FORMAT, sampleScale: "unit" }],
      [stereo, { ...FORMAT, sampleScale: "unit", channels: 2 }],
    );
    const sizes = fc.array(fc.nat(9000), { maxLength: 4 }).map((list) => [...list, 333]);
    const property = fc.property(inputs, sizes, ([input, format], sizes) => {
      using recognizer = model.recognizer(format);
      expect(pushAll(recognizer, input, sizes)).toEqual(utterances);
    });
    fc.assert(property, { seed: 1, numRuns: 16 });
  });

  test("is not disturbed by another, by a scope or by its past", () => {
    using first = engine.scope(() => model.recognizer(FORMAT));
    using second = model.recognizer(FORMAT);
    first.push(Buffer.concat([bytes, Buffer.of(1)]));
    first.reset();
    const early = engine.scope(() => first.push(samples.subarray(0, 20000)));
    expect(pushAll(second, samples)).toEqual(utterances);
    expect([...early, ...pushAll(first, samples.subarray(20000))]).toEqual(utterances);
  });

  test.each([
    ["int16", Float32Array.of(1, NaN), /^Sample 1 is NaN$/],
    ["unit", Float32Array.of(-Infinity), /^Sample 0 is -Infinity$/],
    ["int16", Float32Array.from(speech, (sample) => sample / 32768), /fractions within ±1.*use "unit"/],
    ["int16", Float32Array.of(2 ** 30), /sampleScale "int16" says that samples reach only ±32768/],
    ["unit", Float32Array.from(samples), /sampleScale "unit" says that samples reach only ±1/],
    ["unit", samples, /16-bit samples have the sampleScale "int16"/],
    ["unit", Buffer.of(1, 2, 3), /16-bit samples have the sampleScale "int16"/],
    ["int16", Buffer.from(Float32Array.from(samples, (sample) => sample / 32768).buffer), /32-bit floats/],
    ["int16", waveFile, /wave file.*readWave/],
    ["int16", [1, 2], /must be an Int16Array/],
    ["int16", undefined, /must be an Int16Array/],
  ])("on the %s scale refuses bad input %#, and goes on as if it had not come", (sampleScale, bad, message) => {
    using recognizer = model.recognizer({ sampleRate: RATE, sampleScale });
    for (const expected of [ArgumentError, message]) expect(() => recognizer.push(bad)).toThrow(expected);
    expect(pushAll(recognizer, sampleScale === "unit" ? unit : bytes)).toEqual(utterances);
  });

  test("is not changed by empty slices", () => {
    using recognizer = model.recognizer(FORMAT);
    recognizer.push(Buffer.alloc(0));
    expect(() => recognizer.push(waveFile)).toThrow(/wave file/);
    recognizer.push(bytes.subarray(0, 1));
    recognizer.push(silence(0));
    expect(pushAll(recognizer, bytes.subarray(1))).toEqual(utterances);
  });

  test("takes a faint start, but not a recording that is faint to its end", () => {
    using recognizer = model.recognizer(FORMAT);
    recognizer.push(unit);
    expect(() => recognizer.end()).toThrow(/use "unit"/);
    expect(pushAll(recognizer, samples).at(-1).end).toBeGreaterThan(4);
  });

  test.each([
    [undefined, /needs a sampleScale/],
    [{ sampleScale: "unit" }, /sampleRate must be/],
    [{ ...FORMAT, channels: 0 }, /channels must be/],
    [{ ...FORMAT, sampleRate: 10 }, /past the limit/],
    [{ ...FORMAT, rate: 1 }, /no option "rate"/],
  ])("refuses the options %j", (options, message) => expect(() => model.recognizer(options)).toThrow(message));

  test("answers calls in any order with a result or a typed error", () => {
    const calls = fc.constantFrom(
      ...[samples.subarray(0, 7000), silence(0), Buffer.of(1)].map((piece) => (it) => it.push(piece)),
      ...["partial", "end", "reset", "dispose"].map((name) => (it) => it[name]()),
    );
    const { liveBytes } = engine.memory();
    const property = fc.property(fc.array(calls, { maxLength: 8 }), (sequence) => {
      using recognizer = model.recognizer({ ...FORMAT, sampleRate: 8000 });
      for (const call of sequence) {
        try {
          call(recognizer);
        } catch (error) {
          if (!(error instanceof StridewiseError)) throw error;
        }
      }
    });
    fc.assert(property, { seed: 2, numRuns: 40 });
    expect(engine.memory().liveBytes).toBe(liveBytes);
  });

  test("keeps time and memory over minutes of noise, with frames that are no whole number of milliseconds", async () => {
    const rate = 2205;
    const never = [1, 2, 3, 4, 5].map((rule) => `--endpoint.rule${rule}.min-utterance-length=1e9\n`).join("");
    using slow = await loadTiny({
      "conf/mfcc.conf": `--num-ceps=3\n--num-mel-bins=5\n--sample-frequency=${rate}\n--frame-shift=20\n`,
      "conf/model.conf": `${TINY_OPTIONS}${never}--lattice-beam=0.00001`,
    });
    using recognizer = slow.recognizer({ sampleRate: rate, sampleScale: "int16" });
    const random = new Random(3);
    const noise = Int16Array.from({ length: 65 * rate }, (_, i) => (random.uniform() - 0.5) * 10 ** ((i / 500) % 4));
    const ended = [];
    const used = [0, 1].map(() => {
      ended.push(...recognizer.push(noise));
      return engine.memory().liveBytes;
    });
    expect(used[1]).toBeLessThan(used[0] + 1000);
    expect(ended).toHaveLength(1);
    expect(Math.abs(ended[0].end - MAX_UTTERANCE_SECONDS)).toBeLessThan(1);
    // A frame is 44 samples, which is less than 20 ms, and a row of scores is three frames.
    const rows = [...ended, ...recognizer.end()].flatMap(({ words }) => words.map(({ start }) => (start * rate) / 132));
    expect(rows.at(-1)).toBeGreaterThan(2100);
    expect(rows.filter((row) => Math.abs(row - Math.round(row)) > 0.01)).toEqual([]);
  });

  test("that runs out of memory says so, and can be reset", async () => {
    using small = await createEngine({ maxMemoryBytes: 2 ** 22 });
    using recognizer = (await loadTiny({}, small)).recognizer(FORMAT);
    small.scope(() => {
      for (let length = 2 ** 20; length >= 1; length /= 2) {
        expect(() => {
          for (;;) small.zeros([length]);
        }).toThrow(OutOfMemoryError);
      }
      expect(() => recognizer.push(samples)).toThrow(OutOfMemoryError);
    });
    expect(() => recognizer.push(samples)).toThrow(/call reset/);
    recognizer.reset();
    expect(pushAll(recognizer, samples)).toEqual(utterances);
  });
});

describe("transcribe", async () => {
  const model = await loadTiny();

  test.each([0, 1, 399, 3 * RATE])("hears nothing in %d samples of digital silence", async (length) => {
    expect(await model.transcribe(mono(new Int16Array(length).fill(3)))).toEqual({ text: "", utterances: [] });
  });

  test.each([
    [mono(Float32Array.from(speech, (sample, i) => (i === 70000 ? NaN : sample))), {}, /Sample 70000 is NaN/],
    [mono(Float32Array.from(speech, (sample) => sample / 32768)), {}, /use "unit"/],
    [speech, {}, /A recording is/],
    [mono(speech), { onProgress: 1 }, /onProgress must be a function/],
    [mono(speech), { onUtterance: 1 }, /onUtterance must be a function/],
  ])("refuses bad arguments %#", (recording, options, message) =>
    expect(model.transcribe(recording, options)).rejects.toThrow(message),
  );

  test("stops when it is aborted, and frees what it held", async () => {
    await model.transcribe(mono(speech));
    const { liveBytes } = engine.memory();
    const controller = new AbortController();
    const onProgress = ({ done }) => (done === 0.2 ? controller.abort(new Error("Enough")) : expect.unreachable());
    await expect(model.transcribe(mono(speech), { onProgress, signal: controller.signal })).rejects.toThrow("Enough");
    expect(engine.memory().liveBytes).toBe(liveBytes);
  });
});

test("a model that does not fit in the engine is refused, and leaves nothing behind", async () => {
  using small = await createEngine({ maxMemoryBytes: 2 ** 21 });
  const loading = loadSpeechModel(small, "examples/data/english.tar.gz");
  for (const expected of [OutOfMemoryError, /does not fit in the engine/])
    await expect(loading).rejects.toThrow(expected);
  expect(small.memory().liveBytes).toBe(0);
});

test.each(["model", "engine"])("after the %s is disposed, every call says so", async (which) => {
  using own = await createEngine();
  const model = await loadTiny({}, own);
  const recognizer = model.recognizer({ ...FORMAT, sampleRate: 8000 });
  recognizer.push(speech);
  const pending = model.transcribe(mono(speech));
  (which === "model" ? model : own).dispose();
  await expect(pending).rejects.toThrow(DisposedError);
  for (const call of ["push", "partial", "end", "reset"]) expect(() => recognizer[call](speech)).toThrow(DisposedError);
  expect(() => model.recognizer(FORMAT)).toThrow(DisposedError);
  recognizer.dispose();
  model.dispose();
  if (which === "model") expect(own.memory().liveBytes).toBe(0);
});

for (const [name, text] of Object.entries({
  "conf/model.conf": `${TINY_OPTIONS}--frames-per-chunk=21\n--extra-left-context-initial=2\n--max-active=50\n--beam=9\n`,
  "conf/mfcc.conf": "--num-ceps=3\n--sample-frequency=8000\n--frame-shift=10\n--frame-length=25\n--dither=1\n",
})) {
  const recognize = async (bytes) => {
    using model = await loadTiny({ [name]: bytes });
    await model.transcribe(mono(speech.subarray(RATE, 1.5 * RATE)));
  };
  testMutations(`recognition with a model's ${name}`, [text], recognize, { rounds: 12, damage: changeSetting });
}
