import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { readWave, writeWave } from "../../../src/entries/audio.js";
import { LIVE_SOUND } from "../../support/browser.js";
import { SAMPLE_TEXT } from "../../support/sample.js";
import { normals } from "../../support/training.js";
import { download, drop, example, MARKUP, PHONE, page, press, settled, useBrowser, visit } from "./visitor.js";

useBrowser(() => ["--use-fake-device-for-media-stream", "--autoplay-policy=no-user-gesture-required"]);

const SAMPLE = readFileSync(example("sample.wav"));
const wave = readWave(SAMPLE);
const [speech] = wave.channels;
const waveOf = (...channels) => writeWave({ ...wave, channels });
const noise = (length, dbfs) => normals(length, 1).map((value) => value * 32768 * 10 ** (dbfs / 20));

const lines = async () => (await page.locator("#utterances p").allTextContents()).map((line) => line.trim());
const remark = () => page.locator("#remark:not(:empty)").textContent();
const says = (text, id = "status") => page.locator(`#${id}`).getByText(text).waitFor();

async function apply(list) {
  await page.getByLabel("Hints or phrases").fill(list);
  await press("Apply");
}

/** The microphone is silent until the function that this gives plays the file into it, to its end. */
async function fakeMicrophone(bytes) {
  const play = await page.evaluateHandle(async (base64) => {
    const context = new AudioContext();
    const file = Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0));
    const source = new AudioBufferSourceNode(context, { buffer: await context.decodeAudioData(file.buffer) });
    const { stream } = source.connect(context.createMediaStreamDestination());
    navigator.mediaDevices.getUserMedia = async () => stream;
    return () => new Promise((resolve) => Object.assign(source, { onended: () => resolve(0) }).start());
  }, Buffer.from(bytes).toString("base64"));
  return () => play.evaluate((start) => start());
}

it("transcribes a file with speech on the right only, plays from a word, and gives three downloads", async () => {
  await visit("transcribe/", PHONE);
  expect(await page.getByRole("button", { name: "SRT" }).isDisabled()).toBe(true);
  await drop([`${MARKUP}.wav`, waveOf(new Float32Array(speech.length), speech)]);
  expect(await settled()).toMatch(/^12 words in 0:04/);
  expect([await lines(), await page.textContent("#source")]).toEqual([[SAMPLE_TEXT], `${MARKUP}.wav`]);
  expect(await page.textContent("#remark")).toBe("");
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(320);

  const word = page.locator("#utterances span", { hasText: "machine" });
  await word.click();
  await page.waitForFunction("player.played.length > 0");
  expect(await page.evaluate("player.played.start(0)")).toBeCloseTo(Number(await word.getAttribute("data-start")), 1);

  expect(`${await download("Text")}`).toBe(`${SAMPLE_TEXT}\n`);
  expect(`${await download("SRT")}`).toMatch(/^1\n00:00:00,\d+ --> 00:00:04,\d+\nevery word/);
  expect(`${await download("WebVTT")}`).toMatch(/^WEBVTT\n.*00:00:04\.\d+\nevery word/s);

  await drop(["cut.wav", SAMPLE.subarray(0, SAMPLE.length / 2)]);
  expect(await remark()).toContain("cut.wav seems to be cut short");
  expect(await lines()).toEqual([expect.stringMatching(/^every word stays/)]);
});

