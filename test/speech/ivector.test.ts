import { writeFileSync } from "node:fs";
import { afterAll, describe, expect, test } from "vitest";
import { FormatError, ShapeError, UnsupportedError } from "../../src/base/errors.js";
import { createEngine } from "../../src/entries/index-node.js";
import { codecs } from "../../src/entries/io.js";
import { readTable } from "../../src/entries/node.js";
import { readIvectorExtractor } from "../../src/speech/ivector/extractor.js";
import { IvectorModel, OnlineIvector } from "../../src/speech/ivector/online.js";
import { SilenceWeighting } from "../../src/speech/ivector/silence-weighting.js";
import { Speaker } from "../../src/speech/ivector/speaker.js";
import { runInProcess } from "../cli/in-process.js";
import { collect, matrixOf, scratchFolder, TEXT_VARIANTS } from "../support/files.js";
import { testMutations } from "../support/mutate.js";

const engine = await createEngine();
afterAll(() => engine.dispose());

/**
 * Frames of one column, of which the transform keeps the next one's value, plus 1. A positive result belongs to the first
 * Gaussian, with the mean 2·w₀ + w₁, and a negative one to the second, with −2·w₀. The prior of w has the mean [5, 0].
 */
const FILES = {
  "global_cmvn.stats": "[ 0 100\n 100 0 ]\n",
  "online_cmvn.conf": "# No normalisation\n--norm-means=false\n",
  "splice.conf": "--left-context=1\n--right-context=1\n",
  "final.mat": "[ 0 0 1 1 ]\n",
  "final.dubm": "<DiagGMM> <WEIGHTS> [ 0.5 0.5 ] <MEANS_INVVARS> [ 10\n -10 ] <INV_VARS> [ 1\n 1 ] </DiagGMM>\n",
  "final.ie":
    "<IvectorExtractor> <w> [ ] <w_vec> [ 0.5 0.5 ] <M> 2 [ 2 1 ] [ -2 0 ] <SigmaInv> [\n1 ]\n [\n1 ]\n" +
    "<IvectorOffset> 5 </IvectorExtractor>\n",
};

const read = (changes = {}) =>
  readIvectorExtractor((name) => ({ name, bytes: Buffer.from({ ...FILES, ...changes }[name]) }));
const modelOf = (options = {}) => new IvectorModel(engine, read(), { posteriorScale: 1, ...options });
const frames = (...values) => matrixOf(values.map((value) => [value]));
const WHOLE = { ivectorPeriod: 1, repeat: false, greedyIvectorExtractor: false, maxRememberedFrames: 1000 };

/** The exact i-vector after `count` frames of the first Gaussian that are `excess` above its mean under the prior. */
const exact = (count, excess) => [2, 1].map((direction) => (direction * count * excess) / (1 + 5 * count));
const expectClose = (actual, expected) =>
  expect([...actual]).toEqual(expected.map((value) => expect.closeTo(value, 5)));

describe("an estimate", () => {
  test("is the exact one for the frames so far, with the last repeated for its context", () => {
    const { data } = new Speaker(modelOf(), WHOLE).extract(frames(50, 15, 21));
    expectClose(data, [...exact(1, 6), ...exact(2, 9), ...exact(3, 10)]);
  });

  test("takes each frame through its own Gaussian", () => {
    expectClose(new Speaker(modelOf(), WHOLE).extract(frames(-16)).data, [2, 0]);
  });

  test("counts frames for no more than maxCount", () => {
    const speaker = new Speaker(modelOf({ maxCount: 2 }), { ...WHOLE, greedyIvectorExtractor: true });
    expectClose(speaker.extract(frames(...Array(2500).fill(15))).data.subarray(-2), exact(2, 6));
  });

  test("starts from no more than the remembered frames of the speaker", () => {
    const speaker = new Speaker(modelOf(), { ...WHOLE, maxRememberedFrames: 2 });
    speaker.extract(frames(15, 15, 15, 15, 15));
    expectClose(speaker.extract(frames(21)).data, exact(3, 8));
  });

  test("follows the best path as its silence is revised, but not past 100 frames back", () => {
    const ivector = new OnlineIvector(modelOf());
    const weighting = new SilenceWeighting(ivector, 0, 3, 0);
    const estimateIf = (searched, isSilence) => {
      weighting.update(searched, isSilence);
      ivector.accumulate();
      ivector.release(weighting.firstOpenInput(searched));
      return ivector.estimate();
    };
    ivector.accept(frames(...Array(31).fill(15)), false);
    expectClose(estimateIf(0, expect.unreachable), [0, 0]);
    // The two frames past the path go on as it ends.
    expectClose(
      estimateIf(8, (frame) => frame < 4),
      exact(18, 6),
    );
    expectClose(
      estimateIf(8, (frame) => frame !== 1),
      exact(3, 6),
    );
    ivector.accept(frames(...Array(330).fill(15)), false);
    expectClose(
      estimateIf(120, () => false),
      exact(360, 6),
    );
    expectClose(
      estimateIf(120, () => true),
      exact(60, 6),
    );
  });
});

