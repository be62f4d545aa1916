/** What each page needs beyond its own text. Blocks are named by a piece of their code, never by position. */

import { TINY_EXTRACTOR } from "../support/graphs.js";
import { example, fixture, LDA, smallConfig, smallModel, TEXTS, table } from "./furniture.js";

export interface Page {
  /** Why none of the page is run. */
  readonly skip?: string;
  /** The contents of the folder that it runs in. `examples/data` is always there. */
  readonly files?: () => Record<string, string | Uint8Array>;
  /** Why a block, or in a shell block one command, is not run. */
  readonly exempt?: Record<string, string>;
  /** Code, in the block's language, that goes before it. */
  readonly before?: Record<string, string>;
  /** Code that goes after it: to check what its prose promises, or to call what it only declares. */
  readonly after?: Record<string, string>;
}

const SETTINGS: Record<string, Page> = {
  "docs/alignment.md": {
    files: () => ({ "talk.txt": "Every word stays on your own machine.\n" }),
    before: { "talk.srt": "ln -s examples/data/english.tar.gz model; ln -s examples/data/sample.wav talk.wav" },
    after: { "talk.srt": 'grep -q "^Every word" talk.srt' },
  },
  "docs/architecture.md": { exempt: { "▼": "A diagram" } },
  "docs/audio.md": {
    files: () => ({
      "conf/mfcc.conf": "--num-ceps=23\n",
      "conf/vad.conf": "--vad-energy-threshold=5.5\n",
      "speech.wav": fixture("features/speech16k.wav"),
      "wav.scp": "speech speech.wav\n",
      "final.mdl": smallModel(23),
      "final.raw": fixture("cases/xvector/model.raw"),
    }),
    after: { "function onSamples": "onSamples(new Float32Array(48000));" },
  },
  "docs/cli.md": {
    files: () => ({
      "final.mdl": example("tdnnf/final.mdl"),
      "input.ark": example("tdnnf/input.ark"),
      "ivector.ark": example("tdnnf/ivector.ark"),
      "plain.raw": smallModel(23),
      "final.raw": fixture("cases/xvector/model.raw"),
      ...table("feats", 23),
      ...table("mfcc", 3),
      ...TINY_EXTRACTOR,
      "conf/ivector_extractor.conf": `--ivector-extractor=ivector/final.ie
        --diag-ubm=ivector/final.dubm
        --lda-matrix=ivector/final.mat
        --global-cmvn-stats=ivector/global_cmvn.stats
        --cmvn-config=ivector/online_cmvn.conf
        --splice-config=ivector/splice.conf`,
      spk2utt: "speaker1 speaker1-utter-0 speaker1-utter-1\n",
      ...table("a", 2),
      ...LDA,
      ...TEXTS,
    }),
    // These jobs pass no i-vectors. Only the first and last are run, so the others get empty scripts.
    before: { sbatch: 'cp plain.raw final.mdl; sbatch() { command sbatch "$@"; touch out.{2..7}.scp; }' },
    after: { sbatch: 'test "$(wc -l < out.scp)" -eq 2' },
  },
  "docs/components.md": { files: () => ({ "nnet.config": smallConfig(2) }) },
  "docs/computations.md": {
    after: {
      "formatComputation(plain)": `
        const nnet = await import("stridewise/nnet");
        const optimized = nnet.optimizeComputation(plain);
        console.log(formatComputation(optimized));
        console.log(formatComputation(nnet.expandComputation(optimized, 128)));`,
    },
  },
  "docs/errors.md": {
    files: () => ({ "final.mdl": example("tdnnf/final.mdl") }),
    after: { "instanceof FormatError": "assert.equal(model, undefined);" },
  },
  "docs/browser.md": { skip: "Its example needs a page, and runs among the browser tests" },
  "docs/formats.md": { files: () => ({ ...table("a", 2), ...LDA, utt2spk: "a anna\nb ben\n" }) },
  "docs/installing.md": { skip: "Its examples install the packed package, and have tests of their own" },
  "docs/linalg.md": {
    after: {
      "const line": "for (const each of [x, same, line]) assert(each.sub(engine.tensor([1, 2])).norm().item() < 1e-6);",
    },
  },
  "docs/models.md": {
    files: () => ({
      "model/am/final.mdl": example("tdnnf/final.mdl"),
      "model/conf/model.conf": "--beam=10.0\n--frame-subsampling-factor=3\n",
      "model/conf/mfcc.conf": "--use-energy=false\n--num-mel-bins=40\n--num-ceps=40\n",
      "speech.wav": fixture("features/speech16k.wav"),
    }),
    after: {
      "⌈frames / 3⌉ rows": "assert.deepEqual(scores.shape, [Math.ceil(features.shape[0] / 3), model.outputDim]);",
      pipeThrough: "for await (const rows of readable) assert.equal(rows.shape[1], model.outputDim);",
    },
  },
  "docs/speech.md": {
    files: () => ({
      "a.wav": fixture("features/speech16k.wav"),
      "data/wav.scp": Array.from({ length: 8 }, (_, i) => `call${i} a.wav\n`).join(""),
      "data/segments": "call0-a call0 0 0.5\n",
    }),
    before: { arecord: "ln -s examples/data/english.tar.gz model; arecord() { tail -c +45 a.wav; }" },
    after: {
      arecord: "test -f subtitles/a.srt",
      sbatch: 'grep -q "^call0" unsorted; grep -q "^call7" text',
      showCaption: 'assert(captions.some((caption) => caption.startsWith("every")));',
    },
  },
  "docs/tables.md": { files: () => table("a", 2) },
  "docs/training.md": {
    files: () => ({ "final.mdl": smallModel(23), ...TEXTS }),
    after: { "new Trainer(engine, readCheckpoint(": "assert.equal(resumed.steps, trainer.steps);" },
  },
  "docs/vosk.md": {
    before: {
      "stridewise/vosk":
        'import { execSync } from "node:child_process";\nexecSync("tar xzf examples/data/english.tar.gz && mv english model");',
    },
  },
  "docs/vocabulary.md": {
    before: {
      "--hints=hints.txt": "ln -s examples/data/english.tar.gz model; ln -s examples/data/sample.wav talk.wav",
    },
  },
  "docs/webgpu.md": { exempt: { "--backend=webgpu": "It needs a GPU, or Chromium's software driver" } },
};

export const PAGES = new Map(Object.entries(SETTINGS));
