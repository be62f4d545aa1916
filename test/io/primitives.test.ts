import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { ArgumentError, ShapeError } from "../../src/base/errors.js";
import {
  readIntVector,
  readMatrix,
  readVector,
  writeIntVector,
  writeMatrix,
  writeVector,
} from "../../src/entries/io.js";
import { formatFloat32 } from "../../src/io/bytes/decimal.js";
import { nextMatrix, nextVector } from "../../src/io/kaldi/matrix-reader.js";
import { KaldiReader } from "../../src/io/kaldi/reader.js";
import { KaldiWriter } from "../../src/io/kaldi/writer.js";
import { matrixOf } from "../support/files.js";

describe.each([true, false])("with binary %s", (binary) => {
  test("every primitive reads back", () => {
    const writer = KaldiWriter.open(binary);
    writer.writeToken("<Naïve>");
    writer.writeBool(true);
    writer.writeBool(false);
    writer.writeInt(-(2 ** 31));
    writer.writeFloat(0.5);
    writer.writeDouble(0.1);
    writer.writeIntVector([3, -1]);
    writer.writeIntPairs([
      [1, -2],
      [3, 4],
    ]);
    writer.writeToken("<Text>");
    writer.writeLine("a line of words");
    writer.writeVector(Float64Array.of(1, 2));
    writer.writeMatrix(matrixOf([[1], [2]]));

    const reader = KaldiReader.open(writer.finish());
    expect(reader.binary).toBe(binary);
    expect([reader.peekToken(), reader.acceptToken("<Other>"), reader.acceptToken("<Naïve>")]).toEqual([
      "<Naïve>",
      false,
      true,
    ]);
    expect([reader.readBool(), reader.readBool(), reader.readInt()]).toEqual([true, false, -(2 ** 31)]);
    expect([reader.readFloat(), reader.readFloat()]).toEqual([0.5, 0.1]);
    expect(reader.readIntVector()).toEqual(Int32Array.of(3, -1));
    expect(reader.readIntPairs()).toEqual([
      [1, -2],
      [3, 4],
    ]);
    reader.expectToken("<Text>");
    expect(reader.readLine()).toBe("a line of words");
    expect(nextVector(reader, "float32")).toEqual(Float32Array.of(1, 2));
    expect(nextMatrix(reader, "float32")).toEqual(matrixOf([[1], [2]]));
    expect(reader.atEnd()).toBe(true);
  });

  test("any floats, doubles and integers read back exactly", () => {
    const anyBits = fc.int32Array().map((bits) => new Float32Array(bits.buffer));
    const floats = fc.oneof(anyBits, fc.float32Array(), fc.float32Array({ min: -1000, max: 1000 }));
    fc.assert(
      fc.property(floats, fc.float64Array(), fc.int32Array(), (singles, doubles, integers) => {
        expect([...readVector(writeVector(singles, { binary }))]).toEqual([...singles]);
        expect([...readVector(writeVector(doubles, { binary }), { dtype: "float64" })]).toEqual([...doubles]);
        expect(readIntVector(writeIntVector(integers, { binary }))).toEqual(integers);
      }),
      { seed: 1, numRuns: 200 },
    );
  });

  test("only the elements of a subarray are written", () => {
    const part = Float32Array.of(1, 2, 3, 4).subarray(1, 3);
    expect(readVector(writeVector(part, { binary }))).toEqual(Float32Array.of(2, 3));
  });
});

test("floats are printed short", () => {
  const text = Buffer.from(writeVector(Float32Array.of(0.1, -100, 1e-5, 16777216, 1e-30, -12.5), { binary: false }));
  expect(text.toString()).toBe(" [ 0.1 -100 0.00001 16777216 1e-30 -12.5 ]\n");
  expect([0.1, 1e-30, 16777216, -0, 1 / 3].map(formatFloat32)).toEqual([
    "0.1",
    "1e-30",
    "16777216",
    "-0",
    "0.33333334",
  ]);
});

