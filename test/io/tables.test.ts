import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { ArgumentError, LimitError, WrongFormatError } from "../../src/base/errors.js";
import {
  codecs,
  readArchive,
  readMatrix,
  readOptionsFile,
  readScript,
  sliceMatrix,
  streamArchive,
  writeArchive,
  writeMatrix,
  writeNpy,
  writeNpz,
  writeVector,
} from "../../src/entries/io.js";
import { arrayCodec } from "../../src/io/array-codec.js";
import { FREE_INFLATED_BYTES } from "../../src/io/bytes/gzip.js";
import { identify } from "../../src/io/bytes/identify.js";
import { parseConfig } from "../../src/nnet/model/config.js";
import { collect, inChunks, matrixOf, TEXT_VARIANTS } from "../support/files.js";

const SQUARE = matrixOf([
  [1, 2],
  [3, 4],
]);
const stream = (bytes, codec, size = 3) => collect(streamArchive(inChunks(bytes, size), codec));

const ARCHIVES = [
  [
    codecs.matrix,
    "a [\n 1\t2\n 3 4 ]\n話者\t[ ]\n",
    [
      ["a", SQUARE],
      ["話者", matrixOf([])],
    ],
  ],
  [
    codecs.intVector,
    "ab 1 -2\nb\nc 3\nd\n",
    [
      ["ab", Int32Array.of(1, -2)],
      ["b", Int32Array.of()],
      ["c", Int32Array.of(3)],
      ["d", Int32Array.of()],
    ],
  ],
  [
    codecs.token,
    "__proto__ José\nb\t x \n",
    [
      ["__proto__", "José"],
      ["b", "x"],
    ],
  ],
  [
    codecs.int,
    "ab 12\nb 7\n",
    [
      ["ab", 12],
      ["b", 7],
    ],
  ],
];

describe.each(Object.entries(TEXT_VARIANTS))("text with %s", (_, encode) => {
  test("archives give the same entries, whole, streamed and gzipped", async () => {
    for (const [codec, text, entries] of ARCHIVES) {
      for (const bytes of [encode(text), gzipSync(encode(text))]) {
        expect(readArchive(bytes, codec)).toEqual(entries);
        expect(await stream(bytes, codec, 1)).toEqual(entries);
      }
    }
  });

  test("matrices, scripts and options are the same", () => {
    expect(readMatrix(encode(" [\n 1 2\n 3 4 ]\n"))).toEqual(SQUARE);
    expect(readScript(encode("é my files/a#1.ark:17[3:5,:]\nb\tsox b.flac -t wav - |\nc -\n"))).toMatchObject([
      {
        key: "é",
        source: { kind: "file", path: "my files/a#1.ark", offset: 17 },
        range: { rows: { start: 3, end: 6 } },
      },
      { key: "b", source: { kind: "command", command: "sox b.flac -t wav -" } },
      { key: "c", source: { kind: "stdin" } },
    ]);
    const options = readOptionsFile(encode("# MFCC\n--Num_Ceps='40' # all\n--use-energy\n--x= a=b \n"));
    expect(options.map(({ name, value }) => [name, value])).toEqual([
      ["num-ceps", "40"],
      ["use-energy", undefined],
      ["x", "a=b"],
    ]);
  });
});

test.each([true, false])("archives written with binary %s read back", (binary) => {
  for (const [codec, , entries] of ARCHIVES)
    expect(readArchive(writeArchive(entries, codec, { binary }), codec)).toEqual(entries);
});

test.each([true, false])("the kind of each array is told from the data with binary %s", async (binary) => {
  const entries = [
    ["row", { shape: [1, 2], data: Float32Array.of(1, 2) }],
    ["no-rows", { shape: [0, 0], data: Float32Array.of() }],
    ["vector", { shape: [2], data: Float32Array.of(1, 2) }],
    ["no-elements", { shape: [0], data: Float32Array.of() }],
    ["none", { shape: [0], data: Int32Array.of() }],
    ["integers", { shape: [2], data: Int32Array.of(1, 2) }],
  ];
  expect(await stream(writeArchive(entries, arrayCodec(), { binary }), arrayCodec(), 1)).toEqual(entries);
});

test("keys that would spoil an archive are refused", () => {
  for (const key of ["", "a b", "a\n", "\x1b[2J"])
    expect(() => writeArchive([[key, 1]], codecs.int)).toThrow(ArgumentError);
});

