import { readdirSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { codecs } from "../../src/entries/io.js";
import { readTable } from "../../src/entries/node.js";
import { bash } from "../support/cli.js";
import { collect, scratchFolder } from "../support/files.js";

const MODEL = resolve("../shared/speech/english");
const SPEECH = resolve("../shared/outside/speech/librispeech");
const KEYS = readdirSync(SPEECH).flatMap((name) => name.match(/^.*-000[0-2](?=\.wav$)/) ?? []);

const CONFIG = `
  --ivector-extractor=${MODEL}/ivector/final.ie
  --diag-ubm=${MODEL}/ivector/final.dubm
  --lda-matrix=${MODEL}/ivector/final.mat
  --global-cmvn-stats=${MODEL}/ivector/global_cmvn.stats
  --splice-config=${MODEL}/ivector/splice.conf
  --cmvn-config=${MODEL}/ivector/online_cmvn.conf`;

/** Scales that change only the last few bits of the features, the least first. */
const NUDGES = Array.from({ length: 16 }, (_, i) => 1 + (-1) ** i * ((i >> 1) + 1) * 2 ** -23);

/** With these, most nudges put Kaldi off at an i-vector that no other nudge does, so only the count can be compared. */
const UNSTABLE = "--num-gselect=20 --min-post=0 --posterior-scale=0.5";

/** The numbers of the i-vectors that have a value more than 0.001 from the reference's. */
function rowsOff(table, reference) {
  const isOff = table.flatMap(([, { rows, cols, data }], entry) => {
    const errors = data.map((value, i) => Math.abs(value - reference[entry][1].data[i]));
    return Array.from(
      { length: rows },
      (_, row) => !(Math.max(...errors.subarray(row * cols, (row + 1) * cols)) <= 1e-3),
    );
  });
  return [...isOff.keys()].filter((row) => isOff[row]);
}

test.each([
  "",
  "--max-count=100 --max-remembered-frames=300",
  "--repeat --ivector-period=7 --max-remembered-frames=0",
  "--greedy-ivector-extractor --ivector-extractor=text.ie --diag-ubm=text.dubm",
  "--online-cmvn-iextractor --cmvn-config=variances.conf",
  "--num-gselect=20 --min-post=0 --posterior-scale=0.02",
  UNSTABLE,
  "--frame-weights-rspecifier=ark:weights.ark --length-tolerance=2",
])("ivectors %s equals ivector-extract-online2", async (flags) => {
  const path = scratchFolder();
  writeFileSync(path("ivector.conf"), CONFIG);
  writeFileSync(path("variances.conf"), "--norm-vars=true\n--global-frames=50\n");
  writeFileSync(path("wav.scp"), KEYS.map((key) => `${key} ${SPEECH}/${key}.wav\n`).join(""));
  writeFileSync(path("spk2utt"), `first ${KEYS.slice(0, 3).join(" ")}\nsecond ${KEYS.slice(3).join(" ")}\n`);
  const run = (script) => {
    const { status, stderr } = bash(`set -e\n${script}`, path());
    expect(status, stderr).toBe(0);
  };
  const extract = (program, features) => {
    run(`${program} --config=ivector.conf ${flags} ark:spk2utt ark:${features} ark:ivectors.ark`);
    return collect(readTable(`ark:${path("ivectors.ark")}`, codecs.matrix));
  };
  run(`
    compute-mfcc-feats --config=${MODEL}/conf/mfcc.conf scp:wav.scp ark:feats.ark
    feat-to-len ark:feats.ark ark,t:- |
      awk '{ printf "%s [", $1; for (i = 2; i < $2; i++) printf " %g", i % 90 < 30 ? 0.01 : i % 3; print " ]" }' > weights.ark
    ivector-extractor-copy --binary=false ${MODEL}/ivector/final.ie text.ie
    gmm-global-copy --binary=false ${MODEL}/ivector/final.dubm text.dubm`);
  const theirs = await extract("ivector-extract-online2", "feats.ark");
  const ours = await extract("stridewise ivectors", "feats.ark");
  const shapes = (table) => table.map(([key, { rows, cols }]) => [key, rows, cols]);
  expect(ours).toHaveLength(6);
  expect(shapes(ours)).toEqual(shapes(theirs));

  // Conjugate gradient stops short of the solution, and now and then magnifies rounding. So an i-vector may be off, but
  // only if Kaldi's own is too when the features are nudged, and only if that is as rare as in a nudged run.
  const off = rowsOff(ours, theirs);
  let unexplained = off;
  let mostInKaldi = 0;
  for (const scale of NUDGES) {
    if (unexplained.length === 0 && off.length <= 2 * mostInKaldi) break;
    run(`copy-matrix --scale=${scale} ark:feats.ark ark:nudged.ark`);
    const offInKaldi = rowsOff(await extract("ivector-extract-online2", "nudged.ark"), theirs);
    unexplained = unexplained.filter((row) => !offInKaldi.includes(row));
    mostInKaldi = Math.max(mostInKaldi, offInKaldi.length);
  }
  if (flags !== UNSTABLE) expect(unexplained).toEqual([]);
  expect(off.length).toBeLessThanOrEqual(2 * mostInKaldi);
});
