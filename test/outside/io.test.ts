import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { UnsupportedError } from "../../src/base/errors.js";
import { codecs, readArchive, readNpy, readNpz, writeArchive, writeNpy } from "../../src/entries/io.js";
import { readModelFile } from "../../src/entries/nnet.js";

const OUTSIDE = "../shared/outside";
const load = (path) => readFileSync(`${OUTSIDE}/${path}`);
const archive = (name, codec) => readArchive(load(`archives/${name}.ark`), codec);
const count = (length, from = 0) => Array.from({ length }, (_, i) => from + i);

test.each([
  ["ali", codecs.intVector],
  ["conf", codecs.vector],
  ["feats", codecs.matrix],
])("%s.ark is written back to the byte, and its text form has the same numbers", (name, codec) => {
  const entries = archive(name, codec);
  expect(load(`archives/${name}.ark`).equals(writeArchive(entries, codec))).toBe(true);
  const text = archive(`${name}_ascii`, codec);
  const words = load(`archives/${name}_ascii.ark`)
    .toString()
    .split(/[\s[\]]+/)
    .filter(Boolean);
  expect(text.flatMap(([key, value]) => [key, ...(value.data ?? value)])).toEqual(
    words.map((word) => (word.includes("_") ? word : Math.fround(Number(word)))),
  );
});

test("the compressed features are the plain ones", () => {
  expect(archive("feats_compressed", codecs.matrix)).toEqual(archive("feats", codecs.matrix));
});

const names = readdirSync(`${OUTSIDE}/npy`);

test.each(names.filter((name) => /^data_.*npy$/.test(name)))("%s has its shape and values", (name) => {
  const [, type, size, order] = name.split(/[_.]/);
  const shape = size === "scalar" ? [] : size.split("x").map(Number);
  const length = shape.reduce((a, b) => a * b, 1);
  const values = length === 1 ? [42] : size === "2x3" && order === "forder" ? [0, 2, 4, 1, 3, 5] : count(length);
  const ArrayType = { float32: Float32Array, float64: Float64Array }[type] ?? Int32Array;
  expect(readNpy(load(`npy/${name}`))).toEqual({ shape, data: ArrayType.from(values) });
});

test("every byte order and element order gives the same array, which is written as NumPy wrote it", () => {
  for (const name of names.filter((name) => name.startsWith("example_f64"))) {
    const { shape, data } = readNpy(load(`npy/${name}`));
    expect([shape, [...data]]).toEqual([[2, 3, 4], count(24)]);
    expect(Buffer.from(writeNpy({ shape, data })).subarray(128)).toEqual(
      load("npy/example_f64_little_endian_standard.npy").subarray(128),
    );
  }
});

test.each(names)("%s is read, unless it is complex", (name) => {
  const bytes = load(`npy/${name}`);
  if (name.includes("c64")) return expect(() => readNpy(bytes)).toThrow(UnsupportedError);
  const arrays = name.endsWith("npz") ? [...readNpz(bytes).values()] : [readNpy(bytes)];
  expect(arrays).not.toEqual([]);
  for (const { shape, data } of arrays) expect(data.length).toBe(shape.reduce((a, b) => a * b, 1));
});

test.each([
  ["gmm.mdl", "this is a GMM model"],
  ["nnet1.txt", "this is an nnet1 model"],
])("%s is named for what it is", (name, message) => {
  expect(() => readModelFile(load(`wrong-format/${name}`))).toThrow(message);
  expect(() => readArchive(load(`wrong-format/${name}`), codecs.matrix)).toThrow(message);
});
