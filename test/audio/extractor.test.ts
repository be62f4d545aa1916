import { readFileSync } from "node:fs";
import { afterAll, describe, expect, test } from "vitest";
import {
  ArgumentError,
  ComputationError,
  DisposedError,
  LimitError,
  ShapeError,
  UnsupportedError,
} from "../../src/base/errors.js";
import {
  applyCmvn,
  computeCmvnStats,
  computeVad,
  createFbank,
  createMfcc,
  createResampleStream,
  createSlidingCmvnStream,
  createVadStream,
  readWave,
  resample,
  selectVoicedFrames,
} from "../../src/entries/audio.js";
import { createEngine } from "../../src/entries/index-node.js";
import { Engine } from "../../src/tensor/engine.js";
import { expectFeatures, readEntry, relativeError } from "../support/audio.js";

const engine = await createEngine();
afterAll(() => engine.dispose());

const wave = readWave(readFileSync("test/fixtures/features/speech8k.wav"));
const [speech] = wave.channels;
const CONFIG = { sampleFrequency: 8000, dither: 0 };
const mfcc = createMfcc(engine, CONFIG);
const plain = mfcc.compute(wave);

function computed(options, recording = wave, steps = {}, create = createMfcc) {
  using extractor = create(engine, { ...CONFIG, ...options });
  return extractor.compute(recording, steps).toArray();
}

describe("options", () => {
  test("both scales and both array types give the same features", () => {
    const unit = { ...wave, channels: [speech.map((sample) => sample / 32768)], sampleScale: "unit" };
    expect(computed({}, unit)).toEqual(plain.toArray());
    expect(computed({}, { ...wave, channels: [Int16Array.from(speech)] })).toEqual(plain.toArray());
  });

  test("channel", () => {
    expect(computed({ channel: 1 }, { ...wave, channels: [speech.toReversed(), speech] })).toEqual(plain.toArray());
  });

  test("minDuration", () => {
    const seconds = speech.length / 8000;
    expect(computed({ minDuration: seconds })).toEqual(plain.toArray());
    expect(computed({ minDuration: seconds + 0.001 })).toEqual([]);
  });

  test("subtractMean and cmvn give what apply-cmvn does", () => {
    const expected = (name) => readEntry(`test/fixtures/features/cmvn-${name}-8k.ark`);
    expectFeatures(engine.tensor(computed({ subtractMean: true })), expected("mean"));
    expectFeatures(mfcc.compute(wave, { cmvn: { stats: expected("stats"), normVars: true } }), expected("meanvar"));
  });

  test("htkCompat moves the energy last", () => {
    expect(computed({ htkCompat: true })).toEqual(plain.toArray().map(([energy, ...rest]) => [...rest, energy]));
  });

  test("without roundToPowerOfTwo, features are those of a plain float64 computation", () => {
    const mel = (hertz) => 1127 * Math.log(1 + hertz / 700);
    const step = (mel(4000) - mel(20)) / 24;
    const sum = (length, term) => Array.from({ length }, (_, i) => term(i)).reduce((total, value) => total + value);
    const rows = computed(
      { roundToPowerOfTwo: false, removeDcOffset: false, windowType: "sine" },
      wave,
      {},
      createFbank,
    );
    for (const row of [20, 75, 130]) {
      const raw = speech.subarray(80 * row);
      const frame = (i) => (raw[i] - 0.97 * raw[Math.max(0, i - 1)]) * Math.sin((Math.PI * i) / 199);
      const part = (wave, k) => sum(200, (i) => frame(i) * wave((Math.PI * i * k) / 100));
      const power = Array.from({ length: 100 }, (_, k) => part(Math.cos, k) ** 2 + part(Math.sin, k) ** 2);
      const weight = (bin, k) => Math.max(0, 1 - Math.abs((mel(40 * k) - mel(20)) / step - bin - 1));
      const exact = rows[row].map((_, bin) => Math.log(sum(100, (k) => power[k] * weight(bin, k))));
      expect(relativeError(rows[row], exact)).toBeLessThan(1e-5);
    }
  });

  test("a warp moves a tone to the bin of its frequency times the factor", () => {
    const peak = (hertz, vtlnWarp) => {
      const tone = { ...wave, channels: [speech.map((_, i) => 1000 * Math.sin((2 * Math.PI * hertz * i) / 8000))] };
      const [bins] = computed({ vtlnWarp, numMelBins: 40 }, tone, {}, createFbank);
      return bins.indexOf(Math.max(...bins));
    };
    expect(peak(1500, 1.2)).toBe(peak(1800, 1));
    expect(peak(1500, 0.8)).toBe(peak(1200, 1));
  });
});

