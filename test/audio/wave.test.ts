import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { ArgumentError, FormatError, WrongFormatError } from "../../src/base/errors.js";
import { readWave, waveCodec, writeWave } from "../../src/entries/audio.js";
import { readArchive, streamArchive, writeArchive } from "../../src/io/kaldi/archive.js";
import { KaldiReader, TruncatedError } from "../../src/io/kaldi/reader.js";
import { collect, inChunks } from "../support/files.js";
import { chunk, field, SOUND, wave } from "../support/waves.js";

const values = (bytes) => readWave(bytes).channels.map((channel) => [...channel]);
const TAGS = chunk("LIST", Buffer.from("INFOISFT odd!"));

describe("every variant gives the plain file's sound", () => {
  const depths = [...[8, 12, 16, 20, 24, 32].map((bits) => ({ bits })), { tag: 3, bits: 32 }, { tag: 3, bits: 64 }];
  test.each(depths)("%j", (depth) => {
    for (const form of [{}, { extensible: true }, { big: true }, { extensible: true, big: true }]) {
      expect(values(wave({ ...depth, ...form }))).toEqual([SOUND]);
      const channels = [SOUND, SOUND.toReversed(), SOUND.map(() => 512)];
      expect(values(wave({ ...depth, ...form, channels }))).toEqual(channels);
    }
  });

  const ds64 = chunk("ds64", Buffer.concat([Buffer.alloc(8), field(12, 6), Buffer.alloc(14)]));
  test.each([
    ["chunks before and after", { before: [chunk("JUNK", Buffer.alloc(28)), TAGS], after: [TAGS] }],
    ["an odd chunk without its padding", { before: [chunk("bext", Buffer.from("odd"), { pad: false })] }],
    ["ffmpeg's pipe", { riffSize: 0xffffffff, dataSize: 0xffffffff, before: [TAGS] }],
    ["SoX's pipe", { riffSize: 0x7ffff024, dataSize: 0x7ffff000 }],
    ["SoX's pipe at 24 bits", { bits: 24, riffSize: 0x7ffff023, dataSize: 0x7fffefff }],
    ["arecord's pipe", { riffSize: 0x80000024, dataSize: 0x80000000 }],
    ["lengths of 0", { riffSize: 0, dataSize: 0 }],
    ["a recorder that never came back to its header", { riffSize: 36, dataSize: 0 }],
    ["a wrong outer length", { riffSize: 20 }],
    ["an outer length of 0, and tags", { riffSize: 0, after: [TAGS] }],
    ["an unknown outer length, and the length of a first block", { riffSize: 0xffffffff, dataSize: 4 }],
    ["an empty file's outer length, and the length of a first block", { riffSize: 36, dataSize: 4 }],
    ["only the outer length filled in", { dataSize: 0 }],
    ["stray bytes after the samples", { after: [Buffer.from("\x01\x02\x03")] }],
    ["padding after the samples", { after: [Buffer.alloc(4096)] }],
    ["a block size of 0", { block: 0 }],
    ["RF64", { container: "RF64", riffSize: 0xffffffff, dataSize: 0xffffffff, before: [ds64], after: [TAGS] }],
  ])("%s", (_, options) => {
    expect(readWave(wave(options))).toEqual({
      channels: [Float32Array.from(SOUND)],
      sampleRate: 8000,
      sampleScale: "int16",
      truncated: false,
    });
  });

  test("an ArrayBuffer, and bytes at an odd offset", () => {
    expect(values(new Uint8Array(wave()).buffer)).toEqual([SOUND]);
    expect(values(Uint8Array.of(9, ...wave()).subarray(1))).toEqual([SOUND]);
  });
});

const fixture = (name) => readFileSync(`test/fixtures/waves/${name}`);
const CLEAN = readWave(fixture("clean.wav"));
const archiveOf = (...files) => Buffer.concat(files.flatMap((file, i) => [Buffer.from(`${"ab"[i]} `), file]));
const streamed = (bytes, size) => collect(streamArchive(inChunks(bytes, size), waveCodec));