test("damage is located by key, and by line or byte, however the chunks fall", async () => {
  const text = Buffer.from("a [\n1 2 ]\n\nb [\n1 2\n3 x ]\n");
  const binary = writeArchive(
    [
      ["a", SQUARE],
      ["b", SQUARE],
    ],
    codecs.matrix,
  ).subarray(0, -1);
  for (const size of [1, 5, 100]) {
    await expect(stream(text, codecs.matrix, size)).rejects.toThrow('key "b", line 6: Expected a number');
    await expect(stream(binary, codecs.matrix, size)).rejects.toThrow(
      'key "b", byte 50: The input ends inside a matrix',
    );
  }
  expect(() => readArchive("a x\nb x y\n", codecs.token)).toThrow('key "b", line 2: Expected one word');
  expect(() => readArchive(Buffer.from("a x\nb Jos\xe9\n", "latin1"), codecs.token)).toThrow(/line 2: .*UTF-8/);
  expect(() => readScript("a a.ark:1\nb\n")).toThrow("line 2: Expected a key and then a file");
  expect(() => readScript("a a.ark:1[5:3]")).toThrow(/key "a", line 1: Expected a range/);
  expect(() => readOptionsFile("--a=1\nb=2")).toThrow("line 2: Expected --name=value");
});

test("a stream gives each entry as soon as it is whole, and stops reading when the caller does", async () => {
  let sent = 0;
  let cancelled = false;
  const source = new ReadableStream(
    {
      pull: (controller) => controller.enqueue(writeArchive([[`k${sent++}`, SQUARE]], codecs.matrix)),
      cancel() {
        cancelled = true;
      },
    },
    { highWaterMark: 0 },
  );
  for await (const [key] of streamArchive(source, codecs.matrix)) {
    expect(key).toBe(`k${sent - 1}`);
    if (sent === 5) break;
  }
  expect(cancelled).toBe(true);
});

test.each([true, false])("a long entry is not parsed again for every chunk with binary %s", async (binary) => {
  const matrix = { rows: 500, cols: 10, data: new Float32Array(5000).fill(0.25) };
  let attempts = 0;
  const counting = { ...codecs.matrix, read: (reader) => ++attempts && codecs.matrix.read(reader) };
  expect(await stream(writeArchive([["a", matrix]], counting, { binary }), counting, 50)).toEqual([["a", matrix]]);
  expect(attempts).toBe(2);
});

test("a streamed entry that claims too much is refused without waiting for it", async () => {
  function* endless() {
    yield Buffer.from("a \0BFM \x04\xce\x27\xc2\x4a\x04\xea\x42\x58\0", "latin1");
    throw new Error("Read on");
  }
  await expect(collect(streamArchive(endless(), codecs.matrix))).rejects.toThrow(LimitError);
});

test("a range includes its end, and may pass the last row by three", () => {
  const column = matrixOf([[0], [1], [2], [3], [4], [5], [6]]);
  const slice = (range) => [...sliceMatrix(column, readScript(`a f${range}`)[0].range).data];
  expect(slice("[3:5]")).toEqual([3, 4, 5]);
  expect(slice("[5:9]")).toEqual([5, 6]);
  for (const range of ["[5:10]", "[7:8]", "[0:1,0:1]"]) expect(() => slice(range)).toThrow("does not fit");
});

describe("gzip", () => {
  const member = gzipSync("a 1\n", { level: 0 });

  test("members that were joined are all read", async () => {
    const joined = Buffer.concat([member, gzipSync("\uFEFFb 2\n"), gzipSync("")]);
    expect(readArchive(joined, codecs.int)).toEqual([
      ["a", 1],
      ["b", 2],
    ]);
    expect(await stream(joined, codecs.int, 1)).toEqual([
      ["a", 1],
      ["b", 2],
    ]);
  });

  test("zeros may follow, but nothing after them", async () => {
    for (const zeros of [1, 4, 600, 200_000]) {
      const padded = Buffer.concat([member, Buffer.alloc(zeros)]);
      expect(readArchive(padded, codecs.int)).toEqual([["a", 1]]);
      expect(await stream(padded, codecs.int, Math.ceil(zeros / 7))).toEqual([["a", 1]]);
      const cut = Buffer.concat([member.subarray(0, -6), Buffer.alloc(zeros)]);
      for (const bytes of [Buffer.concat([padded, gzipSync("b 2\n")]), cut]) {
        expect(() => readArchive(bytes, codecs.int)).toThrow("damaged or cut short");
      }
    }
  });

  test("a cut or a changed value is noticed", async () => {
    const changed = Buffer.from(member.toString("latin1").replace("a 1", "a 2"), "latin1");
    for (const bytes of [member.subarray(0, -1), member.subarray(0, -8), changed, Buffer.concat([changed, member])]) {
      expect(() => readArchive(bytes, codecs.int)).toThrow("damaged or cut short");
      await expect(stream(bytes, codecs.int)).rejects.toThrow("damaged or cut short");
    }
  });

  test("a bomb is refused", () => {
    const bomb = Buffer.concat(Array(FREE_INFLATED_BYTES / 2 ** 20 + 1).fill(gzipSync(Buffer.alloc(2 ** 20))));
    expect(() => readMatrix(bomb)).toThrow(LimitError);
  });
});

