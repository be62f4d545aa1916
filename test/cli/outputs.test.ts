import * as fs from "node:fs";
import { gunzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { writeWave } from "../../src/entries/audio.js";
import { codecs, readArchive, readNpy, writeArchive } from "../../src/entries/io.js";
import { parseConfig } from "../../src/nnet/model/config.js";
import { writeModelFile } from "../../src/nnet/model/model-file.js";
import { bash } from "../support/cli.js";
import { matrixOf, scratchFolder } from "../support/files.js";
import { acousticModelText } from "../support/sample-networks.js";
import { runInProcess } from "./in-process.js";

const CONFIG = `input-node name=input dim=2
component name=a type=AffineComponent input-dim=2 output-dim=3000
component-node name=a component=a input=input
output-node name=output input=a
`;
const ENTRIES = [
  [
    "a",
    matrixOf([
      [1, 2],
      [3, 4],
    ]),
  ],
];
const waveOf = (length) => writeWave({ sampleRate: 16000, sampleScale: "int16", channels: [new Float32Array(length)] });

function folder() {
  const path = scratchFolder();
  const files = {
    "m.raw": writeModelFile({ network: parseConfig(CONFIG) }),
    "m.mdl": acousticModelText(true),
    "n.config": CONFIG,
    "lda.config": `component name=a type=FixedAffineComponent matrix=${path("lda.mat")}`,
    "lda.mat": "[ 1 2 3\n 4 5 6 ]",
    "a.ark": writeArchive(ENTRIES, codecs.matrix),
    "a.scp": `a ${path("a.ark")}:2\n`,
    "lda.scp": `a ${path("lda.mat")}\n`,
    sound: waveOf(800),
    "wav.scp": `a ${path("sound")}\n`,
    "pipe.scp": `a cat ${path("sound")} |\n`,
    "empty.conf": "# nothing\n",
    ivectors: "s [ 1 ]\n",
    utt2spk: "a s\n",
  };
  for (const [name, contents] of Object.entries(files)) fs.writeFileSync(path(name), contents);
  fs.symlinkSync("m.raw", path("soft"));
  fs.linkSync(path("m.raw"), path("hard"));
  return path;
}

const contentsOf = (path) => fs.readdirSync(path()).map((name) => [name, fs.readFileSync(path(name), "latin1")]);

describe("an output that is an input", () => {
  test.each([
    ["mfcc @sound ark:@sound"],
    ["mfcc scp:@wav.scp ark:@sound"],
    ["mfcc scp,p:@wav.scp ark,scp:@o.ark,@wav.scp"],
    ["mfcc --allow-commands scp:@pipe.scp ark:@sound"],
    ["fbank --write-utt2dur=ark,t:@sound @sound ark:@o.ark"],
    ["fbank --config=@empty.conf @sound ark:@empty.conf"],
    ["compute --threads=1 @m.raw ark:@a.ark ark:@soft"],
    ["compute --threads=1 @m.raw ark:@a.ark ark:@hard"],
    ["compute --threads=1 @m.raw ark:@a.ark ark:@a.ark"],
    ["compute --threads=1 @m.raw scp,p:@a.scp ark:@a.ark"],
    ["compute --threads=1 --ivectors=ark:@ivectors @m.raw ark:@a.ark ark:@ivectors"],
    ["compute --threads=1 --ivectors=ark:@ivectors --utt2spk=ark:@utt2spk @m.raw ark:@a.ark ark:@utt2spk"],
    ["compute --threads=1 --mfcc-config=@empty.conf @m.raw @sound ark:@empty.conf"],
    ["compute --threads=1 --ivectors=scp:@lda.scp @m.raw ark:@missing ark:@lda.mat"],
    ["xvector --threads=1 @m.raw ark:@a.ark ark:@m.raw"],
    ["init @n.config @n.config"],
    ["init @m.raw @lda.config @lda.mat"],
    ["init @m.mdl @n.config @m.mdl"],
    ["lm train --config=@empty.conf @n.config --out @empty.conf", /empty\.conf/],
    ["copy ark:@a.ark ark,scp:@o.ark,@hard --write-num-frames=ark:@a.ark"],
    ["copy ark,p:@a.ark ark:@a.ark"],
    ["copy scp:@a.scp ark,scp:@a.ark,@a.scp"],
    ["copy @lda.mat[0:0] @lda.mat"],
    ["copy @lda.mat ark:@lda.mat"],
    ["copy --write-num-frames=ark:@a.ark ark:@a.ark ark:@a.ark", /Two outputs/],
  ])("is refused: %s", async (line, message = /also an input/) => {
    const path = folder();
    const before = contentsOf(path);
    await expect(runInProcess(line, path())).rejects.toThrow(message);
    expect(contentsOf(path)).toEqual(before);
  });

  test("is refused behind a redirection", () => {
    const path = folder();
    const before = contentsOf(path);
    const { stderr } = bash("stridewise init - n.config < n.config; stridewise copy ark:a.ark ark:- >> a.ark", path());
    expect(stderr).toMatch(/n\.config: it is also an input.*\n.*standard output: it is also an input \(a\.ark\)/);
    expect(contentsOf(path)).toEqual(before);
  });

  test.each([
    ["copy ark:@a.ark ark,t,scp:@a.ark,@a.scp", "a.ark", /^a {2}\[/],
    ["copy scp:@a.scp ark,scp:@o.ark,@a.scp", "a.scp", /o\.ark:2/],
    ["copy scp:@lda.scp scp:@lda.scp", "lda.mat", /BFM/],
    ["copy @lda.mat @lda.mat", "lda.mat", /BFM/],
    ["init --binary=false @m.raw @n.config @soft", "m.raw", /^<Nnet3>/],
  ])("is allowed as a new version of itself: %s", async (line, name, expected) => {
    const path = folder();
    await runInProcess(line, path());
    expect(fs.readFileSync(path(name), "latin1")).toMatch(expected);
  });
});

test.each(["copy --binary=false m.mat -", "init n.config -", "compute --help"])(
  "a file behind standard output that takes only part of the last write is an error: %s",
  (line) => {
    const path = folder();
    fs.writeFileSync(path("m.mat"), `[ ${"1.5 ".repeat(1000)}]`);
    const { status, stderr } = bash(`ulimit -f 1; stridewise ${line} > out`, path());
    expect([status, stderr]).toEqual([1, expect.stringMatching(/^[^\n]*standard output: file too large\n$/)]);
  },
);

test.each([
  ["compute --threads=1 @m.raw ark:@missing ark:@o.npz", /stridewise copy INPUT/],
  ["copy @missing @out.csv", /not what \.csv means/],
  ["copy @missing @out.ark", /name it as ark:/],
  ["copy --binary @missing @out.txt", /in binary, which is not what \.txt means/],
  ["init @missing @m.onnx", /not what \.onnx means/],
  ["lm train @missing --out @m.json", /not what \.json means/],
])("a misleading name is refused before the input is read: %s", async (line, message) => {
  await expect(runInProcess(line, folder()())).rejects.toThrow(message);
});

test(".gz and .txt are honoured for single files", async () => {
  const path = folder();
  for (const line of ["copy ark:@a.ark @a.npy.gz", "copy ark:@a.ark @a.txt", "init @n.config @m.txt.gz"]) {
    await runInProcess(line, path());
  }
  expect(readNpy(gunzipSync(fs.readFileSync(path("a.npy.gz")))).shape).toEqual([2, 2]);
  expect(fs.readFileSync(path("a.txt"), "utf8")).toBe(" [\n  1 2 \n  3 4 ]\n");
  expect(`${gunzipSync(fs.readFileSync(path("m.txt.gz")))}`).toMatch(/^<Nnet3>/);
});

test("an output of several pieces is whole, and the script points past it", async () => {
  const path = folder();
  const long = matrixOf(Array.from({ length: 1000 }, (_, row) => (row % 2 ? [3, 4] : [1, 2])));
  fs.writeFileSync(path("long.ark"), writeArchive([["long", long], ...ENTRIES], codecs.matrix));
  await runInProcess("compute --threads=1 @m.raw ark:@long.ark ark,scp:@o.ark,@o.scp", path());
  const [[, { rows, data }], [, pair]] = readArchive(fs.readFileSync(path("o.ark")), codecs.matrix);
  expect([rows, data.every((value, i) => Math.abs(value - pair.data[i % 6000]) < 1e-5)]).toEqual([1000, true]);
  expect(fs.readFileSync(path("o.scp"), "utf8")).toContain(`o.ark:${"long ".length + 15 + 4 * data.length + 2}\n`);
});

test("a recording that gives no frames is not counted as done", async () => {
  const path = folder();
  fs.writeFileSync(path("empty.wav"), waveOf(0));
  fs.writeFileSync(path("short.wav"), waveOf(399));
  fs.appendFileSync(path("wav.scp"), `b ${path("empty.wav")}\nc ${path("short.wav")}\n`);
  const said = await runInProcess("mfcc --write-utt2dur=ark,t:@utt2dur scp:@wav.scp ark:@o.ark", path());
  expect(said).toMatch(/"b": .*\n.*"c": it is shorter than one frame\nDone 1 utterance, failed for 2$/);
  expect(fs.readFileSync(path("utt2dur"), "utf8")).toBe("a 0.05 \n");
});

test("an archive cannot be its own script, but both may be thrown away", async () => {
  const path = folder();
  const before = contentsOf(path);
  await expect(runInProcess("copy ark:@a.ark ark,scp:@b,@./b", path())).rejects.toThrow("Two outputs cannot both be");
  expect(await runInProcess("copy ark:@a.ark ark,scp:/dev/null,/dev/null", path())).toContain("Done 1 utterance");
  expect(contentsOf(path)).toEqual(before);
});