describe("an extractor's files", () => {
  const edited = (name, from, to) => [name, FILES[name].replace(from, to)];

  test.each([
    [...edited("global_cmvn.stats", "0 100", "0 0"), Error, /of 0 frames/],
    ["online_cmvn.conf", "--skip-dims=1", Error, /skip column 1, but the frames have 1/],
    ["splice.conf", "--left=3", FormatError, /"--left" is not an option/],
    ["final.mat", "[ 1 2 ]", ShapeError, /2 columns, .* 3 frames of 1/],
    ["final.mat", "[ 0 0 nan ]", FormatError, /holds NaN/],
    [...edited("final.dubm", "[ 1\n", "[ -1\n"), FormatError, /must be positive/],
    [...edited("final.dubm", "0.5 0.5", "1"), ShapeError, /is 2×1, but there are 1 Gaussians/],
    [...edited("final.ie", "<M> 2", "<M> 3"), ShapeError, /3 Gaussians, but final.dubm has 2/],
    [...edited("final.ie", "-2 0", "-2"), ShapeError, /Gaussian 1 has a projection of 1×1/],
    [...edited("final.ie", "[\n1 ]", "[ 1 2 ]"), FormatError, /2 values make no triangle/],
    [...edited("final.ie", "[\n1 ]", "[ -1 ]"), FormatError, /Gaussian 0 .* not positive/],
    [...edited("final.ie", "[ ]", "[ 1 ]"), UnsupportedError, /no online extractor/],
  ])("%s as %j is refused by name", (name, contents, kind, message) => {
    const action = () => read({ [name]: contents });
    for (const expected of [kind, message, new RegExp(`^${name}`)]) expect(action).toThrow(expected);
  });

  test.each(Object.entries(TEXT_VARIANTS))("read the same with %s", (_, save) => {
    expect(read(Object.fromEntries(Object.entries(FILES).map(([name, text]) => [name, save(text)])))).toEqual(read());
  });

  for (const name of ["final.dubm", "final.ie"] as const) {
    testMutations(`an i-vector extractor's ${name}`, [FILES[name]], (bytes) => {
      const model = new IvectorModel(engine, read({ [name]: bytes }), {});
      try {
        expect(new Speaker(model, WHOLE).extract(frames(3, -20, 9)).data.every(Number.isFinite)).toBe(true);
      } finally {
        model.dispose();
      }
    });
  }
});

describe("stridewise ivectors", () => {
  async function run(flags, features) {
    const path = scratchFolder();
    const inputs = { ...FILES, spk2utt: "anna a missing b\r\nben\tc\r\n", features, weights: "a [ 2 ]\nb [ 1 1 1 ]\n" };
    for (const [name, text] of Object.entries(inputs)) writeFileSync(path(name), text);
    const files =
      "--ivector-extractor=@final.ie --diag-ubm=@final.dubm --lda-matrix=@final.mat --splice-config=@splice.conf " +
      "--global-cmvn-stats=@global_cmvn.stats --cmvn-config=@online_cmvn.conf --posterior-scale=1";
    const said = await runInProcess(`ivectors ${files} ${flags} ark:@spk2utt ark:@features ark:@out`, path());
    return { said, rows: Object.fromEntries(await collect(readTable(`ark:${path("out")}`, codecs.matrix))) };
  }

  test("carries a speaker over, drops pitch, and skips what is missing", async () => {
    const { said, rows } = await run("--ivector-period=2", "a [ 15 ]\nb [ 15\n 15\n 15 ]\nc [ 15 7 8 9 ]\n");
    expectClose(rows.a.data, exact(1, 6));
    expectClose(rows.b.data, [...exact(2, 6), ...exact(4, 6)]);
    expectClose(rows.c.data, exact(1, 6));
    expect(said).toMatch(/"missing": it has no features\n.*Done 3 utterances, failed for 1/);
  });

  test("weights frames, and skips an utterance whose weights do not fit", async () => {
    const { said, rows } = await run("--frame-weights-rspecifier=ark:@weights", "a [ 15 ]\nb [ 15 ]\n");
    expectClose(rows.a.data, exact(2, 6));
    expect(said).toMatch(/"b": it has 1 frames and 3 weights/);
  });

  test.each([
    ["--diag-ubm=", "a [ 1 ]", /--diag-ubm must name the extractor's final.dubm/],
    ["--diag-ubm=@final.ie", "a [ 1 ]", /final.ie: Expected a GMM model, but this is an i-vector extractor/],
    ["--repeat", "a [ 1 2 ]", /key "a": The features have 2 columns, but the extractor takes 1/],
    ["--repeat", "a [ nan ]", /nothing was written/],
  ])("with %s refuses %s", (flags, features, message) => expect(run(flags, `${features}\n`)).rejects.toThrow(message));
});
