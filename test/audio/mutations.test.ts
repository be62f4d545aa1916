import { readFileSync } from "node:fs";
import { afterAll, expect } from "vitest";
import {
  createFbank,
  createMfcc,
  parseFbankConfig,
  parseMfccConfig,
  parseVadConfig,
  readWave,
  waveCodec,
} from "../../src/entries/audio.js";
import { createEngine } from "../../src/entries/index-node.js";
import { readArchive, writeArchive } from "../../src/io/kaldi/archive.js";
import { testMutations } from "../support/mutate.js";
import { chunk, wave } from "../support/waves.js";

const engine = await createEngine();
afterAll(() => engine.dispose());

const speech = readWave(readFileSync("test/fixtures/features/speech8k.wav"));
const short = { ...speech, channels: [speech.channels[0].subarray(4000, 4600)] };

/** Whatever is accepted must also compute, and leak nothing. */
function computeWith(options, recording, create = createMfcc, steps = {}) {
  const before = engine.memory().liveBytes;
  try {
    using extractor = create(engine, options);
    using features = extractor.compute(recording, steps);
    expect(features.shape[1]).toBe(extractor.dim);
  } finally {
    expect(engine.memory().liveBytes).toBe(before);
  }
}

const WAVES = [
  wave(),
  wave({ bits: 24, extensible: true, before: [chunk("LIST", Buffer.from("odd"))] }),
  wave({ tag: 3, bits: 32, big: true, dataSize: 0xffffffff }),
  wave({ container: "RF64", before: [chunk("ds64", Buffer.alloc(28, 1))] }),
];

testMutations("readWave", WAVES, (bytes) => {
  const recording = readWave(bytes);
  expect(recording.channels.length * recording.channels[0].length).toBeLessThan(bytes.length);
  computeWith({ sampleFrequency: 8000, snipEdges: false, allowDownsample: true, allowUpsample: true }, recording);
});

testMutations(
  "an archive of waves",
  [
    writeArchive(
      ["a", "b"].map((key) => [key, readWave(wave())]),
      waveCodec,
    ),
  ],
  (bytes) => readArchive(bytes, waveCodec),
);

testMutations(
  "parseMfccConfig",
  [
    "--sample-frequency=8000\n--frame-length=20\n--frame-shift=5\n--num-mel-bins=20 # comment\n--num-ceps=9\n",
    "--vtln-warp=1.1\n--low-freq=40\n--high-freq=-200\n--dither=2\n--allow-upsample\n--round-to-power-of-two=false\n",
  ],
  (bytes) => computeWith(parseMfccConfig(bytes), short),
);

testMutations(
  "parseFbankConfig",
  [
    "--sample-frequency=8000\n--use-energy\n--num-mel-bins=10\n--frame-length=32\n--snip-edges=false\n--window-type=sine\n",
  ],
  (bytes) => computeWith(parseFbankConfig(bytes), short, createFbank),
);

testMutations(
  "parseVadConfig",
  ["--vad-energy-threshold=5.5\n--vad-frames-context=2\n--vad-proportion-threshold=0.12\n"],
  (bytes) => computeWith({ sampleFrequency: 8000 }, short, createMfcc, { vad: parseVadConfig(bytes) }),
);
