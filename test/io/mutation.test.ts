import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { expect } from "vitest";
import { StridewiseError } from "../../src/base/errors.js";
import { numberCodec } from "../../src/cli/audio/codecs.js";
import {
  codecs,
  readArchive,
  readIntVector,
  readMatrix,
  readNpy,
  readNpz,
  readOptionsFile,
  readScript,
  readVector,
  streamArchive,
  writeArchive,
  writeIntVector,
  writeNpy,
  writeNpz,
} from "../../src/entries/io.js";
import { arrayCodec } from "../../src/io/array-codec.js";
import { inflateIfGzip } from "../../src/io/bytes/gzip.js";
import { collect, inChunks } from "../support/files.js";
import { testMutations } from "../support/mutate.js";

const load = (name) => readFileSync(`test/fixtures/io/${name}`);
const INTEGERS = Int32Array.of(1, -20, 300);
const ARRAY = { shape: [1, 3], data: INTEGERS };
const inBothModes = (write) => [write({ binary: true }), write({ binary: false })];

const MATRICES = [
  "matrix-fm.bin",
  "matrix-dm.bin",
  "matrix-cm.bin",
  "matrix-cm2.bin",
  "matrix-cm3.bin",
  "matrix-text.txt",
];

testMutations("readMatrix", [...MATRICES.map(load), gzipSync(load("matrix-text.txt"))], (bytes) => {
  const { rows, cols, data } = readMatrix(bytes);
  expect(data.length).toBe(rows * cols);
});
testMutations("readVector", ["vector-fv.bin", "vector-dv.bin", "vector-text.txt"].map(load), readVector);
testMutations(
  "readIntVector",
  inBothModes((options) => writeIntVector(INTEGERS, options)),
  readIntVector,
);
testMutations("readScript", [load("matrices-ranges.scp"), "a gunzip -c a.gz |\n"], readScript);
testMutations(
  "gzip",
  [Buffer.concat([gzipSync(load("matrix-text.txt")), gzipSync("more", { level: 0 })])],
  inflateIfGzip,
);
testMutations("readOptionsFile", ["--use-energy=false # no\n--num-ceps=40\n"], readOptionsFile);
testMutations(
  "readNpy",
  [writeNpy(ARRAY), Buffer.from(Buffer.from(writeNpy(ARRAY)).toString("latin1").replace("False", "True "), "latin1")],
  readNpy,
);
testMutations(
  "readNpz",
  [true, false].map((compress) =>
    writeNpz(
      [
        ["a", ARRAY],
        ["b", ARRAY],
      ],
      { compress },
    ),
  ),
  readNpz,
);

const alignments = inBothModes((options) =>
  writeArchive(
    [
      ["a", INTEGERS],
      ["b", INTEGERS],
    ],
    codecs.intVector,
    options,
  ),
);

for (const [name, makeCodec, samples] of [
  ["matrices", () => codecs.matrix, [load("matrices-mixed.ark"), gzipSync(load("matrices-cm.ark"))]],
  ["integer vectors", () => codecs.intVector, alignments],
  [
    "integers",
    () => codecs.int,
    inBothModes((options) =>
      writeArchive(
        [
          ["a", 7],
          ["b", -1],
        ],
        codecs.int,
        options,
      ),
    ),
  ],
  [
    "numbers",
    () => numberCodec,
    inBothModes((options) =>
      writeArchive(
        [
          ["a", 0.9],
          ["b", 1],
        ],
        numberCodec,
        options,
      ),
    ),
  ],
  ["words", () => codecs.token, ["utt1 spk1\r\nutt2 spk2\r\n", Buffer.from("\uFEFFutt1 é\nutt2 b\n", "utf16le")]],
  ["any arrays", arrayCodec, [...alignments, load("vectors-text.ark"), load("matrices-fm.ark")]],
]) {
  async function readBothWays(bytes) {
    const [whole, streamed] = await Promise.allSettled([
      (async () => readArchive(bytes, makeCodec()))(),
      collect(streamArchive(inChunks(bytes, 1 + (bytes.length % 41)), makeCodec())),
    ]);
    expect(streamed.value).toEqual(whole.value);
    if (whole.status === "fulfilled") return;
    expect(streamed.reason).toBeInstanceOf(StridewiseError);
    throw whole.reason;
  }
  testMutations(`an archive of ${name}`, samples, readBothWays, { rounds: 150 });
}
