import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { expect, it } from "vitest";
import { readModelFile } from "../../src/entries/nnet.js";
import { transitionsOf } from "../../src/speech/fst/transitions.js";
import { decodeLattice } from "../../src/speech/lattice/decode.js";
import { readWordBoundaries } from "../../src/speech/lattice/word-boundaries.js";
import { scratchFolder } from "../support/files.js";
import { parseLattices } from "../support/lattices.js";

const MODEL = resolve("../shared/speech/english");
const SPEECH = resolve("../shared/outside/speech/librispeech");
const BOUNDARIES = `${MODEL}/graph/phones/word_boundary.int`;

const transitions = transitionsOf(readModelFile(readFileSync(`${MODEL}/am/final.mdl`)).acoustic.transitionModel);
const wordBoundaries = readWordBoundaries(readFileSync(BOUNDARIES));

function kaldi(script, input?) {
  const options = { input, encoding: "utf8", stdio: "pipe", maxBuffer: 2 ** 28 } as const;
  return execFileSync("bash", ["-e", "-o", "pipefail", "-c", script], options);
}

/** Undeterminised lattices of every third recording, at a beam of 6, as a text archive. */
function recognize() {
  const path = scratchFolder();
  const files = readdirSync(SPEECH).filter((file, i) => file.endsWith(".wav") && i % 3 === 0);
  writeFileSync(path("wav.scp"), files.map((file) => `${file} ${SPEECH}/${file}\n`).join(""));
  writeFileSync(path("spk2utt"), files.map((file) => `${file} ${file}\n`).join(""));
  return kaldi(`cd "${path()}"; ln -s "${MODEL}"/* .
    compute-mfcc-feats --config=conf/mfcc.conf scp:wav.scp ark:features
    ivector-extract-online2 --splice-config=ivector/splice.conf --cmvn-config=ivector/online_cmvn.conf \
      --lda-matrix=ivector/final.mat --global-cmvn-stats=ivector/global_cmvn.stats --diag-ubm=ivector/final.dubm \
      --ivector-extractor=ivector/final.ie --max-count=100 ark:spk2utt ark:features ark:ivectors
    export LD_LIBRARY_PATH="$(dirname "$(command -v lattice-prune)")/../lib/fst:$LD_LIBRARY_PATH"
    nnet3-latgen-faster-lookahead --frame-subsampling-factor=3 --online-ivectors=ark:ivectors \
      --online-ivector-period=10 --acoustic-scale=1 --beam=10 --max-active=3000 --lattice-beam=6 --allow-partial \
      --determinize-lattice=false am/final.mdl graph/HCLr.fst graph/Gr.fst graph/disambig_tid.int ark:features ark,t:-`);
}

/** The text of a lattice whose paths all stop at this frame, in whatever word and phone they are. */
function cutShort({ firstArc, next, transitionIds, words, graphCosts, acousticCosts, finals }, lastFrame) {
  const frames = new Int32Array(finals.length);
  const lines = [];
  for (let state = 0; state < finals.length; state++) {
    if (frames[state] === lastFrame) lines.push(`${state}`);
    for (let arc = firstArc[state]; arc < firstArc[state + 1]; arc++) {
      frames[next[arc]] = frames[state] + Math.sign(transitionIds[arc]);
      if (frames[next[arc]] > lastFrame) continue;
      lines.push(`${state} ${next[arc]} ${transitionIds[arc]} ${words[arc]} ${graphCosts[arc]},${acousticCosts[arc]}`);
    }
  }
  return lines.join("\n");
}

function kaldiWords(archive, beam, graphScale) {
  const ctm = kaldi(
    `lattice-determinize-pruned --beam=${beam} ark:- ark:- | lattice-scale --lm-scale=${graphScale} ark:- ark:- |
    { lattice-align-words --output-error-lats "${BOUNDARIES}" "${MODEL}/am/final.mdl" ark:- ark:- || true; } |
    lattice-to-ctm-conf --frame-shift=1 --confidence-digits=4 ark:- -`,
    archive,
  );
  const rows = ctm.trim().split("\n");
  return rows
    .map((row) => row.split(" "))
    .map(([key, , start, length, word, confidence]) => {
      return { key, word: +word, start: +start, end: +start + +length, confidence: +confidence };
    });
}

const agree = (a, b) =>
  a.key === b.key &&
  a.word === b.word &&
  Math.max(Math.abs(a.start - b.start), Math.abs(a.end - b.end)) <= 1 &&
  Math.abs(a.confidence - b.confidence) <= 0.01;

let whole = "";

it.each([
  [2, "whole"],
  [6, "whole"],
  [2, "cut short"],
  [6, "cut short"],
])("at a beam of %i, %s lattices give Kaldi's words, times and confidences", (latticeBeam, kind) => {
  whole ||= recognize();
  const cuts = parseLattices(whole).flatMap(([key, lattice]) =>
    [31, 52, 73, 94].map((frame) => `${key}-${frame} \n${cutShort(lattice, frame)}\n\n`),
  );
  const prune = `lattice-prune --beam=${latticeBeam} ark:- ark:- | lattice-copy --write-compact=false ark:- ark,t:-`;
  const archive = kaldi(prune, kind === "whole" ? whole : cuts.join(""));
  const ours = parseLattices(archive).flatMap(([key, lattice]) =>
    decodeLattice(lattice, { transitions, wordBoundaries, latticeBeam, graphScale: 0.9 }).map((word) => ({
      key,
      ...word,
    })),
  );
  expect(ours.length).toBeGreaterThan(200);

  // Where two edits tie, rounding chooses for Kaldi, so a tiny change of scale moves a few of its results by 0.03.
  const runs = [0, 1, -1, 2, -2, 3, -3, 4, -4].map((step) => kaldiWords(archive, latticeBeam, 0.9 + step * 1e-4));
  const missingFrom = (words) => (word) => !words.some((other) => agree(word, other));
  expect(ours.filter(missingFrom(runs.flat()))).toEqual([]);
  const stable = runs[0].filter((word) => !runs.some((run) => missingFrom(run)(word)));
  expect(stable.length).toBeGreaterThan(0.98 * runs[0].length);
  expect(stable.filter(missingFrom(ours))).toEqual([]);
});