it("shows a long recording as it goes, shaded by confidence, outlasts a wrong file, and can be cancelled", async () => {
  await visit("transcribe/");
  const period = speech.length + wave.sampleRate;
  const hiss = noise(period, -32);
  const long = Float32Array.from({ length: 100 * period }, (_, i) => (speech[i % period] ?? 0) + hiss[i % period]);
  await page.setInputFiles("#file", { name: "long.wav", mimeType: "audio/wav", buffer: Buffer.from(waveOf(long)) });
  await page.locator("#utterances li").first().waitFor();
  await drop(["notes.txt", "Not a sound"]);
  expect(await remark()).toContain("notes.txt was not used");
  const doubtful = page.locator('#utterances span:not([title*="100.0%"], [title*=" 9"])').first();
  expect(await doubtful.evaluate((it) => getComputedStyle(it).backgroundColor)).toMatch(/\/ 0\.\d+\)$/);
  expect(await page.locator("#status progress").evaluate(({ value }) => value)).toBeGreaterThan(0);
  await page.locator("#status").getByRole("button", { name: "Cancel" }).click();
  expect(await settled("cancelled")).toContain("words so far are kept");
  const kept = await lines();
  expect(kept.length).toBeLessThan(100);
  expect(`${await download("Text")}`).toBe(`${kept.join("\n")}\n`);
});

it("applies hints and phrases to the recording, and names a word that the model lacks", async () => {
  await visit("transcribe/");
  await press("Try a sample");
  await settled();
  await apply("Grace Hopper\n<b>gone</b> = sent away");
  await page.locator("#utterances span", { hasText: "<b>gone</b>" }).waitFor();
  await apply("xyzzyx");
  expect(await settled("failed", "list-status")).toContain("xyzzyx");
  await page.getByLabel("Phrases: hear").check();
  await apply("Lights on!\nLights off!");
  await says("No words");
  expect(await lines()).toEqual([]);
});

it("takes a dropped model, and keeps the one that it has if the new one is broken", async () => {
  await visit("transcribe/");
  await press("Try a sample");
  await settled();
  await drop(["broken.zip", "PK\x03\x04 and no more"]);
  expect(await settled("failed", "model-status")).toMatch(/broken\.zip.*Still using the bundled model/);
  await drop(example("sample.wav"), ["second.wav", SAMPLE]);
  expect(await remark()).toContain("2 files were dropped, and none was used");
  await page.locator("#utterances li").evaluate((line) => line.remove());
  await page.setInputFiles("#model-file", example("english.tar.gz"));
  await says("Using english.tar.gz", "model-status");
  await page.locator("#utterances li").waitFor();
  expect(await lines()).toEqual([SAMPLE_TEXT]);
  await press("Use the bundled model");
  await says("Using the bundled model", "model-status");
});

it("hears speech in noise, on the right only, while the model still loads", LIVE_SOUND, async () => {
  await visit("");
  let deliver = () => {};
  const held = new Promise((resolve) => (deliver = resolve));
  await page.context().route("**/*.gz", (route) => held.then(() => route.continue()));
  await page.goto(`${page.url()}transcribe/`);
  const hiss = noise(speech.length, -45);
  const play = await fakeMicrophone(
    waveOf(
      hiss,
      speech.map((sample, i) => sample + hiss[i]),
    ),
  );
  await press("Start listening");
  await says("Listening…");
  await play();
  await press("Stop listening");
  expect(await page.getAttribute("#model-status", "data-state")).toBe("running");
  deliver();
  expect([await settled(), await lines()]).toEqual(["12 words heard.", [SAMPLE_TEXT]]);
});

it("shows words as they are said, with hints that were changed while it listened", LIVE_SOUND, async () => {
  await visit("transcribe/");
  const play = await fakeMicrophone(SAMPLE);
  await press("Start listening");
  await says("Listening…");
  await apply("gone = sent away");
  expect(await settled("done", "list-status")).toBe("Using 1 hint.");
  await Promise.all([play(), says("every word", "partial")]);
  await press("Stop listening");
  await settled();
  expect(await lines()).toEqual([SAMPLE_TEXT.replace("sent away", "gone")]);
});

it("says how to allow a refused microphone, and hears no words in a quiet room", async () => {
  await visit("transcribe/", { permissions: [] });
  await press("Start listening");
  expect(await settled("failed")).toContain("Allow it in the site's settings");
  const play = await fakeMicrophone(waveOf(noise(2 * wave.sampleRate, -55)));
  await press("Start listening");
  await says("Listening…");
  await play();
  await press("Stop listening");
  expect([await settled(), await lines()]).toEqual(["No words heard.", []]);
});
