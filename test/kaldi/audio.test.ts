import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { Random } from "../../src/base/random.js";
import {
  applyOnlineCmvn,
  applySlidingCmvn,
  computeCmvnStats,
  computeVad,
  createFbank,
  createMfcc,
  readWave,
  resample,
  writeWave,
} from "../../src/entries/audio.js";
import { createEngine } from "../../src/entries/index-node.js";
import { writeMatrix } from "../../src/entries/io.js";
import { nextVector } from "../../src/io/kaldi/matrix-reader.js";
import { expectFeatures, kaldiFlags, onlyEntry } from "../support/audio.js";

const SPEECH = ["../shared/outside/speech/kaldi-test.wav", "../shared/outside/speech/librispeech.wav"];
const CREATE = { mfcc: createMfcc, fbank: createFbank };

/**
 * Kaldi's FFT for other lengths than powers of two is itself 4e-4 from the exact answer on this speech.
 * For those lengths, test/audio holds our result to the exact one.
 */
const KALDI_UNROUNDED_FFT_ERROR = 5e-4;

/**
 * A mel bin of one frequency shows a float32 FFT's rounding unaveraged. With 128 bins on this speech, Kaldi's log
 * energies are up to 0.0043 from a float64 computation and ours 0.0023, of values that reach 27.
 */
const NARROW_BIN_ERROR = (0.0043 + 0.0023) / 27;

const engine = await createEngine();
const folder = mkdtempSync(join(tmpdir(), "stridewise-audio-"));
afterAll(() => {
  engine.dispose();
  rmSync(folder, { recursive: true });
});

function kaldi(program, options, input, specifiers = ["ark:-"]) {
  const args = [...kaldiFlags(options), ...specifiers, "ark:-"];
  return execFileSync(program, args, { input, maxBuffer: 2 ** 28, stdio: ["pipe", "pipe", "ignore"] });
}

function kaldiFeatures(kind, options, path) {
  return kaldi(`compute-${kind}-feats`, options, `key ${path}\n`, ["scp:-"]);
}

function compare(kind, chosen, path, bound) {
  const options = { dither: 0, ...chosen };
  using extractor = CREATE[kind](engine, options);
  using features = extractor.compute(readWave(readFileSync(path)));
  const tolerance = options.roundToPowerOfTwo === false ? KALDI_UNROUNDED_FFT_ERROR : bound;
  expectFeatures(features, onlyEntry(kaldiFeatures(kind, options, path)), tolerance);
}

const COMMON = [
  {},
  ...["hamming", "hanning", "sine", "blackman", "rectangular"].map((windowType) => ({ windowType })),
  { windowType: "blackman", blackmanCoeff: 0.45 },
  { snipEdges: false, frameLength: 20.1, frameShift: 7.7 },
  { snipEdges: false, frameLength: 10, frameShift: 33 },
  { frameLength: 32, frameShift: 50 },
  { frameLength: 200, numMelBins: 128 },
  // Some bins are empty.
  { numMelBins: 128, vtlnWarp: 1.1, frameLength: 8 },
  { frameLength: 1.5, frameShift: 1, numMelBins: 3, lowFreq: 0 },
  { roundToPowerOfTwo: false },
  { roundToPowerOfTwo: false, frameLength: 30.4, snipEdges: false },
  { preemphasisCoefficient: 0, removeDcOffset: false, useEnergy: true },
  { preemphasisCoefficient: 1, windowType: "rectangular" },
  { useEnergy: true, rawEnergy: false },
  { useEnergy: true, energyFloor: 1e6 },
  { useEnergy: true, htkCompat: true },
  { useEnergy: false, htkCompat: true },
  { numMelBins: 80, lowFreq: 64, highFreq: -400 },
  { vtlnWarp: 0.85 },
  { vtlnWarp: 1.2, vtlnLow: 200, vtlnHigh: 6000, highFreq: 7000, numMelBins: 40 },
  { subtractMean: true },
  { sampleFrequency: 8000, allowDownsample: true },
  { sampleFrequency: 11025, allowDownsample: true, snipEdges: false },
  { sampleFrequency: 15999, allowDownsample: true },
  // Above the old Nyquist frequency there is nothing but rounding error.
  { sampleFrequency: 22050, allowUpsample: true, highFreq: 8000 },
  { sampleFrequency: 44100, allowUpsample: true, highFreq: 8000, roundToPowerOfTwo: false },
];
const OWN = {
  mfcc: [{ cepstralLifter: 0 }, { cepstralLifter: 7.5, numCeps: 23 }, { numCeps: 1, useEnergy: false }],
  fbank: [{ usePower: false }, { useLogFbank: false }, { useLogFbank: false, usePower: false, useEnergy: true }],
};

describe.each(["mfcc", "fbank"])("%s of real speech is Kaldi's", (kind) => {
  test.each([...COMMON, ...OWN[kind]])("%j", (options) => {
    const fitted = kind === "mfcc" && options.numMelBins === 3 ? { ...options, numCeps: 3 } : options;
    for (const path of SPEECH) compare(kind, fitted, path);
  });

  test("128 bins, one of them empty", () => {
    for (const path of SPEECH) compare(kind, { numMelBins: 128 }, path, NARROW_BIN_ERROR);
  });
});

