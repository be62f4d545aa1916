import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, it } from "vitest";
import { readWave, writeWave } from "../../../src/entries/audio.js";
import { drop, page, press, ROOT, settled, useBrowser, visit } from "./visitor.js";

const DIGITS = join(ROOT, "../shared/outside/speech/spoken-digits.tar.gz");
const HAS_DIGITS = existsSync(DIGITS);

const folder = mkdtempSync(join(tmpdir(), "stridewise-digits-"));
afterAll(() => rmSync(folder, { recursive: true }));

useBrowser(() => [
  "--use-fake-device-for-media-stream",
  ...(HAS_DIGITS ? [`--use-file-for-fake-audio-capture=${prepareDigits()}`] : []),
]);

/** Unpacks two recordings of the test set, and gives the path of one with silence round it, for the microphone. */
function prepareDigits() {
  execFileSync("tar", ["-xzf", DIGITS, "-C", folder, "recordings/7_jackson_0.wav", "recordings/4_george_1.wav"]);
  const wave = readWave(readFileSync(join(folder, "recordings/4_george_1.wav")));
  const samples = new Float32Array(2.5 * wave.sampleRate);
  samples.set(wave.channels[0], wave.sampleRate);
  writeFileSync(join(folder, "microphone.wav"), writeWave({ ...wave, channels: [samples] }));
  return join(folder, "microphone.wav");
}

it.skipIf(!HAS_DIGITS)("names a dropped digit and a spoken one, and stops recording by itself", async () => {
  await visit("listen/", { permissions: ["microphone"] });
  await drop(join(folder, "recordings/7_jackson_0.wav"));
  expect(await settled()).toContain("Heard “7”");
  expect(await page.getByRole("img", { name: /\d\d frames across, 20 MFCCs/ }).count()).toBe(1);
  await press("Record a digit");
  expect(await settled()).toContain("Heard “4”");
  expect(await page.textContent("#digit")).toBe("4");
  expect(await page.textContent("#record")).toBe("Record a digit");
});

it("explains silence, a file that is no wave and a refused microphone, and credits the data", async () => {
  await visit("listen/", { permissions: [] });
  expect(await page.getByRole("link", { name: "Free Spoken Digit Dataset" }).count()).toBe(1);
  for (const length of [8000, 0]) {
    await drop([
      "quiet.wav",
      writeWave({ channels: [new Int16Array(length)], sampleRate: 8000, sampleScale: "int16" }),
    ]);
    expect(await settled()).toContain("silence");
  }
  await drop(["song.flac", `fLaC${"\0".repeat(64)}`]);
  expect(await settled("failed")).toMatch(/^song\.flac: .*FLAC/);
  await press("Record a digit");
  expect(await settled("failed")).toContain("The microphone cannot be used");
  expect(await page.textContent("#record")).toBe("Record a digit");
});