describe("dither", () => {
  const silence = { ...wave, channels: [new Float32Array(80_000)] };

  test("has the variance asked for, and is new in every frame", () => {
    const energies = computed({ dither: 3, removeDcOffset: false }, silence).map(([energy]) => Math.exp(energy) / 200);
    expect(energies.reduce((sum, energy) => sum + energy) / energies.length / 9).toBeCloseTo(1, 1.7);
    expect(new Set(energies).size).toBeGreaterThan(0.99 * energies.length);
  });

  test("depends on the seed, and not on what was computed before", () => {
    using dithered = createMfcc(engine, { sampleFrequency: 8000 });
    const first = dithered.compute(wave).toArray();
    dithered.compute(silence);
    expect(dithered.compute(wave).toArray()).toEqual(first);
    expect(dithered.compute(wave, { seed: 1 }).toArray()).not.toEqual(first);
  });
});

test.each([
  [48000, 16000],
  [44100, 16000],
  [8000, 22050],
])("resampling from %i to %i Hz keeps a tone", (from, to) => {
  const tone = (rate) => Float32Array.from({ length: rate / 10 }, (_, i) => Math.sin((2 * Math.PI * 440 * i) / rate));
  const result = resample(engine, { channels: [tone(from)], sampleRate: from, sampleScale: "unit" }, to);
  expect(result).toMatchObject({ sampleRate: to, sampleScale: "unit" });
  expect(relativeError(result.channels[0].subarray(50, -50), tone(to).subarray(50, -50))).toBeLessThan(2e-3);
});

test("voice detection counts the loud frames in a window that the ends cut short", () => {
  const energies = engine.tensor([[9], [0], [0], [0], [9], [0], [9], [9]]);
  const voiced = computeVad(energies, { vadEnergyThreshold: 4, vadFramesContext: 1, vadProportionThreshold: 0.5 });
  expect([...voiced]).toEqual([1, 0, 0, 0, 0, 1, 1, 1]);
  expect(selectVoicedFrames(energies, voiced).toArray()).toEqual([[9], [0], [9], [9]]);
  // Half the mean of 4.5 lifts the threshold past 9.
  expect(computeVad(energies, { vadEnergyThreshold: 7 })).toEqual(new Uint8Array(8));
});

describe("memory", () => {
  const MICROPHONE = { sampleRate: 48000, sampleScale: "unit" };

  test("an extractor and its stream outlive a scope, stay the same size, and are freed by dispose", () => {
    const before = engine.memory().liveBytes;
    const made = [];
    engine.scope(() => {
      made.push(createMfcc(engine, { allowDownsample: true }));
      made.push(made[0].stream(MICROPHONE, { slidingCmvn: { minCmnWindow: 0 } }));
    });
    const [extractor, stream] = made;
    const held = engine.memory().liveBytes;
    expect(held).toBeGreaterThan(before);
    let rows = 0;
    for (let turn = 0; turn < 100; turn++) rows += engine.scope(() => stream.push(new Float32Array(4800)).shape[0]);
    expect(rows).toBe(998);
    expect(engine.memory().liveBytes).toBe(held);
    stream.dispose();
    extractor.dispose();
    expect(engine.memory().liveBytes).toBe(before);
  });

  test("nothing works after dispose, but dispose itself", async () => {
    const own = await createEngine({ backend: "js" });
    const [first, second] = [createMfcc(own, CONFIG), createMfcc(own, CONFIG)];
    const [orphan, ended, last] = [first.stream(wave), second.stream(wave), second.stream(wave)];
    first.dispose();
    expect(() => first.compute(wave)).toThrow(DisposedError);
    expect(() => orphan.push(speech)).toThrow(DisposedError);
    ended.end();
    expect(() => ended.push(speech)).toThrow(ComputationError);
    ended.dispose();
    expect(() => ended.reset()).toThrow(DisposedError);
    own.dispose();
    expect(() => last.push(speech)).toThrow(DisposedError);
    for (const owner of [first, second, orphan, last]) owner.dispose();
  });
});

test("a piece that is refused leaves the stream as it was", () => {
  using stream = mfcc.stream(wave);
  expect(() => stream.push(Float32Array.of(1, Number.NaN))).toThrow("Sample 1 is NaN");
  expect(stream.push(speech).toArray()).toEqual(plain.toArray());
});

const stats = computeCmvnStats(plain);

