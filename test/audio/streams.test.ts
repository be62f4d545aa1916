import { readFileSync } from "node:fs";
import fc from "fast-check";
import { afterAll, describe, expect, test } from "vitest";
import {
  applyOnlineCmvn,
  applySlidingCmvn,
  computeCmvnStats,
  computeVad,
  createFbank,
  createMfcc,
  createOnlineCmvnStream,
  createResampleStream,
  createSlidingCmvnStream,
  createVadStream,
  readWave,
  resample,
  selectVoicedFrames,
} from "../../src/entries/audio.js";
import { createEngine } from "../../src/entries/index-node.js";
import { inChunks } from "../support/files.js";

const engine = await createEngine();
afterAll(() => engine.dispose());

const wave = readWave(readFileSync("test/fixtures/features/speech8k.wav"));
const [speech] = wave.channels;
const mono = (samples, sampleRate = 8000) => ({ channels: [samples], sampleRate, sampleScale: "int16" });
const features = (() => {
  using mfcc = createMfcc(engine, { sampleFrequency: 8000, numCeps: 3 });
  return mfcc.compute(wave);
})();

const numbers = (result) => (ArrayBuffer.isView(result) ? result : result.toTypedArray());
const bytesOf = (result) => new Uint8Array(numbers(result).slice().buffer);

/** Pushes the pieces that `slice` cuts, with sizes that repeat, and checks that they give exactly `whole`. */
function expectSameInPieces(whole, stream, length, sizes, slice) {
  const results = [];
  for (let at = 0, turn = 0; at < length; turn++) {
    const size = Math.min(sizes[turn % sizes.length], length - at);
    results.push(stream.push(slice(at, size)));
    at += size;
  }
  results.push(stream.end());
  expect(Buffer.concat(results.map(bytesOf)).equals(bytesOf(whole))).toBe(true);
  stream.dispose();
}

/** Cuts pieces into one buffer that is used again, as a sound card does. */
function throughOneBuffer(samples) {
  const buffer = new Float32Array(samples.length);
  return (at, size) => {
    buffer.fill(-1).set(samples.subarray(at, at + size));
    return buffer.subarray(0, size);
  };
}

const sizesUpTo = (max) => fc.array(fc.nat(max), { maxLength: 5 }).map((sizes) => [...sizes, 1 + (max >> 5)]);
const check = (numRuns, ...parts) => fc.assert(fc.property(...parts), { seed: 6, numRuns });

const slidingOptions = fc.record({
  cmnWindow: fc.integer({ min: 1, max: 60 }),
  minCmnWindow: fc.nat(80),
  center: fc.boolean(),
  normVars: fc.boolean(),
});
const vadOptions = fc.record({
  vadEnergyMeanScale: fc.constant(0),
  vadEnergyThreshold: fc.integer({ min: 15, max: 20 }),
  vadFramesContext: fc.nat(40),
});

describe("however the input is sliced, the result is the same to the bit", () => {
  test("features", () => {
    const config = fc.record({
      sampleFrequency: fc.constantFrom(8000, 8000, 6000, 16000),
      frameLength: fc.constantFrom(25, 16, 20.25),
      frameShift: fc.constantFrom(10, 3.2, 45),
      snipEdges: fc.boolean(),
      roundToPowerOfTwo: fc.boolean(),
      dither: fc.constantFrom(0, 1),
      minDuration: fc.constantFrom(0, 0.05),
      numMelBins: fc.constant(13),
      allowDownsample: fc.constant(true),
      allowUpsample: fc.constant(true),
    });
    const steps = fc.record({ seed: fc.nat(), slidingCmvn: slidingOptions, vad: vadOptions }, { requiredKeys: [] });
    const lengths = fc.oneof(fc.nat(500), fc.constant(speech.length));
    check(
      40,
      fc.constantFrom(createMfcc, createFbank),
      config,
      steps,
      lengths,
      sizesUpTo(4000),
      (create, options, extra, length, sizes) => {
        fc.pre(
          options.roundToPowerOfTwo || Math.trunc(options.sampleFrequency * 0.001 * options.frameLength) % 2 === 0,
        );
        using extractor = create(engine, options);
        const samples = speech.subarray(0, length);
        const whole = extractor.compute(mono(samples), extra);
        expectSameInPieces(whole, extractor.stream(wave, extra), length, sizes, throughOneBuffer(samples));
      },
    );
  });

  test("resampling", () => {
    const rate = fc.constantFrom(8000, 11025, 16000, 44100, 48000);
    check(40, rate, rate, fc.nat(5000), sizesUpTo(2000), (from, to, length, sizes) => {
      const samples = speech.subarray(2000, 2000 + length);
      const [whole] = resample(engine, mono(samples, from), to).channels;
      expect(whole.length).toBe(Math.ceil((length * to) / from));
      expectSameInPieces(whole, createResampleStream(engine, { from, to }), length, sizes, throughOneBuffer(samples));
    });
  });

  const rowsOf = (at, size) => features.narrow(0, at, size);

  test("sliding CMVN", () => {
    check(60, slidingOptions, fc.nat(150), sizesUpTo(70), (options, rows, sizes) => {
      const whole = applySlidingCmvn(rowsOf(0, rows), options);
      expectSameInPieces(whole, createSlidingCmvnStream(engine, options), rows, sizes, rowsOf);
    });
  });

  test("online CMVN", () => {
    const stats = computeCmvnStats(features);
    const frames = fc.integer({ min: 1, max: 60 });
    const speakerStats = fc.constantFrom(undefined, computeCmvnStats(rowsOf(0, 9)));
    const onlineOptions = fc.record({ cmnWindow: frames, globalFrames: frames, normVars: fc.boolean(), speakerStats });
    check(30, onlineOptions, fc.nat(150), sizesUpTo(70), (options, rows, sizes) => {
      const whole = applyOnlineCmvn(rowsOf(0, rows), stats, options);
      expectSameInPieces(whole, createOnlineCmvnStream(engine, stats, options), rows, sizes, rowsOf);
    });
  });

  test("voice detection", () => {
    check(60, vadOptions, fc.nat(150), sizesUpTo(70), (options, rows, sizes) => {
      expectSameInPieces(computeVad(rowsOf(0, rows), options), createVadStream(options), rows, sizes, rowsOf);
    });
  });

  test("CMVN statistics", () => {
    const rest = rowsOf(70, features.shape[0] - 70);
    expect(computeCmvnStats(rest, computeCmvnStats(rowsOf(0, 70)))).toEqual(computeCmvnStats(features));
  });
});