describe("the wrong file", () => {
  test.each([
    ["version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n", "Git LFS pointer"],
    ["\n<!DOCTYPE html>\n<html>\n<body>404 Not Found</body></html>", "HTML page"],
    [writeNpz([["a", { shape: [], data: Int32Array.of(1) }]]), "zip"],
    [writeNpy({ shape: [], data: Int32Array.of(1) }), "npy file"],
    ["\0B<Nnet3> \ninput-node name=input dim=2\n", "nnet3 model"],
    [new Uint8Array(100), "unfinished download"],
  ])("is named by every reader (%#)", async (contents, name) => {
    const tables = [codecs.matrix, codecs.token].map((codec) => (bytes) => readArchive(bytes, codec));
    const readers = [readMatrix, readScript, readOptionsFile, ...tables];
    for (const read of readers) {
      expect(() => read(contents)).toThrow(WrongFormatError);
      expect(() => read(contents)).toThrow(name);
    }
  });

  test.each([true, false])("is named when a matrix and an archive are mixed up with binary %s", (binary) => {
    expect(() => readArchive(writeMatrix(SQUARE, { binary }), codecs.matrix)).toThrow("with no key");
    expect(() => readArchive(writeMatrix(SQUARE, { binary }), arrayCodec())).toThrow("with no key");
    expect(() => readMatrix(writeArchive([["a", SQUARE]], codecs.matrix, { binary }))).toThrow("a Kaldi archive");
    expect(() => readScript(writeArchive([["a", SQUARE]], codecs.matrix, { binary }))).toThrow("a Kaldi archive");
    expect(() => readArchive("a feats.ark:12\n", codecs.matrix)).toThrow("a Kaldi script");
  });

  test.each([
    ["<TransitionModel> … </TransitionModel> \n<Nnet3> ", "nnet3"],
    ["<TransitionModel> … </TransitionModel> <Nnet> <NumComponents> 3", "nnet2"],
    ["\0B<TransitionModel> … </TransitionModel> <DIMENSION> ", "gmm"],
    ["<TransitionModel> <Topology>", "transitions"],
    ["<Nnet>\n<Splice> 351 39", "nnet1"],
    ["# A network\ninput-node name=input dim=40", "config"],
    ["", "empty"],
    ["hello", undefined],
  ])("%j is %s", (text, kind) => {
    expect(identify(Buffer.from(text))).toBe(kind);
  });

  test.each([codecs.matrix, codecs.intVector, arrayCodec()])(
    "is named when an archive holds FSTs (%#)",
    async (codec) => {
      const binary = Buffer.from("utt \xd6\xfd\xb2\x7e\x06\0\0\0vector\x08\0\0\0standard\x02\0\0\0", "latin1");
      for (const bytes of [binary, Buffer.from("utt \n0\t1\t5\t5\t0.5\n1\n\n")]) {
        expect(() => readArchive(bytes, codec)).toThrow("an archive of FSTs");
        await expect(stream(bytes, codec, 100)).rejects.toThrow("an archive of FSTs");
      }
      const later = Buffer.concat([writeArchive([["a", SQUARE]], codecs.matrix), binary]);
      expect(() => readArchive(later, codecs.matrix)).toThrow(/key "utt".*is an FST/);
    },
  );

  test("is not suspected of a file that parses, nor blamed for a fault in one", () => {
    const comments = `# Made at 14:30\n${"# More about it\n".repeat(100)}`;
    const config = `${comments}input-node name=input dim=2\noutput-node name=output input=input\n`;
    expect([...parseConfig(config).nodes.keys()]).toEqual(["input", "output"]);
    expect(() => parseConfig(`${config}output-node name`)).toThrow("line 104: Expected key=value");
    expect(() => readOptionsFile(`${comments}dither=0`)).toThrow("line 102: Expected --name=value");
    for (const key of ["<html>", "<Nnet3>", "<TransitionModel>"]) {
      expect(readArchive(`${key} word\n`, codecs.token)).toEqual([[key, "word"]]);
    }
    expect(() => readArchive("a a.wav\nb b c\n", codecs.token)).toThrow('key "b", line 2: Expected one word');
  });

  test("is not suspected for the sake of an odd key", () => {
    expect(readArchive("<html> [ 1 ]", codecs.vector)).toEqual([["<html>", Float32Array.of(1)]]);
    expect(readScript("utt [old]/a.mat")).toHaveLength(1);
    for (const key of ["FM", "DV", "CM", "CM2"]) expect(readScript(`${key} cmvn.ark:3`)[0].key).toBe(key);
  });
});

