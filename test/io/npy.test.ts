import { zipSync } from "fflate";
import { expect, test } from "vitest";
import { LimitError, ShapeError, UnsupportedError } from "../../src/base/errors.js";
import { readNpy, readNpz, writeNpy, writeNpz } from "../../src/entries/io.js";
import { readZip } from "../../src/io/bytes/zip.js";

function npy(descr, shape, data, order = "False") {
  const header = `{'descr': ${descr}, 'fortran_order': ${order}, 'shape': ${shape}, }\n`;
  return Buffer.concat([
    Buffer.from(`\x93NUMPY\x01\0${String.fromCharCode(header.length)}\0${header}`, "latin1"),
    Buffer.from(data.buffer),
  ]);
}

const SCALAR = { shape: [], data: Float64Array.of(0.1) };

test.each([
  ["|b1", Uint8Array.of(0, 1), Int32Array.of(0, 1)],
  ["|i1", Int8Array.of(-128, 127), Int32Array.of(-128, 127)],
  ["<u2", Uint16Array.of(0, 65535), Int32Array.of(0, 65535)],
  [">i2", Uint8Array.of(0xff, 0xfe, 1, 0), Int32Array.of(-2, 256)],
  ["<u4", Uint32Array.of(1, 2 ** 32 - 1), Float64Array.of(1, 2 ** 32 - 1)],
  ["<i8", BigInt64Array.of(-5n, 7n), Int32Array.of(-5, 7)],
  ["<u8", BigUint64Array.of(1n, 2n ** 60n), Float64Array.of(1, 2 ** 60)],
  ["<f2", Uint16Array.of(0xc100, 0x0001, 0x7bff, 0x7c00, 0x8000), Float32Array.of(-2.5, 2 ** -24, 65504, Infinity, -0)],
])("%s is converted with no value changed", (type, stored, data) => {
  expect(readNpy(npy(`'${type}'`, `(${data.length}L,)`, stored))).toEqual({ shape: [data.length], data });
});

test.each([
  ["'<c8'", "complex"],
  ["'<f16'", "long doubles"],
  ["'|O'", "pickled"],
  ["'<U2'", "strings"],
  ["[('a', '<i8')]", "structured"],
  ["'<i8'", "int64 9007199254740993"],
])("%s is refused by name", (descr, name) => {
  const read = () => readNpy(npy(descr, "(1,)", BigInt64Array.of(2n ** 53n + 1n)));
  expect(read).toThrow(UnsupportedError);
  expect(read).toThrow(name);
});

test("Fortran order becomes row-major", () => {
  const stored = Int32Array.from({ length: 12 }, (_, i) => i);
  expect([...readNpy(npy("'<i4'", "(2, 3, 2)", stored, "True")).data]).toEqual([0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11]);
});

test("a shape must agree with the data", () => {
  expect(() => readNpy(npy("'<f4'", "(1254238158, 5784298)", Float32Array.of(1)))).toThrow("ends inside an array");
  expect(() => readNpy(npy("'<f4'", "(1,)", Float32Array.of(1, 2)))).toThrow("4 bytes follow");
  expect(() => writeNpy({ shape: [3], data: Int32Array.of(1) })).toThrow(ShapeError);
});

test.each([true, false])("an npz with compress %s keeps its arrays, their order and any names", (compress) => {
  const arrays = [
    ["10", SCALAR],
    ["2", { shape: [0, 3], data: new Float32Array(0) }],
    ["__proto__", { shape: [2], data: Int32Array.of(9, 1, 2).subarray(1) }],
    ["話者/../a.npy", { shape: [1, 2, 1], data: Float32Array.of(1, Number.NaN) }],
  ];
  expect([...readNpz(writeNpz(arrays, { compress }))]).toEqual(arrays);
  expect(readNpz(writeNpz([])).size).toBe(0);
});

test("faults in an npz name the key", () => {
  const changed = writeNpz([["a", SCALAR]]);
  changed[30 + "a.npy".length + 128] ^= 1;
  expect(() => readNpz(changed)).toThrow('"a.npy" fails its checksum');
  expect(() => readNpz(zipSync({ "notes.txt": Buffer.from("hello") }))).toThrow('key "notes.txt"');
  expect(() =>
    writeNpz([
      ["a", SCALAR],
      ["a", SCALAR],
    ]),
  ).toThrow('"a" twice');
});

test("what cannot be read stays in an npz, says why, and spoils nothing else", () => {
  const names = npy("'<U1'", "(2,)", Uint32Array.of(97, 98));
  const arrays = readNpz(zipSync({ "names.npy": names, "a.npy": writeNpy(SCALAR), "notes.txt": Buffer.from("hello") }));
  expect([...arrays].map(([key, { shape, unreadable }]) => [key, shape, unreadable])).toEqual([
    ["names", [2], expect.stringContaining("holds strings")],
    ["a", [], undefined],
    ["notes.txt", [], expect.stringContaining("Expected an npy file")],
  ]);
  expect(arrays.get("a")).toEqual(SCALAR);
  expect(() => arrays.get("names").data).toThrow(UnsupportedError);
  expect(() => writeNpz(arrays)).toThrow(/"names" cannot be used.*holds strings/);
});

test("a zip of a folder gives its files by their paths", () => {
  const [model, conf] = [Uint8Array.of(1, 2), new Uint8Array(0)];
  const zip = zipSync({ model: { "final.mdl": model, conf: { "mfcc.conf": conf } } });
  expect([...readZip(zip)]).toEqual([
    ["model/final.mdl", model],
    ["model/conf/mfcc.conf", conf],
  ]);
});

test("an array whose bytes look like another file's is read", () => {
  const data = new Int32Array(100);
  Buffer.from(data.buffer).write("ustar", 257 - 128);
  expect(readNpy(writeNpy({ shape: [100], data })).data).toEqual(data);
});

test("an npz that claims too much is refused before it is inflated", () => {
  const bytes = Buffer.from(zipSync({ "a.npy": [new Uint8Array(2 ** 22), { level: 0 }] }));
  bytes.writeUInt32LE(2 ** 31, bytes.lastIndexOf("PK\x01\x02") + 24);
  expect(() => readNpz(bytes)).toThrow(LimitError);
});

test.each([0, 1, 3])("an npz of two arrays that states %i is refused", (count) => {
  const bytes = Buffer.from(writeNpz(["a", "b"].map((key) => [key, SCALAR])));
  bytes.writeUInt16LE(count, bytes.lastIndexOf("PK\x05\x06") + 8);
  expect(() => readNpz(bytes)).toThrow("The zip data is damaged");
});
