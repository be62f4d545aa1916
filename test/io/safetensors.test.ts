import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { ArgumentError, FormatError, LimitError, ShapeError, UnsupportedError } from "../../src/base/errors.js";
import { readNpy, readSafetensors, writeNpy, writeSafetensors } from "../../src/entries/io.js";
import { testMutations } from "../support/mutate.js";

const TYPES = readFileSync("test/fixtures/numpy/types.safetensors");
const FLOATS = [1.5, -0, 2 ** -20, Infinity, Number.NaN, -256];

function file(header, body = Buffer.alloc(8)) {
  const text = Buffer.from(typeof header === "string" ? header : JSON.stringify(header));
  return Buffer.concat([Buffer.from(BigUint64Array.of(BigInt(text.length)).buffer), text, body]);
}

const entry = (dtype, shape, ...offsets) => ({ dtype, shape, data_offsets: offsets });

it("reads every type that PyTorch wrote", () => {
  const arrays = readSafetensors(TYPES);
  const each = (names, array) => Object.fromEntries(names.map((name) => [name, array]));
  expect(Object.fromEntries(arrays)).toEqual({
    float64: { shape: [2, 3], data: Float64Array.from(FLOATS) },
    ...each(["float32", "float16", "bfloat16"], { shape: [2, 3], data: Float32Array.from(FLOATS) }),
    ...each(["int64", "int32", "int16", "int8"], { shape: [2], data: Int32Array.of(-128, 127) }),
    ...each(["uint64", "uint32", "uint16"], { shape: [2], data: Int32Array.of(0, 255) }),
    ...each(["uint8"], { shape: [2], data: Uint8ClampedArray.of(0, 255) }),
    bool: { shape: [2], data: Int32Array.of(1, 0) },
    large: { shape: [2], data: Float64Array.of(-(2 ** 60), 2 ** 31) },
    scalar: { shape: [], data: Float32Array.of(3) },
    empty: { shape: [0, 2], data: new Float32Array(0) },
  });
  expect(arrays.metadata).toEqual({ format: "pt", naïve: "yes" });
});

it("reads back what it writes, whatever the names", () => {
  const arrays = new Map([
    ...readSafetensors(TYPES),
    ["__proto__", { shape: [1], data: Int32Array.of(1, 2).subarray(1) }],
  ]);
  const back = readSafetensors(writeSafetensors(arrays, { metadata: { 'a"': "\n" } }));
  expect([...back]).toEqual([...arrays]);
  expect(back.metadata).toEqual({ 'a"': "\n" });
  expect(readSafetensors(writeSafetensors([])).size).toBe(0);
});

it.each([
  ["I64", BigInt64Array, [2n ** 31n - 1n, -(2n ** 31n)], Int32Array],
  ["I64", BigInt64Array, [-(2n ** 31n) - 1n, 2n ** 53n], Float64Array],
  ["U64", BigUint64Array, [2n ** 64n - 2048n], Float64Array],
  ["U32", Uint32Array, [2 ** 31], Float64Array],
])("keeps the values of %s at the edges", (dtype, Stored, values, Read) => {
  const body = Buffer.from(Stored.from(values).buffer);
  const { data } = readSafetensors(file({ a: entry(dtype, [values.length], 0, body.length) }, body)).get("a");
  expect(data).toEqual(Read.from(values, Number));
});

const [ODD, ALL_ONES] = [BigInt64Array.of(2n ** 53n + 1n), BigInt64Array.of(-1n)].map(({ buffer }) =>
  Buffer.from(buffer),
);

it.each([
  [TYPES.subarray(0, -1), FormatError, /cut short/],
  [TYPES.subarray(0, 100), FormatError, /cut short/],
  [file({ a: entry("F32", [1], 0, 4) }), FormatError, /4 bytes follow/],
  [file({ a: entry("F64", [1], 0, 8), b: entry("F64", [1], 0, 8) }), FormatError, /"b".*starts at 0/],
  [file({ a: entry("F32", [2 ** 40, 2 ** 40], 0, 8) }), FormatError, /"a".*cannot take 8 bytes/],
  [file({ a: null }), FormatError, /Expected a dtype/],
  [file('{"a":'), FormatError, /not JSON/],
  [file({ a: entry("F8_E4M3", [8], 0, 8) }), UnsupportedError, /"a".*F8_E4M3/],
  [file({ a: entry("I64", [1], 0, 8) }, ODD), UnsupportedError, /9007199254740993/],
  [file({ a: entry("U64", [1], 0, 8) }, ALL_ONES), UnsupportedError, /18446744073709551615/],
  [Buffer.from("\0\0\0\x7f\0\0\0\0{"), LimitError, /header/],
  [Buffer.from("version https://git-lfs.github.com/spec/v1\n"), FormatError, /Git LFS/],
  [writeNpy({ shape: [0], data: new Int32Array(0) }), FormatError, /an npy file/],
])("refuses bad file %#", (bytes, Kind, message) => {
  expect(() => readSafetensors(bytes)).toThrow(Kind);
  expect(() => readSafetensors(bytes)).toThrow(message);
});

it("is named by other readers", () => expect(() => readNpy(TYPES)).toThrow(/this is a safetensors file/));

it("refuses what it cannot write", () => {
  const array = { shape: [1], data: Float32Array.of(1) };
  expect(() => writeSafetensors([["__metadata__", array]])).toThrow(ArgumentError);
  expect(() => writeSafetensors(["a", "a"].map((key) => [key, array]))).toThrow(ArgumentError);
  expect(() => writeSafetensors([["a", { ...array, shape: [2] }]])).toThrow(ShapeError);
  expect(() => writeSafetensors([], { metadata: { steps: 1 } })).toThrow(ArgumentError);
});

testMutations("readSafetensors", [TYPES], readSafetensors);

it("writes both kinds of bytes as uint8", () => {
  const bytes = { shape: [3], data: Uint8ClampedArray.of(0, 128, 255) };
  for (const data of [bytes.data, Buffer.from([9, 0, 128, 255]).subarray(1)]) {
    expect(readSafetensors(writeSafetensors([["a", { shape: [3], data }]])).get("a")).toEqual(bytes);
  }
});

it("reads a file at any alignment, and keeps none of its memory", () => {
  const expected = readSafetensors(TYPES);
  for (const shift of [0, 1, 2]) {
    const bytes = Uint8Array.from([...Buffer.alloc(shift), ...TYPES]).subarray(shift);
    const arrays = readSafetensors(bytes);
    bytes.fill(7);
    expect(arrays).toEqual(expected);
  }
});
