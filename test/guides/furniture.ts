/** Small stand-ins for the files and programs that the pages name. */

import { readFileSync } from "node:fs";
import { codecs, writeArchive, writeMatrix, writeNpy } from "../../src/entries/io.js";
import { parseConfig, writeModelFile } from "../../src/entries/nnet.js";
import { CLI } from "../support/cli.js";

export const fixture = (name) => readFileSync(`test/fixtures/${name}`);
export const example = (name) => readFileSync(`examples/data/${name}`);

/** A network with no i-vector, on features of `dim` columns. */
export const smallConfig = (dim) => `
  input-node name=input dim=${dim}
  component name=tdnn type=AffineComponent input-dim=${3 * dim} output-dim=8
  component-node name=tdnn component=tdnn input=Append(Offset(input, -1), input, Offset(input, 1))
  component name=output.affine type=AffineComponent input-dim=8 output-dim=4
  component-node name=output.affine component=output.affine input=tdnn
  output-node name=output input=output.affine`;

export const smallModel = (dim) => writeModelFile({ network: parseConfig(smallConfig(dim)) });

export const matrix = (rows, cols) => ({
  rows,
  cols,
  data: Float32Array.from({ length: rows * cols }, (_, i) => Math.sin(i)),
});

/** NAME.ark and NAME.scp, of eight utterances. The first one's value is at byte 17. */
export function table(name, cols) {
  const entries = Array.from({ length: 8 }, (_, i) => [`speaker1-utter-${i}`, matrix(100, cols)]);
  const ark = writeArchive(entries, codecs.matrix);
  const lines = entries.map(([key], i) => `${key} ${name}.ark:${(i * ark.length) / entries.length + key.length + 1}\n`);
  return { [`${name}.ark`]: ark, [`${name}.scp`]: lines.join("") };
}

const lda = matrix(3, 4);
export const LDA = { "lda.mat": writeMatrix(lda), "lda.npy": writeNpy({ shape: [3, 4], data: lda.data }) };

const SENTENCES = "ROMEO: the company said\nit was <unk> in the morning\n";

/** Those for training fill just one batch. */
export const TEXTS = {
  "ptb.train.txt": SENTENCES.repeat(36),
  "ptb.valid.txt": SENTENCES,
  "ptb.test.txt": SENTENCES,
  "plays.txt": SENTENCES.repeat(9),
};

/** Shell scripts, by the name of the program that they stand for. */
export const PROGRAMS = {
  // A language model of the default size takes seconds to train, even on a few lines.
  stridewise: `test "$1 $2" = "lm train" && set -- "$@" --dim=8; exec "${process.execPath}" "${CLI}" "$@"`,
  npx: 'test "$1" = stridewise && exec "$@"',
  "nnet3-am-copy": "cat plain.raw",
  // Of many jobs, these run one each, and not the same one.
  parallel: `sh -ec "$(echo "$*" | sed 's/ ::: .*//; s/{}/1/g')"`,
  sbatch: 'for last; do :; done; SLURM_ARRAY_TASK_ID=8 sh -ec "$last"',
};