test("a frame comes out with its last sample", () => {
  using mfcc = createMfcc(engine);
  using stream = mfcc.stream({ sampleRate: 16000, sampleScale: "unit" });
  const shapes = [399, 1, 159, 1].map((length) => stream.push(new Float32Array(length)).shape);
  expect(shapes).toEqual([0, 1, 0, 1].map((rows) => [rows, 13]));
});

test("streams of one extractor do not disturb each other, and reset starts afresh", () => {
  using mfcc = createMfcc(engine, { sampleFrequency: 8000, numCeps: 3 });
  using first = mfcc.stream(wave);
  using second = mfcc.stream(wave, { seed: 1 });
  first.push(speech.subarray(0, 777));
  first.end();
  first.reset();
  expectSameInPieces(features, first, speech.length, [3000], (at, size) => {
    second.push(speech.subarray(0, 500));
    return speech.subarray(at, at + size);
  });
});

test("the extractor's own steps are the separate ones, with voice judged before normalisation", () => {
  using mfcc = createMfcc(engine, { sampleFrequency: 8000, numCeps: 3 });
  const [slidingCmvn, vad] = [{ center: true, cmnWindow: 50 }, { vadEnergyThreshold: 10 }];
  const expected = selectVoicedFrames(applySlidingCmvn(features, slidingCmvn), computeVad(features, vad));
  expect(expected.shape[0]).toBeGreaterThan(20);
  expect(expected.shape[0]).toBeLessThan(features.shape[0] - 20);
  expect(mfcc.compute(wave, { slidingCmvn, vad }).toArray()).toEqual(expected.toArray());
});

test("online CMVN fills its window from the speaker, and then from the corpus", () => {
  const stats = { rows: 1, cols: 3, data: Float32Array.of(1000, 0, 100) };
  const speakerStats = { rows: 1, cols: 3, data: Float32Array.of(6, 0, 1) };
  const frames = engine.tensor([2, 6, 2, 6, 14].map((value) => [value, 7]));
  const normalized = applyOnlineCmvn(frames, stats, { cmnWindow: 4, speakerStats, skipDims: "1" });
  expect(normalized.toArray()).toEqual([2 - 7, 6 - 6, 2 - 4, 6 - 4, 14 - 7].map((value) => [value, 7]));
  expect(() => applyOnlineCmvn(features, stats)).toThrow(/3 columns need CMVN statistics of 2×4/);
  expect(() => createOnlineCmvnStream(engine, stats).push(features)).toThrow(/3 columns need CMVN statistics/);
  expect(() => applyOnlineCmvn(frames, stats, { center: true })).toThrow(/no option "center"/);
});

test("a call that runs out of memory can be made again, and nothing is lost", async () => {
  using small = await createEngine({ maxMemoryBytes: 2 ** 21 });
  using mfcc = createMfcc(small, {
    sampleFrequency: 4000,
    allowDownsample: true,
    numMelBins: 8,
    numCeps: 3,
    minDuration: 0.2,
  });
  const steps = {
    slidingCmvn: { cmnWindow: 20, center: true, normVars: true },
    vad: { vadEnergyMeanScale: 0, vadEnergyThreshold: 15, vadFramesContext: 2 },
  };
  const whole = mfcc.compute(wave, steps).toArray();
  const fill = () => {
    const fillers = [];
    for (let length = 2 ** 19; length >= 1; ) {
      try {
        fillers.push(small.zeros([length]));
      } catch {
        length /= 2;
      }
    }
    return fillers;
  };
  let refusals = 0;
  const despiteFullMemory = (call) => {
    const fillers = fill();
    try {
      return call();
    } catch (error) {
      expect(error.code).toBe("ERR_OUT_OF_MEMORY");
      refusals++;
    } finally {
      for (const filler of fillers) filler.dispose();
    }
    return call();
  };

  using stream = mfcc.stream(wave, steps);
  const pieces = [...inChunks(speech, 1500)].map((piece) => despiteFullMemory(() => stream.push(piece)));
  pieces.push(despiteFullMemory(() => stream.end()));
  expect(refusals).toBeGreaterThan(5);
  expect(pieces.flatMap((piece) => piece.toArray())).toEqual(whole);
});
