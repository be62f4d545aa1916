import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { Random } from "../../src/base/random.js";
import { codecs, readArchive, writeArchive, writeIntVector, writeMatrix, writeVector } from "../../src/entries/io.js";
import { writeTable } from "../../src/entries/node.js";
import { COMPRESSION_METHODS } from "../../src/io/kaldi/compressed.js";
import { bash } from "../support/cli.js";
import { scratchFolder } from "../support/files.js";

const kaldi = (program, args, input) => new Uint8Array(execFileSync(program, args, { input, stdio: "pipe" }));

const random = new Random(1);
const values = (length, spread = 0) =>
  Float32Array.from({ length }, () => random.normal() * 10 ** (spread * random.normal()));
const matrix = (rows, cols, spread) => ({ rows, cols, data: values(rows * cols, spread) });

const MATRICES = [
  ["wide-range", matrix(50, 40, 8)],
  ["é", matrix(1, 1)],
  ["empty", matrix(0, 0)],
];
const VECTORS = [
  ["a", values(100, 8)],
  ["empty", values(0)],
];
const INTEGERS = [
  ["a", Int32Array.of(-5, 2 ** 31 - 1)],
  ["empty", Int32Array.of()],
  ["b", Int32Array.of(1)],
];

test.each([
  ["copy-matrix", "matrix", MATRICES, writeMatrix],
  ["copy-vector", "vector", VECTORS, writeVector],
  ["copy-int-vector", "intVector", INTEGERS, writeIntVector],
])("%s reads our files, archives and scripts exactly, in text too", async (program, name, entries, write) => {
  const path = scratchFolder();
  const codec = codecs[name];
  for (const binary of [true, false]) {
    expect(kaldi(program, ["-", "-"], write(entries[0][1], { binary }))).toEqual(write(entries[0][1]));
    await writeTable(`ark,scp,${binary ? "b" : "t"}:${path("a.ark")},${path("a.scp")}`, entries, codec);
    for (const table of [`ark:${path("a.ark")}`, `scp:${path("a.scp")}`]) {
      expect(kaldi(program, [table, "ark:-"])).toEqual(writeArchive(entries, codec));
    }
  }
});

test.each(COMPRESSION_METHODS.map((method, index) => [method, index + 1]))(
  "%s compression is Kaldi's method %i, both ways",
  (compression, number) => {
    const entries = [1, 2, 3, 4, 5, 8, 9, 300].map((rows) => [`rows${rows}`, matrix(rows, 13, 0.5)]);
    entries.push(["constant", { rows: 10, cols: 2, data: new Float32Array(20).fill(-3) }]);
    const flags = ["--compress=true", `--compression-method=${number}`];
    const theirs = kaldi("copy-feats", [...flags, "ark:-", "ark:-"], writeArchive(entries, codecs.matrix));
    expect(writeArchive(entries, codecs.matrix, { compression })).toEqual(theirs);
    expect(writeArchive(readArchive(theirs, codecs.matrix), codecs.matrix)).toEqual(
      kaldi("copy-feats", ["ark:-", "ark:-"], theirs),
    );
  },
);

test.each([
  ["nnet3-compute", "compute"],
  ["nnet3-xvector-compute", "xvector"],
])("every flag of %s is accepted at its default", (program, command) => {
  const { stderr: help } = bash(`${program} --help`, ".");
  const flags = [...help.matchAll(/^ {2}(--\S+) +:.*default = "?([^")]*)"?\)$/gm)].map(
    ([, name, value]) => `${name}=${value}`,
  );
  expect(flags.length).toBeGreaterThan(30);
  const given = flags.filter((flag) => !flag.startsWith("--help")).join(" ");
  const folder = `test/fixtures/cases/${command === "xvector" ? "xvector" : "affines"}`;
  const { status, stderr } = bash(`stridewise ${command} ${given} model.raw ark:input.ark ark:/dev/null`, folder);
  expect(status, stderr).toBe(0);
});

test("a job that is split under GNU parallel gives the bytes of one run", () => {
  const path = scratchFolder();
  const folder = `${process.cwd()}/test/fixtures/cases/tdnnf-vosk`;
  const compute = `compute --frame-subsampling-factor=3 --online-ivector-period=10 --online-ivectors=ark:${folder}/ivector.ark ${folder}/model.mdl`;
  const { status, stderr } = bash(
    `set -e
     copy-feats ark:${folder}/input.ark ark,scp:feats.ark,feats.scp
     stridewise ${compute} scp:feats.scp ark:whole.ark
     split -n r/3 -a 1 --numeric-suffixes=1 feats.scp part.
     parallel "$STRIDEWISE ${compute} --threads=1 scp:part.{} ark,scp:out.{}.ark,out.{}.scp" ::: 1 2 3
     copy-feats "scp:LC_ALL=C sort out.*.scp |" ark:joined.ark`,
    path(),
  );
  expect(status, stderr).toBe(0);
  expect(readFileSync(path("joined.ark")).equals(readFileSync(path("whole.ark")))).toBe(true);
});
