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

/**
 * Fifteen steps of conjugate gradient magnify rounding, so that Kaldi's own values move by 0.001 and more when the last
 * bit of the features changes. Ours must be as near to them as that.
 */
function distance(table, reference) {
  const [values, expected] = [table, reference].map((entries) => entries.flatMap(([, { data }]) => [...data]));
  const errors = values.map((value, i) => Math.abs(value - expected[i]));
  return {
    mean: errors.reduce((sum, error) => sum + error) / errors.length,
    shareOff: errors.filter((error) => !(error <= 1e-3)).length / errors.length,
  };
}

test.each([
  "",
  "--max-count=100 --max-remembered-frames=300",
  "--repeat --ivector-period=7 --max-remembered-frames=0",
  "--greedy-ivector-extractor --ivector-extractor=text.ie --diag-ubm=text.dubm",
  "--online-cmvn-iextractor --cmvn-config=variances.conf",
  "--num-gselect=20 --min-post=0 --posterior-scale=0.5",
  "--frame-weights-rspecifier=ark:weights.ark --length-tolerance=2",
])("ivectors %s equals ivector-extract-online2", async (flags) => {
  const path = scratchFolder();
  writeFileSync(path("ivector.conf"), CONFIG);
  writeFileSync(path("variances.conf"), "--norm-vars=true\n--global-frames=50\n");
  writeFileSync(path("wav.scp"), KEYS.map((key) => `${key} ${SPEECH}/${key}.wav\n`).join(""));
  writeFileSync(path("spk2utt"), `first ${KEYS.slice(0, 3).join(" ")}\nsecond ${KEYS.slice(3).join(" ")}\n`);
  const { status, stderr } = bash(
    `set -e
    compute-mfcc-feats --config=${MODEL}/conf/mfcc.conf scp:wav.scp ark:feats.ark
    feat-to-len ark:feats.ark ark,t:- |
      awk '{ printf "%s [", $1; for (i = 2; i < $2; i++) printf " %g", i % 90 < 30 ? 0.01 : i % 3; print " ]" }' > weights.ark
    ivector-extractor-copy --binary=false ${MODEL}/ivector/final.ie text.ie
    gmm-global-copy --binary=false ${MODEL}/ivector/final.dubm text.dubm
    ivector-extract-online2 --config=ivector.conf ${flags} ark:spk2utt ark:feats.ark ark:theirs.ark
    copy-matrix --scale=1.0000001 ark:feats.ark ark:nudged-feats.ark
    ivector-extract-online2 --config=ivector.conf ${flags} ark:spk2utt ark:nudged-feats.ark ark:nudged.ark
    stridewise ivectors --config=ivector.conf ${flags} ark:spk2utt ark:feats.ark ark:ours.ark`,
    path(),
  );
  expect(status, stderr).toBe(0);
  const [ours, theirs, nudged] = await Promise.all(
    ["ours.ark", "theirs.ark", "nudged.ark"].map((name) => collect(readTable(`ark:${path(name)}`, codecs.matrix))),
  );
  const shapes = (table) => table.map(([key, { rows, cols }]) => [key, rows, cols]);
  expect(ours).toHaveLength(6);
  expect(shapes(ours)).toEqual(shapes(theirs));
  const [ourDistance, theirOwn] = [ours, nudged].map((table) => distance(table, theirs));
  expect(ourDistance.mean).toBeLessThan(2 * theirOwn.mean + 1e-5);
  expect(ourDistance.shareOff).toBeLessThan(2 * theirOwn.shareOff + 0.001);
});
