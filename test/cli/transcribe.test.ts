/** `transcribe` as a process, with the English model. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { readWave } from "../../src/entries/audio.js";
import { bash, CLI } from "../support/cli.js";
import { scratchFolder } from "../support/files.js";
import { SAMPLE_TEXT } from "../support/sample.js";
import { wave } from "../support/waves.js";

const MODEL = "examples/data/english.tar.gz";
const SAMPLE = "examples/data/sample.wav";

const [samples] = readWave(readFileSync(SAMPLE)).channels;
const pcm = Buffer.from(Int16Array.from(samples).buffer);

test("workers hear many files, of any layout, with hints, and go on after a bad one", () => {
  const at = scratchFolder();
  const floats = samples.reduce(
    (all, sample, i) => all.fill(sample / 32768, 2 * i + 1, 2 * i + 2),
    new Float32Array(2 * samples.length),
  );
  const layout = { tag: 3, bits: 32, channels: [[], []], rate: 16000 };
  writeFileSync(at("right.wav"), wave({ ...layout, data: Buffer.from(floats.buffer) }));
  writeFileSync(at("nan.wav"), wave({ ...layout, data: Buffer.from(Float32Array.of(0, Number.NaN).buffer) }));
  writeFileSync(at("hints"), "PC = machine\r\n");
  const flags = `--threads=2 --hints=${at("hints")}`;
  const { status, stdout, stderr } = bash(`stridewise transcribe ${flags} ${MODEL} ${SAMPLE} ${at("*.wav")}`, ".");
  const text = SAMPLE_TEXT.replace("machine", "PC");
  expect(stdout).toBe(`sample ${text}\nright ${text}\n`);
  expect(stderr).toMatch(/error: Failed for "nan": Sample 1 is NaN\n.*error: Done 2, failed for 1\n$/);
  expect(status).toBe(1);
});

test("live PCM gives an utterance while standard input is still open", async () => {
  const child = spawn(process.execPath, [CLI, "transcribe", "--raw-rate=16000", MODEL, "-"]);
  onTestFinished(() => child.kill());
  child.stdin.write(Buffer.concat([pcm, Buffer.alloc(3 * 32000)]));
  expect(String((await once(child.stdout, "data"))[0])).toBe(`${SAMPLE_TEXT}\n`);
  child.stdin.end();
  expect(await once(child, "exit")).toEqual([0, null]);
});

test("a word that the model lacks is reported once, with its file", () => {
  const at = scratchFolder();
  writeFileSync(at("list"), "Go on.\nGo zorkling!\n");
  const { status, stderr } = bash(
    `stridewise transcribe --threads=2 --phrases=${at("list")} ${MODEL} ${SAMPLE} README.md`,
    ".",
  );
  expect(stderr).toMatch(/^(?=.*list).*the word "zorkling!".*\n$/);
  expect(status).toBe(1);
});

test("a model that workers cannot load is reported once", () => {
  const { status, stderr } = bash(`stridewise transcribe --threads=2 examples/data/tdnnf ${SAMPLE} README.md`, ".");
  expect(stderr).toMatch(/^stridewise transcribe: error: .*examples\/data\/tdnnf.*\n$/);
  expect(status).toBe(1);
});