test("an integer in text keeps its value, unless float32 is asked for", () => {
  expect(readVector("[ 0.1 -16777217 ]")).toEqual(Float64Array.of(0.1, -16777217));
  expect(readMatrix("[\n1\n1700000000123 ]").data).toEqual(Float64Array.of(1, 1700000000123));
  expect(readVector("[ 16777217 ]", { dtype: "float32" })).toEqual(Float32Array.of(16777216));
  expect(readVector("[ 16777218 1.234568e+09 ]")).toEqual(Float32Array.of(16777218, 1.234568e9));
  const large = Float32Array.of(123456789, 1.23457e9, 9.87654321e14);
  expect(readVector(writeVector(large, { binary: false }))).toEqual(large);
});

test("numbers may be spelled in any of C's ways", () => {
  const values = [1, 0.5, 5, -2e-3, 1e30, 0.1, Infinity, -Infinity, Number.NaN, Number.NaN];
  const text =
    "[+1 .5 5. -2E-3 1000000000000000000000000000000 0.10000000000000000000000001 Infinity -1.#INF NaN -nan]";
  expect(readVector(text)).toEqual(Float32Array.from(values));
  expect(readMatrix("[1 2; 3 4]")).toEqual(
    matrixOf([
      [1, 2],
      [3, 4],
    ]),
  );
});

test.each([0, 1, 2, 3])("a reader that may consume bytes at offset %i aliases them", (offset) => {
  const writer = KaldiWriter.open(true);
  const matrices = [1, 2, 3, 4].map((n) => matrixOf([[n, -n, n / 8]]));
  for (const matrix of matrices) writer.writeMatrix(matrix);
  const bytes = new Uint8Array(Buffer.concat([Buffer.alloc(offset), writer.finish()])).subarray(offset);

  const before = bytes.slice();
  expect(nextMatrix(KaldiReader.open(bytes), "float32").data.buffer).not.toBe(bytes.buffer);
  expect(bytes).toEqual(before);

  const reader = KaldiReader.open(bytes, { consume: true });
  const read = matrices.map(() => nextMatrix(reader, "float32"));
  expect(read).toEqual(matrices);
  for (const { data } of read) expect(data.buffer).toBe(bytes.buffer);
});

test.each([
  ["[\n1 2 3 4 5\n1 2 3 4\n1 2 3 4 5 ]", "line 3: Row 2 has 4 values, but the rows before it have 5"],
  ["[\n1,5 2,5 ]", /line 2: .*"1,5".*decimal comma/],
  ["[ 1, 2 ]", /spaces, not commas/],
  ["[ 1 2", /ends before the "\]"/],
  ["[ 1 - ]", /found "-"/],
  ["[ 1.2.3 ]", /found "1.2.3"/],
  ["[ 1e- ]", /found "1e-"/],
  ["[ 1e-5x ]", /found "1e-5x"/],
  ["[ 0x10 ]", /found "0x10"/],
  ["[ 1 ]\n[ 2 ]", /line 2: Expected nothing after a matrix/],
  ["\0BFV \x04\0\0\0\0", "byte 2: Expected a matrix, but found a vector"],
  ["\0BFM \x04\xff\xff\xff\xff", "byte 5: Expected a size, but found -1"],
  ["\0BFM \x04\xce\x27\xc2\x4a\x04\xea\x42\x58\0", /byte 15: .*matrix of 1254238158×5784298/],
])("the matrix %j is refused", (text, message) => {
  expect(() => readMatrix(Buffer.from(text, "latin1"))).toThrow(message);
});

test("what cannot be written is refused", () => {
  expect(() => writeMatrix({ rows: 2, cols: 2, data: new Float32Array(3) })).toThrow(ShapeError);
  expect(() => writeVector([1, 2])).toThrow(ArgumentError);
  expect(() => writeMatrix(matrixOf([[1, Number.NaN]]), { compression: "auto" })).toThrow(/NaN or infinity/);
  expect(() => readVector("[ 1 ]", { dtype: "int32" })).toThrow(ArgumentError);
});

test("the integer compression methods are exact for their range", () => {
  const bytes = matrixOf([[0, 1, 127, 254, 255]]);
  const shorts = matrixOf([[-32768, -1, 0, 12345, 32767]]);
  expect(readMatrix(writeMatrix(bytes, { compression: "one-byte-integer" }))).toEqual(bytes);
  expect(readMatrix(writeMatrix(shorts, { compression: "two-byte-integer" }))).toEqual(shorts);
});
