import { readFileSync, writeFileSync } from "node:fs";
import { zipSync } from "fflate";
import { expect, test } from "vitest";
import { arrayCodec } from "../../src/io/array-codec.js";
import { writeNpy } from "../../src/io/arrays/npy.js";
import { htkFeatures, sphinxFeatures } from "../../src/io/foreign-features.js";
import { readArchive } from "../../src/io/kaldi/archive.js";
import { decodeObject } from "../../src/io/kaldi/object.js";
import { scratchFolder } from "../support/files.js";
import { testMutations } from "../support/mutate.js";
import { runInProcess } from "./in-process.js";

const MATRIX = "a [\n -1 0 2\n 1e-30 3 4 ]\n";

/** MATRIX, from copy-feats-to-htk. */
const HTK = Buffer.from("00000002000186a0000c0009bf80000000000000400000000da242604040000040800000", "hex");
const SPHINX = Buffer.from(`0000000d${"3f800000".repeat(12)}40000000`, "hex");

async function copy(flags, contents, form = "ark:") {
  const path = scratchFolder();
  writeFileSync(path("in"), contents);
  await runInProcess(`copy ${flags} ${form}@in ark:@out`, path());
  return readArchive(readFileSync(path("out")), arrayCodec()).map(([, array]) => array);
}

// The values are those that copy-matrix and copy-vector print.
test.each([
  ["--scale=2 --apply-log", MATRIX, [-46.0517, -46.0517, 1.386294, -46.0517, 1.791759, 2.079442]],
  ["--apply-exp --scale=2", MATRIX, [0.1353353, 1, 54.59815, 1, 403.4288, 2980.958]],
  ["--apply-power=2 --apply-log", MATRIX, [2120.759, 2120.759, 0.480453, 2120.759, 1.206949, 1.921812]],
  [
    "--apply-softmax-per-row --apply-power=2 --scale=2",
    MATRIX,
    [5.896437e-6, 0.0003219346, 0.9596734, 8.72536e-8, 0.01420094, 0.7753451],
  ],
  ["--change_dim=2 --scale=3", "a [ 1 2 3 ]\n", [3, 6]],
  ["--change-dim=4", "a [ -1 0 2 ]\n", [-1, 0, 2, 0]],
])("%s gives Kaldi's values", async (flags, input, expected) => {
  const [{ data }] = await copy(flags, input);
  expect([...data].map((value, i) => value === expected[i] || Math.abs(value / expected[i] - 1) < 1e-6)).toEqual(
    expected.map(() => true),
  );
});

test("integers are scaled without being cut", async () => {
  expect((await copy("--scale=0.5", "a 1 16777217\n"))[0].data).toEqual(Float64Array.of(0.5, 8388608.5));
});

test("HTK's files are read alone and in archives, with or without a checksum, and so are Sphinx's", async () => {
  const expected = { shape: [2, 3], data: Float32Array.of(-1, 0, 2, 1e-30, 3, 4) };
  const checked = Buffer.concat([HTK, Buffer.of(7, 7)]).fill(0x10, 10, 11);
  expect(await copy("--htk-in", checked, "")).toEqual([expected]);
  const archive = Buffer.concat([Buffer.from("a "), checked, Buffer.from("b "), HTK]);
  expect(await copy("--htk-in", archive)).toEqual([expected, expected]);
  expect(await copy("--sphinx-in", SPHINX, "")).toEqual([
    { shape: [1, 13], data: new Float32Array(13).fill(1).fill(2, 12) },
  ]);
});

test.each([
  ["--apply-log --apply-exp", MATRIX, "ark:", "only one of"],
  ["--change-dim=2", MATRIX, "ark:", "is for vectors"],
  ["--htk-in", HTK.subarray(0, 30), "", "2 frames of 3 values"],
  ["--htk-in", Buffer.from(HTK).fill(4, 10, 11), "", "compressed"],
  ["--sphinx-in", HTK, "", "frames of 13 values"],
])("%s refuses what it cannot do", async (flags, input, form, message) => {
  await expect(copy(flags, input, form)).rejects.toThrow(message);
});

test("an array of strings in an npz is skipped, and stops the file from being rewritten", async () => {
  const path = scratchFolder();
  const numbers = writeNpy({ shape: [1], data: Float32Array.of(5) });
  const strings = Buffer.from(Buffer.from(numbers).toString("latin1").replace("<f4", "<U1"), "latin1");
  const npz = zipSync({ "names.npy": strings, "a.npy": numbers });
  writeFileSync(path("a.npz"), npz);
  expect(await runInProcess("copy @a.npz ark:@a.txt", path())).toMatch(/Skipping "names": .*\nDone 1 .*failed for 1/);
  expect(readFileSync(path("a.txt"), "utf8")).toBe("a  [ 5 ]\n");
  await expect(runInProcess("copy @a.npz @a.npz", path())).rejects.toThrow("would lose this array");
  expect(readFileSync(path("a.npz")).equals(npz)).toBe(true);
});

testMutations("an HTK file", [HTK], (bytes) => decodeObject(bytes, htkFeatures));
testMutations("a Sphinx file", [SPHINX], (bytes) => decodeObject(bytes, sphinxFeatures));