describe("other recordings", () => {
  const speech = readWave(readFileSync(SPEECH[0]));
  const saved = (recording) => {
    const path = join(folder, "audio.wav");
    writeFileSync(path, writeWave(recording));
    return path;
  };

  test.each([8000, 22050, 32000, 44100, 48000, 96000])("at %i Hz", (rate) => {
    const options = { allowDownsample: true, allowUpsample: true, highFreq: Math.min(rate / 2, 8000) };
    compare("mfcc", options, saved(resample(engine, speech, rate)));
  });

  test.each([80, 81, 150, 239, 240, 399, 400, 401, 560])("of %i samples, mirrored", (length) => {
    compare(
      "fbank",
      { snipEdges: false },
      saved({ ...speech, channels: [speech.channels[0].subarray(9000, 9000 + length)] }),
    );
  });

  test("the second of two channels", () => {
    compare(
      "mfcc",
      { channel: 1 },
      saved({ ...speech, channels: [speech.channels[0].toReversed(), speech.channels[0]] }),
    );
  });

  test.each([0, 1000])("the constant %i", (value) => {
    compare("fbank", { useEnergy: true }, saved({ ...speech, channels: [new Float32Array(2000).fill(value)] }));
  });

  test("dither on silence has the mean and the spread of Kaldi's", () => {
    const silence = { ...speech, channels: [new Float32Array(16000 * 100)] };
    const options = { dither: 2, useEnergy: true };
    using extractor = createFbank(engine, options);
    const theirs = onlyEntry(kaldiFeatures("fbank", options, saved(silence)));
    const moments = (data, col) => {
      const column = data.filter((_, i) => i % theirs.cols === col);
      const mean = column.reduce((sum, value) => sum + value, 0) / column.length;
      return [mean, Math.sqrt(column.reduce((sum, value) => sum + (value - mean) ** 2, 0) / column.length)];
    };
    const ours = extractor.compute(silence).toTypedArray();
    for (let col = 0; col < theirs.cols; col++) {
      const [[mean, spread], [theirMean, theirSpread]] = [moments(ours, col), moments(theirs.data, col)];
      // Five standard errors of a difference, at 10,000 frames.
      expect(Math.abs(mean - theirMean) / theirSpread).toBeLessThan(0.07);
      expect(Math.abs(spread / theirSpread - 1)).toBeLessThan(0.07);
    }
  });
});

describe.each(SPEECH)("after the features of %s", (path) => {
  const config = { dither: 0, numMelBins: 30, numCeps: 30, highFreq: 7600, snipEdges: false };
  const archive = kaldiFeatures("mfcc", config, path);
  const features = engine.tensor(onlyEntry(archive));

  test.each([
    {},
    { normVars: true },
    { cmnWindow: 50, speakerFrames: 40, globalFrames: 30, normVars: true, skipDims: "0:29" },
    { normMeans: false },
  ])("online CMVN with %j, for a speaker's second utterance", (options) => {
    const stats = computeCmvnStats(features.mul(2));
    const [statsFile, spk2utt, table] = ["global_cmvn.stats", "spk2utt", "twice.ark"].map((name) => join(folder, name));
    writeFileSync(statsFile, writeMatrix(stats));
    writeFileSync(table, Buffer.concat([archive, Buffer.from("second-"), archive]));
    writeFileSync(spk2utt, "speaker key second-key\n");
    const both = kaldi("apply-cmvn-online", { ...options, spk2utt: `ark:${spk2utt}` }, "", [statsFile, `ark:${table}`]);
    const speakerStats = computeCmvnStats(features);
    expectFeatures(applyOnlineCmvn(features, stats, options), onlyEntry(both), 1e-6);
    const second = onlyEntry(both.subarray(archive.length));
    expectFeatures(applyOnlineCmvn(features, stats, { ...options, speakerStats }), second, 1e-6);
  });

  test("sliding CMVN with random options", () => {
    const random = new Random(1);
    for (let round = 0; round < 20; round++) {
      const [center, normVars] = [random.uniform() < 0.5, random.uniform() < 0.5];
      const cmnWindow = 3 + random.integer(round % 2 ? 20 : 400);
      const options = { center, normVars, cmnWindow, minCmnWindow: 1 + random.integer(center ? cmnWindow : 300) };
      expectFeatures(
        applySlidingCmvn(features, options),
        onlyEntry(kaldi("apply-cmvn-sliding", options, archive)),
        1e-6,
      );
    }
  });

  test.each([
    {},
    { vadEnergyThreshold: 5.5, vadProportionThreshold: 0.12, vadFramesContext: 2 },
    { vadEnergyThreshold: 8, vadFramesContext: 2 },
    { vadEnergyThreshold: 19, vadEnergyMeanScale: 0, vadFramesContext: 7, vadProportionThreshold: 0.2 },
    { vadEnergyThreshold: 0, vadEnergyMeanScale: 1, vadFramesContext: 12, vadProportionThreshold: 0.28 },
  ])("voice detection with %j", (options) => {
    const expected = onlyEntry(kaldi("compute-vad", options, archive), nextVector);
    expect(computeVad(features, options)).toEqual(new Uint8Array(expected));
  });

  test("the x-vector recipe's whole front end", () => {
    const vad = { vadEnergyThreshold: 9, vadProportionThreshold: 0.12, vadFramesContext: 2 };
    const slidingCmvn = { center: true, cmnWindow: 300 };
    const decisions = join(folder, "vad.ark");
    writeFileSync(decisions, kaldi("compute-vad", vad, archive));
    const normalized = kaldi("apply-cmvn-sliding", slidingCmvn, archive);
    const expected = onlyEntry(kaldi("select-voiced-frames", {}, normalized, ["ark:-", `ark:${decisions}`]));
    expect(expected.rows).toBeLessThan(features.shape[0]);
    using extractor = createMfcc(engine, config);
    expectFeatures(extractor.compute(readWave(readFileSync(path)), { slidingCmvn, vad }), expected);
  });
});
