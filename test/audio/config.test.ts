import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { FormatError } from "../../src/base/errors.js";
import { parseFbankConfig, parseMfccConfig, parseVadConfig } from "../../src/entries/audio.js";

const HIRES = `# config for high-resolution features
--use-energy=false   # use the zeroth cepstrum
--num-mel-bins=40

--high-freq=-400
--allow-downsample
--window-type=hamming
`;
const OPTIONS = { useEnergy: false, numMelBins: 40, highFreq: -400, allowDownsample: true, windowType: "hamming" };

test.each([
  ["plain", HIRES],
  ["CRLF and a byte-order mark", Buffer.from(`\uFEFF${HIRES.replaceAll("\n", "\r\n")}`)],
  ["UTF-16", Buffer.from(`\uFEFF${HIRES}`, "utf16le")],
  ["tabs and no final newline", HIRES.replace(/^--/gm, "\t--").trimEnd()],
  ["gzipped", gzipSync(HIRES)],
  ["Kaldi's other spellings", HIRES.replace("use-energy=false", "Use_Energy=F").replace("=40", "=+40")],
  ["a later line winning", `--num-mel-bins=23\n${HIRES}`],
  ["flags that change no number", `${HIRES}--debug-mel=true\n--max-feature-vectors=100\n--verbose=1`],
])("a config reads the same: %s", (_, contents) => {
  expect(parseMfccConfig(contents)).toEqual(OPTIONS);
});

test("each kind has its own options", () => {
  expect(parseFbankConfig("--use-log-fbank=false")).toEqual({ useLogFbank: false });
  expect(parseVadConfig("--vad-energy-threshold=5.5")).toEqual({ vadEnergyThreshold: 5.5 });
  expect(() => parseFbankConfig("--num-ceps=13")).toThrow('"--num-ceps" is not an option of filterbank features');
  expect(parseMfccConfig("")).toEqual({});
});

test.each([
  ["--dither=0,5", /decimal comma/],
  ["--num-ceps=12.5", /--num-ceps must be a whole number/],
  ["--low-freq=nan", /--low-freq must be a number/],
  ["--snip-edges=no", /true or false/],
  ["--num-ceps", /needs a value/],
  ["--window-type=hann", /one of povey/],
  ["--constructor=1", /not an option of MFCC/],
  ["num-ceps=13", /Expected --name=value/],
])("%s is refused with its line", (line, message) => {
  const parse = () => parseMfccConfig(`--dither=0\n${line}\n`);
  expect(parse).toThrow(FormatError);
  expect(parse).toThrow(/^line 2: /);
  expect(parse).toThrow(message);
});