async function expectEntries(bytes, entries) {
  expect(readArchive(bytes, waveCodec)).toEqual(entries);
  for (const size of [1, 4099]) expect(await streamed(bytes, size)).toEqual(entries);
}

describe("a faulty header gives the clean file's samples, whole and streamed", () => {
  test.each(["riff-size-zero.wav", "big-endian-extensible.wav", "block-align-wrong.wav"])("%s", async (name) => {
    expect(CLEAN.channels[0]).toHaveLength(8000);
    expect(readWave(fixture(name))).toEqual(CLEAN);
    await expectEntries(archiveOf(fixture(name)), [["a", CLEAN]]);
  });

  test("riff-size-too-large.ark", () =>
    expectEntries(
      fixture("riff-size-too-large.ark"),
      ["first-utterance", "second-utterance"].map((key) => [key, CLEAN]),
    ));

  test("a data size that stopped at the first block, under a true RIFF size", () => {
    const stale = Buffer.from(fixture("clean.wav"));
    stale.writeUInt32LE(3200, 40);
    return expectEntries(
      archiveOf(stale, stale),
      ["a", "b"].map((key) => [key, CLEAN]),
    );
  });

  test.each([[[]], [[TAGS]]])("any RIFF size leaves the next key whole (%#)", async (after) => {
    const size = wave({ after }).length - 8;
    for (const riffSize of [0, 36, size - 1, size + 1, size + 8, size + 44, 2 * size, 0xffffffff]) {
      await expectEntries(
        archiveOf(wave({ riffSize, after }), wave()),
        ["a", "b"].map((key) => [key, readWave(wave())]),
      );
    }
  });

  test.each([-1, 0])("an odd data size is padded whether or not the RIFF size counts that (%i)", (change) => {
    const odd = { bits: 8, channels: [SOUND.slice(1)] };
    const first = wave({ ...odd, riffSize: wave(odd).length - 8 + change });
    return expectEntries(
      archiveOf(first, first),
      ["a", "b"].map((key) => [key, readWave(wave(odd))]),
    );
  });
});

test.each([{ riffSize: 0xffffffff, dataSize: 0xffffffff }, { riffSize: 0, dataSize: 4 }, { dataSize: 1000 }])(
  "a wave of %j does not take the archive's next entry for samples",
  async (sizes) => {
    const bytes = archiveOf(wave(sizes), wave());
    const message = /key "a".*does not state its true length/;
    expect(() => readArchive(bytes, waveCodec)).toThrow(message);
    await expect(streamed(bytes, 7)).rejects.toThrow(message);
  },
);

test("24 and 32 bits keep their fractions", () => {
  expect(values(wave({ bits: 24, channels: [[0.5, -1.25]] }))).toEqual([[0.5, -1.25]]);
  expect(values(wave({ bits: 32, channels: [[2 ** -16, -1.25]] }))).toEqual([[2 ** -16, -1.25]]);
});

test("A-law and µ-law have the values of G.711", () => {
  const data = Buffer.of(0x00, 0x2a, 0x55, 0x80, 0xd5, 0xff);
  expect(values(wave({ tag: 6, bits: 8, data }))).toEqual([[-5504, -32256, -8, 5504, 8, 848]]);
  expect(values(wave({ tag: 7, bits: 8, data }))).toEqual([[-32124, -5372, -716, 32124, 716, 0]]);
});

test("a file cut short gives its whole samples, and says so", () => {
  expect(readWave(wave().subarray(0, -3))).toMatchObject({
    channels: [Float32Array.from(SOUND.slice(0, 4))],
    truncated: true,
  });
});

test("tags after no samples are not samples", () => {
  expect(values(wave({ channels: [[]], after: [TAGS] }))).toEqual([[]]);
});

