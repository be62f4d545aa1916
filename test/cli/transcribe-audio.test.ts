/** The streaming reader of `transcribe`, against `readWave`, and with a stand-in for ffmpeg. */

import { readFileSync, writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test, vi } from "vitest";
import { readAudio } from "../../src/cli/transcribe/audio.js";
import { KaldiReader } from "../../src/io/kaldi/reader.js";
import { readChannels, readWave } from "../../src/speech/audio/wave/wave.js";
import { inChunks, scratchFolder } from "../support/files.js";
import { chunk, wave } from "../support/waves.js";

const LONG = Array.from({ length: 1500 }, (_, i) => 256 * (i % 100) + 256);
const long = (options = {}) => wave({ channels: [LONG], rate: 400, ...options });
const PIPE = { kind: "command", command: "pipe" };

const piped = (chunks) => ({ shell: { read: () => chunks } });

async function read(source, access = {}, raw?) {
  const [channels, warnings] = [[], []];
  for await (const { format, bytes } of readAudio(source, { access, raw, warn: (it) => warnings.push(it) })) {
    const piece = readChannels(new KaldiReader(bytes), format, bytes.length);
    expect(piece[0].length).toBeLessThanOrEqual(format.sampleRate);
    for (const [i, samples] of piece.entries()) channels[i] = [...(channels[i] ?? []), ...samples];
  }
  return { channels, warnings };
}

test.each(
  Object.entries({
    plain: long(),
    "24-bit stereo": long({ bits: 24, channels: [LONG, LONG.toReversed()], extensible: true }),
    "big-endian floats": long({ tag: 3, bits: 32, big: true }),
    "chunks around the samples": long({
      before: [chunk("JUNK", Buffer.alloc(301))],
      after: [chunk("LIST", Buffer.alloc(2000, 65))],
    }),
    "an odd length": wave({ bits: 8, channels: [[256, 512, 768]], after: [chunk("LIST", Buffer.alloc(8))] }),
    "sizes from a pipe": long({ dataSize: 2 ** 32 - 1, riffSize: 2 ** 32 - 1 }),
    "sizes never filled in": long({ dataSize: 0, riffSize: 36 }),
    "a data size that is too small": long({ dataSize: 1000 }),
    "no RIFF size, and a data size that is too small": long({ dataSize: 1000, riffSize: 0 }),
    "a tag after the file": Buffer.concat([long(), Buffer.alloc(2000, "TAG")]),
    "cut short": long().subarray(0, 2001),
    "one byte short": long().subarray(0, -1),
    gzipped: gzipSync(long()),
  }),
)("a wave in pieces gives the samples that it gives whole: %s", async (_, bytes) => {
  const whole = readWave(bytes);
  for (const size of [7, 10_000]) {
    const { channels, warnings } = await read(PIPE, piped(inChunks(bytes, size)));
    expect(channels).toEqual(whole.channels.map((samples) => [...samples]));
    expect(warnings).toEqual(whole.truncated ? [expect.stringContaining("shorter than its header says")] : []);
  }
});

test("a wave that follows another is not dropped in silence, nor heard as part of it", async () => {
  expect((await read(PIPE, piped([long(), long()]))).warnings.join()).toContain("another wave file follows");
  const endless = long({ dataSize: 2 ** 32 - 1, riffSize: 2 ** 32 - 1 });
  await expect(read(PIPE, piped([endless, endless]))).rejects.toThrow("does not state its true length");
});

test("an entry of an archive ends where it says", async () => {
  const path = scratchFolder()("wav.ark");
  writeFileSync(path, Buffer.concat([Buffer.from("a "), long(), Buffer.from("b "), wave()]));
  expect(await read({ kind: "file", path, offset: 2 })).toEqual({ channels: [LONG], warnings: [] });
});

