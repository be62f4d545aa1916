import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import {
  codecs,
  readArchive,
  readMatrix,
  readScript,
  readVector,
  streamArchive,
  writeArchive,
  writeMatrix,
  writeVector,
} from "../../src/entries/io.js";
import { readValue } from "../../src/entries/node.js";
import { ValueReader } from "../../src/node/tables/value-reader.js";
import { collect, inChunks } from "../support/files.js";

const FOLDER = "test/fixtures/io";
const load = (name) => new Uint8Array(readFileSync(`${FOLDER}/${name}`));
const cases = JSON.parse(readFileSync(`${FOLDER}/index.json`, "utf8"));

const CODECS = {
  matrix: { float: codecs.matrix, double: codecs.doubleMatrix },
  vector: { float: codecs.vector, double: codecs.doubleVector },
};

/** What Kaldi printed, parsed without the code under test. */
function expectedEntries({ expected, kind, precision }) {
  const ArrayType = precision === "float" ? Float32Array : Float64Array;
  return [...readFileSync(`${FOLDER}/${expected}`, "utf8").matchAll(/(\S*)\s*\[([^\]]*)\]/g)].map(([, key, body]) => {
    const rows = body.split("\n").flatMap((line) => (line.trim() ? [line.trim().split(" ")] : []));
    const data = ArrayType.from(rows.flat(), (word) => Number(word.replace("inf", "Infinity")));
    return [key, kind === "vector" ? data : { rows: rows.length, cols: rows[0]?.length ?? 0, data }];
  });
}

const ofContainer = (container) => cases.filter((item) => item.container === container);

test.each(ofContainer("single"))("$file gives Kaldi's values to the bit", async (item) => {
  const [[, expected]] = expectedEntries(item);
  expect((item.kind === "matrix" ? readMatrix : readVector)(load(item.file))).toEqual(expected);
  expect(await readValue(`${FOLDER}/${item.file}`, CODECS[item.kind][item.precision])).toEqual(expected);
});

test.each(ofContainer("ark"))("$file gives Kaldi's values, whole or in chunks", async (item) => {
  const codec = CODECS[item.kind][item.precision];
  const expected = expectedEntries(item);
  expect(readArchive(load(item.file), codec)).toEqual(expected);
  for (const size of [1, 7, 100]) {
    expect(await collect(streamArchive(inChunks(load(item.file), size), codec))).toEqual(expected);
  }
});

test.each(ofContainer("scp"))("$file gives Kaldi's values", async (item) => {
  const reader = new ValueReader(CODECS[item.kind][item.precision], {});
  const entries = [];
  for (const { key, source, range } of readScript(load(item.file))) {
    entries.push([key, await reader.read({ source: { ...source, path: `${FOLDER}/${source.path}` }, range })]);
  }
  await reader.close();
  expect(entries).toEqual(expectedEntries(item));
});

test("binary files are written as Kaldi wrote them", () => {
  for (const name of ["matrix-fm.bin", "matrix-dm.bin", "matrix-empty-fm.bin"]) {
    expect(writeMatrix(readMatrix(load(name)))).toEqual(load(name));
  }
  for (const name of ["vector-fv.bin", "vector-dv.bin", "vector-empty-fv.bin"]) {
    expect(writeVector(readVector(load(name)))).toEqual(load(name));
  }
  const archive = load("matrices-fm.ark");
  expect(writeArchive(readArchive(archive, codecs.matrix), codecs.matrix)).toEqual(archive);
});

test.each([
  ["speech", "matrix-cm.bin"],
  ["two-byte", "matrix-cm2.bin"],
  ["one-byte", "matrix-cm3.bin"],
])("%s compression gives Kaldi's bytes", (compression, name) => {
  expect(writeMatrix(readMatrix(load("matrix-fm.bin")), { compression })).toEqual(load(name));
});

test("an empty compressed matrix does not swallow or spoil the entry after it", async () => {
  const archive = Buffer.concat([Buffer.from("a "), load("matrix-empty-cm.bin"), Buffer.from("b [ 1 ]\n")]);
  for (const size of [1, 100]) {
    const entries = await collect(streamArchive(inChunks(archive, size), codecs.matrix));
    expect(entries.map(([key, { rows }]) => `${key}${rows}`)).toEqual(["a0", "b1"]);
  }
});