test.each([
  ["an MP3 file", "ID3\x04\0\0\0\0\0#TSSE"],
  ["an MP3 file", "\xff\xfb\x90\x64\0\0\0\0\0\0\0\0"],
  ["a FLAC file", 'fLaC\0\0\0"\x10\0\x10\0'],
  ["an Ogg file", "OggS\0\x02\0\0\0\0\0\0"],
  ["a WebM", "\x1aE\xdf\xa3\x9fB\x86\x81\x01B\xf7\x81"],
  ["an MP4", "\0\0\0\x1cftypM4A "],
  ["a NIST SPHERE file", "NIST_1A\n   1024\n"],
  ["an AIFF file", "FORM\0\0\0\0AIFFCOMM"],
  ["a Git LFS pointer", "version https://git-lfs.github.com/spec/v1"],
  ["an HTML page", "<!DOCTYPE html><html>"],
  ["AVI", "RIFF\0\0\0\0AVI LIST"],
])("%s is named", (name, start) => {
  const read = () => readWave(Buffer.from(start, "latin1"));
  expect(read).toThrow(WrongFormatError);
  expect(read).toThrow(name);
});

test.each([
  [/compressed as MP3/, wave({ tag: 0x55 })],
  [/byte 12: .*0 channels/, wave({ channels: [], data: Buffer.alloc(2) })],
  [/byte 12: The sample rate is 0 Hz/, wave({ rate: 0 })],
  [/has 16-bit float samples/, wave({ tag: 3, data: Buffer.alloc(2) })],
  [/has 64-bit integer samples.*ffmpeg/, wave({ bits: 64, data: Buffer.alloc(8) })],
  [/4 bytes to 1 channels of 16 bits/, wave({ block: 4 })],
  [/byte 20: The input ends inside the chunk "fmt "/, wave().subarray(0, 30)],
  [/ends inside the chunk "JUNK"/, wave({ before: [chunk("JUNK", Buffer.alloc(2), { size: 0xfffffff0 })] })],
  [/samples come before/, wave({ before: [chunk("data", Buffer.alloc(2))] })],
  [/empty/, Buffer.alloc(0)],
])("damage is reported: %s", (message, bytes) => {
  expect(() => readWave(bytes)).toThrow(FormatError);
  expect(() => readWave(bytes)).toThrow(message);
});

test("in an archive, a wave file ends where it says, and is not read before it is whole", () => {
  const first = wave({ after: [TAGS] });
  const reader = new KaldiReader(Buffer.concat([first, wave({ rate: 16000 })]));
  expect([waveCodec.read(reader).sampleRate, waveCodec.read(reader).sampleRate]).toEqual([8000, 16000]);
  for (let length = 0; length < first.length; length++) {
    expect(() => waveCodec.read(new KaldiReader(first.subarray(0, length), { partial: true }))).toThrow(TruncatedError);
  }
});

describe("writeWave", () => {
  test("writes the plain file", () => {
    const channels = [SOUND, SOUND.toReversed()];
    const recording = { channels: channels.map((c) => Int16Array.from(c)), sampleRate: 8000, sampleScale: "int16" };
    expect(Buffer.from(writeWave(recording))).toEqual(wave({ channels }));
  });

  test("scales, rounds and clips", () => {
    const channels = [Float32Array.of(0.5, 1, -3, 1.6 / 32768)];
    expect(values(writeWave({ channels, sampleRate: 8000, sampleScale: "unit" }))).toEqual([[16384, 32767, -32768, 2]]);
  });

  test("refuses channels of different lengths", () => {
    const channels = [new Float32Array(2), new Float32Array(3)];
    expect(() => writeWave({ channels, sampleRate: 8000, sampleScale: "unit" })).toThrow(ArgumentError);
  });
});

test("a table refuses an empty recording, which Kaldi would take to run to the table's end", () => {
  const empty = { channels: [new Float32Array(0)], sampleRate: 8000, sampleScale: "int16" };
  expect(() => writeArchive([["a", empty]], waveCodec)).toThrow(
    'key "a": A table cannot hold a recording with no samples',
  );
});