test("samples come before their source has ended, and it is closed when they are no longer wanted", async () => {
  let [sent, isClosed] = [0, false];
  function* endless() {
    try {
      yield long({ dataSize: 2 ** 31, riffSize: 2 ** 31, data: Buffer.alloc(0) });
      for (; ; sent++) yield Buffer.alloc(100);
    } finally {
      isClosed = true;
    }
  }
  let pieces = 0;
  for await (const _ of readAudio(PIPE, { access: piped(endless()) })) if (++pieces === 3) break;
  await vi.waitFor(() => expect(isClosed).toBe(true));
  expect(sent).toBe(2);
});

test("raw PCM is read as told, though it starts like UTF-16, and a wave header wins", async () => {
  const raw = { coding: "integer", bytesPerSample: 2, littleEndian: true, channelCount: 2, sampleRate: 8000 };
  const pcm = new Uint8Array(Int16Array.of(-257, 1, 2, 3).buffer);
  expect((await read(PIPE, piped(inChunks(pcm, 3)), raw)).channels.flat()).toEqual([-257, 2, 1, 3]);
  expect((await read(PIPE, piped([long()]), raw)).channels).toEqual([LONG]);
});

/** Gives a folder that is all of the PATH, with `script` as its ffmpeg. */
function withFfmpeg(script?) {
  const at = scratchFolder();
  const prelude = `#!/bin/sh\nPATH='${process.env.PATH}'; cd '${at()}'`;
  if (script) writeFileSync(at("ffmpeg"), `${prelude}\n${script}\n`, { mode: 0o755 });
  writeFileSync(at("decoded"), long({ dataSize: 2 ** 32 - 1, riffSize: 2 ** 32 - 1 }));
  vi.stubEnv("PATH", at());
  onTestFinished(() => vi.unstubAllEnvs());
  return at;
}

const FLAC = Buffer.from("fLaC and so on and on");

test("ffmpeg gets a file's name as one word that can only be a path, and a pipe's bytes", async () => {
  const at = withFfmpeg('printf "%s\\n" "$@" > args; cat > stdin; cat decoded');
  const path = at("-i concat:$(a) b|.flac");
  writeFileSync(path, FLAC);
  expect((await read({ kind: "file", path })).channels).toEqual([LONG]);
  expect(readFileSync(at("args"), "utf8")).toContain(`\n-protocol_whitelist\nfile\n-i\nfile:${path}\n`);
  expect((await read(PIPE, piped(inChunks(FLAC, 5)))).channels).toEqual([LONG]);
  expect(readFileSync(at("args"), "utf8")).toContain("\n-protocol_whitelist\npipe\n-i\npipe:0\n");
  expect(readFileSync(at("stdin"))).toEqual(FLAC);
});

test("what ffmpeg complains of is a warning, or an error if it fails", async () => {
  withFfmpeg('cat decoded; echo "[flac @ 0x1] [error] invalid residual" >&2; test "$(cat)" != "fLaC that fails"');
  expect((await read(PIPE, piped([FLAC]))).warnings.join()).toContain("ffmpeg says: invalid residual");
  await expect(read(PIPE, piped([Buffer.from("fLaC that fails")]))).rejects.toThrow("cannot read it: invalid residual");
  withFfmpeg('head -c 44 decoded; echo "[error] partial file." >&2');
  await expect(read(PIPE, piped([FLAC]))).rejects.toThrow(/cannot read it: partial file$/);
});

test.each([
  [FLAC, "This is a FLAC file, not a wave file, and ffmpeg is not on the PATH"],
  [Buffer.alloc(100), "If it is raw PCM, give --raw-rate"],
  [Buffer.alloc(0), "this is an empty file"],
  [Buffer.from("<!doctype html><title>Not found"), "this is an HTML page"],
  [long().subarray(0, 30), "The input ends inside"],
  [wave({ before: [chunk("JUNK", Buffer.alloc(0), { size: 2 ** 30 })] }), "header is longer than the limit"],
])("without ffmpeg, the error says what the input is: %#", async (bytes, message) => {
  withFfmpeg();
  await expect(read(PIPE, piped([bytes]))).rejects.toThrow(message);
});