test.each([
  ["Latin-1", (text) => Buffer.from(text, "latin1")],
  ["UTF-16LE with no mark", (text) => Buffer.from(text, "utf16le")],
  ["UTF-16BE with no mark", (text) => Buffer.from(text, "utf16le").swap16()],
  ["UTF-16 that is cut short", (text) => Buffer.from(`\uFEFF${text}`, "utf16le").subarray(0, -1)],
  ["UTF-32", (text) => new Uint8Array(Uint32Array.from(`\uFEFF${text}`, (letter) => letter.charCodeAt(0)).buffer)],
])("text in %s is refused, and UTF-8 is asked for", async (_, encode) => {
  expect(() => readOptionsFile(encode("--dither=0 # Jérôme\n"))).toThrow("UTF-8");
  expect(() => readScript(encode("utt é.mat\n"))).toThrow("UTF-8");
  expect(() => readArchive(encode("utt José\n"), codecs.token)).toThrow("UTF-8");
  await expect(stream(encode("utt José\n"), codecs.token)).rejects.toThrow("UTF-8");
});

test("a byte that is not UTF-8 is located", () => {
  expect(() => readOptionsFile(Buffer.from("--a=1\r\n# é", "latin1"))).toThrow("line 2: The text is neither UTF-8");
});

test("a stream's chunks may all be one buffer", async () => {
  const entries = Array.from({ length: 300 }, (_, i) => [`k${i}`, new Float32Array(i).map((_, j) => i * j)]);
  const plain = writeArchive(entries, codecs.vector);
  function* throughOneBuffer(bytes) {
    const buffer = new Uint8Array(701);
    for (const chunk of inChunks(bytes, buffer.length)) {
      buffer.set(chunk);
      yield buffer.subarray(0, chunk.length);
    }
  }
  for (const bytes of [plain, gzipSync(plain)]) {
    expect(await collect(streamArchive(throughOneBuffer(bytes), codecs.vector))).toEqual(entries);
  }
});

test.each([
  [() => readArchive("a [ 1 ]"), "needs a codec"],
  [() => readArchive("a [ 1 ]", "matrix"), "needs a codec"],
  [() => readMatrix(undefined), "not undefined"],
  [() => readMatrix("[ 1 ]", { type: "float64" }), 'no option "type"'],
  [() => writeMatrix(SQUARE, { text: true }), 'no option "text"'],
  [() => writeMatrix(SQUARE, { binary: "false" }), "true or false"],
  [() => writeArchive({ a: SQUARE }, codecs.matrix), "a Map or a list"],
  [() => writeNpz({ a: SQUARE }), "a Map or a list"],
  [() => writeNpz([["a", SQUARE]]), 'key "a": A shape must be an array'],
  [() => collect(streamArchive(null, codecs.matrix)), "Expected a stream"],
  [() => collect(streamArchive(new Uint8Array(9), codecs.matrix)), "Expected a stream"],
])("a mistaken call is told so (%#)", async (call, message) => {
  const error = await (async () => call())().catch((thrown) => thrown);
  expect([error.constructor, error.message]).toEqual([ArgumentError, expect.stringContaining(message)]);
});

test.each([
  [true, codecs.intVector, Int32Array.of(1, 2)],
  [true, codecs.matrix, SQUARE],
  [false, codecs.matrix, SQUARE],
])("a cut in or after a key does not pass for an empty value (%#)", (binary, codec, value) => {
  const entry = writeArchive([["utt1", value]], codec, { binary });
  for (const tail of ["ut", "utt2", "utt2 "]) {
    const cut = Buffer.concat([entry, Buffer.from(tail)]);
    for (const reading of [codec, arrayCodec()]) expect(() => readArchive(cut, reading)).toThrow("The input ends");
  }
});

test("binary data is quoted briefly", () => {
  expect(() => readMatrix("\0B".padEnd(200, "\0"))).toThrow(/found "(\\u0000){4}…"$/);
});

test.each([codecs.token, codecs.intVector, arrayCodec()])("a text model does not pass for a table (%#)", (codec) => {
  expect(() => readArchive("<Nnet3> \ninput-node name=input dim=5\n", codec)).toThrow("this is an nnet3 model");
});

test.each([
  ["start of a range", () => sliceMatrix(matrixOf([[1], [2]]), { rows: { start: -1, end: 1 } })],
  ["end of a range", () => sliceMatrix(matrixOf([[1], [2]]), { rows: { start: 1, end: 0 } })],
  ['no option "start"', () => sliceMatrix(matrixOf([[1], [2]]), { start: 0, end: 1 })],
  ['no option "compression"', () => writeVector(Float32Array.of(1), { compression: "auto" })],
  ["compression must be", () => writeArchive([], codecs.matrix, { compression: 1 })],
])("misuse is refused: %s", (message, misuse) => {
  expect(misuse).toThrow(message);
});
