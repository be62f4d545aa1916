// The names that each page leaves to the reader. A value is made when a block first uses it, from the engine that is in
// scope there and the block's code. Every page has an `engine`.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { readWave } from "stridewise/audio";
import { loadModel } from "stridewise/nnet";

const bytes = (name) => () => readFileSync(name);
const text = (name) => () => readFileSync(name, "utf8");
const wave = () => readWave(readFileSync("speech.wav"));
const frames = (dim) => (engine) => [30, 50].map((rows) => engine.normal([rows, dim]));
const show = () => (rows) => assert(Array.isArray(rows) && rows.flat().every(Number.isFinite));

export const FREE_NAMES = new Map(
  Object.entries({
    "docs/audio.md": {
      model: (engine) => loadModel(engine, readFileSync("final.mdl")),
      configText: text("conf/mfcc.conf"),
      vadConfigText: text("conf/vad.conf"),
      audioContext: () => ({ sampleRate: 48000 }),
      utterances: frames(23),
      wave,
      show,
    },
    "docs/components.md": { text: text("nnet.config") },
    "docs/errors.md": { model: () => undefined, bytes: () => readFileSync("final.mdl").subarray(0, 9000) },
    "docs/formats.md": {
      bytes: (_, code) => bytes(code.includes("codecs.token") ? "utt2spk" : "lda.mat")(),
      response: () => new Response(readFileSync("a.ark")),
    },
    "docs/models.md": {
      microphone: () => [0, 8000].map((start) => wave().channels[0].subarray(start, start + 8000)),
      pieces: frames(40),
      source: (engine) => ReadableStream.from(frames(40)(engine)),
      show,
    },
    "docs/speech.md": {
      microphone: () =>
        [44, 16044, 32044].map((at) => readFileSync("examples/data/sample.wav").subarray(at, at + 16000)),
      captions: () => [],
      showCaption: () => (caption) => globalThis.captions.push(caption),
    },
    "docs/training.md": {
      batchAt: () => () => ({ sequences: 1, input: new Float32Array(3 * 23).fill(1), target: new Float32Array(4) }),
      sameOptions: () => ({ loss: "squared-error", optimizer: { kind: "adam" }, learningRate: 0.001 }),
      text: text("plays.txt"),
      heldOut: () => "ROMEO: the company said\n",
      signal: () => new AbortController().signal,
      onProgress: () => () => {},
    },
  }),
);