test.each([
  [ArgumentError, /no option "numMelbins"/, () => createMfcc(engine, { numMelbins: 40 })],
  [ArgumentError, /no option "numCeps"/, () => createFbank(engine, { numCeps: 13 })],
  [ArgumentError, /no option "sed"/, () => mfcc.compute(wave, { sed: 1 })],
  [ArgumentError, /dither must be a number from 0 up, not "0"/, () => createMfcc(engine, { dither: "0" })],
  [ArgumentError, /windowType must be one of povey/, () => createMfcc(engine, { windowType: "hann" })],
  [ArgumentError, /numCeps is 40, more than the 23/, () => createMfcc(engine, { numCeps: 40 })],
  [ArgumentError, /20 to 7600 Hz.*4000 Hz/, () => createMfcc(engine, { ...CONFIG, highFreq: 7600 })],
  [ArgumentError, /vtlnWarp of 1.1/, () => createMfcc(engine, { vtlnWarp: 1.1, lowFreq: 150 })],
  [ArgumentError, /frameLength of 0.025 ms is 0 samples/, () => createMfcc(engine, { frameLength: 0.025 })],
  [ArgumentError, /must be even/, () => createMfcc(engine, { sampleFrequency: 11025, roundToPowerOfTwo: false })],
  [LimitError, /frameShift/, () => createMfcc(engine, { frameShift: 1e9 })],
  [LimitError, /numMelBins/, () => createMfcc(engine, { numMelBins: 1e9 })],
  [LimitError, /ratio/, () => resample(engine, { ...wave, sampleRate: 1 }, 16000)],
  [LimitError, /in lowest terms/, () => resample(engine, wave, 999_983)],
  [ArgumentError, /44100 Hz.*8000 Hz.*allowDownsample/, () => mfcc.compute({ ...wave, sampleRate: 44100 })],
  [ArgumentError, /4000 Hz.*8000 Hz.*allowUpsample/, () => mfcc.stream({ ...wave, sampleRate: 4000 })],
  [ArgumentError, /needs a sampleScale/, () => mfcc.stream({ sampleRate: 8000 })],
  [ArgumentError, /A recording is/, () => mfcc.compute(speech)],
  [ArgumentError, /not an Array/, () => mfcc.stream(wave).push([1, 2])],
  [ArgumentError, /not undefined/, () => mfcc.stream(wave).push(undefined)],
  [ArgumentError, /Int16Array has/, () => mfcc.stream({ ...wave, sampleScale: "unit" }).push(new Int16Array(1))],
  [ArgumentError, /from must be/, () => createResampleStream(engine)],
  [ArgumentError, /no channel 1/, () => computed({ channel: 1 })],
  [UnsupportedError, /vadEnergyMeanScale/, () => mfcc.stream(wave, { vad: {} })],
  [UnsupportedError, /vadEnergyMeanScale/, () => createVadStream({})],
  [ShapeError, /2×3, but these are 2×14/, () => applyCmvn(plain.narrow(1, 0, 2), stats)],
  [ArgumentError, /of 0 frames/, () => applyCmvn(plain, computeCmvnStats(plain.narrow(0, 0, 0)))],
  [ShapeError, /2 decisions/, () => selectVoicedFrames(plain, [1, 0])],
  [ArgumentError, /must be a tensor/, () => computeVad(speech)],
  [
    UnsupportedError,
    /subtractMean/,
    () => {
      using extractor = createMfcc(engine, { subtractMean: true });
      extractor.stream(wave);
    },
  ],
  [
    ShapeError,
    /2 columns, but the stream's first had 13/,
    () => {
      using stream = createSlidingCmvnStream(engine);
      stream.push(plain).dispose();
      stream.push(plain.narrow(1, 0, 2));
    },
  ],
  [UnsupportedError, /use a wasm engine/, () => createMfcc(new Engine({ info: { backend: "webgpu" } }))],
])("misuse %# is refused, and leaks nothing", (type, message, misuse) => {
  const before = engine.memory().liveBytes;
  expect(misuse).toThrow(type);
  expect(misuse).toThrow(message);
  expect(engine.memory().liveBytes).toBeLessThanOrEqual(before);
});

test("a mel bin that covers no frequency has Kaldi's least energy", () => {
  const recording = readWave(readFileSync("test/fixtures/waves/clean.wav"));
  const firstFrame = (create, numMelBins) => {
    using extractor = create(engine, { numMelBins, dither: 0 });
    using features = extractor.compute(recording);
    return features.toArray()[0];
  };
  const near = (values) => values.map((value) => expect.closeTo(value, 2));
  // From compute-fbank-feats and compute-mfcc-feats.
  expect(firstFrame(createFbank, 128).slice(0, 5)).toEqual(near([8.558833, 7.636945, 11.08025, -15.94238, 10.81148]));
  expect(firstFrame(createMfcc, 128).slice(0, 4)).toEqual(near([23.40264, 104.4148, 44.25163, -105.7238]));
  // Here the first 8 bins, which are multiplied together, are all empty.
  expect(firstFrame((_, options) => createFbank(engine, { ...options, frameLength: 2 }), 1024).slice(0, 8)).toEqual(
    near(Array(8).fill(-15.94238)),
  );
});
