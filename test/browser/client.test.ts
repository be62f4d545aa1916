/** `stridewise/client` on a plain page that is not cross-origin isolated. The microphone plays the sample. */

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, it, onTestFinished } from "vitest";
import { IMPORT_MAP_PAGE, LIVE_SOUND, launchChromium, serve } from "../support/browser.js";
import { scratchFolder } from "../support/files.js";
import { tinySpeakerModel, writeFolder } from "../support/graphs.js";
import { SAMPLE_TEXT } from "../support/sample.js";

const ROOT = join(import.meta.dirname, "../..");
const ARCHIVE = readFileSync(join(ROOT, "examples/data/english.tar.gz"));
const MODEL = "/models/english.tar.gz";

const browser = await launchChromium([
  "--use-fake-device-for-media-stream",
  `--use-file-for-fake-audio-capture=${join(ROOT, "examples/data/sample.wav")}%noloop`,
]);
afterAll(() => browser.close());

/** `pages` and `headers` may be changed while the server runs. `downloads` lists what was fetched of /models/. */
async function openPage({ permissions = ["microphone"], pages = { [MODEL]: ARCHIVE } } = {}) {
  const [headers, downloads] = [{ ETag: "1" }, []];
  pages["/"] = `${IMPORT_MAP_PAGE}<button>Listen</button><p></p><p></p>`;
  const onRequest = ({ method, url }) => method === "GET" && url.startsWith("/models/") && downloads.push(url);
  const server = await serve(ROOT, { pages, headers, onRequest });
  const page = await browser.newPage({ permissions });
  onTestFinished(() => page.close().finally(server[Symbol.dispose]));
  await page.goto(server.url);
  const run = (code) =>
    page.evaluate(`(async () => {
      const { createSpeechClient } = await import("stridewise/client");
      const failure = (promise) => promise.then(() => "no error", (error) => error.name + ": " + error.message);
      ${code}
    })()`);
  return { page, run, pages, headers, downloads };
}

it("the manual's example hears all that is said, though the model is still loading", LIVE_SOUND, async () => {
  let deliver = () => {};
  const { page } = await openPage({ pages: { [MODEL]: new Promise((resolve) => (deliver = resolve)) } });
  const content = /```js\n(.*?)```/s.exec(readFileSync(join(ROOT, "docs/browser.md"), "utf8"))[1];
  await page.addScriptTag({ type: "module", content });
  await page.waitForFunction('document.querySelector("button").onclick');
  await page.click("button");
  await page.waitForTimeout(2000);
  deliver(ARCHIVE);
  await page.waitForFunction('document.querySelector("p").textContent.includes("away")');
  expect(await page.locator("p").allTextContents()).toEqual([`${SAMPLE_TEXT} `, ""]);
});

it("gives the last words after stop, and releases the microphone", LIVE_SOUND, async () => {
  const { run } = await openPage();
  const { heard, state } = await run(`
    const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
    let track;
    navigator.mediaDevices.getUserMedia = async (wish) => { const s = await open(wish); [track] = s.getTracks(); return s; };
    const client = createSpeechClient("${MODEL}");
    await client.ready;
    const listening = await client.listen();
    const heard = [];
    for await (const { text, isFinal } of listening) {
      heard.push([text, isFinal]);
      if (text.startsWith("every word")) listening.stop();
    }
    return { heard, state: track.readyState };`);
  expect(heard[0][1]).toBe(false);
  expect(heard.at(-1)).toEqual([expect.stringMatching(/^every word/), true]);
  expect(state).toBe("ended");
});

it("transcribes a file, can be cancelled, and keeps the classes of errors", async () => {
  const { run } = await openPage({ permissions: [] });
  const outcomes = await run(`
    const client = createSpeechClient(new URL("${MODEL}", location), { cache: false });
    const file = await (await fetch("/examples/data/sample.wav")).blob();
    const stop = new AbortController();
    return [
      await failure(client.transcribe(file, { signal: stop.signal, onProgress: () => stop.abort() })),
      await failure(client.transcribe(new File(["words"], "notes.txt"))),
      await failure(client.transcribe(file, { beem: 1 })),
      await failure(client.listen()),
      (await client.transcribe(file)).text,
      (await client.align(file, "${SAMPLE_TEXT}!")).text,
      await failure(Promise.all([client.transcribe(file), client.dispose()])),
      await caches.keys(),
    ];`);
  expect(outcomes).toEqual([
    expect.stringMatching(/^AbortError/),
    expect.stringMatching(/^FormatError: notes.txt.*cannot decode/),
    expect.stringMatching(/^ArgumentError.*beem/),
    expect.stringMatching(/^IoError: The microphone was refused. Allow it/),
    SAMPLE_TEXT,
    `${SAMPLE_TEXT}!`,
    expect.stringMatching(/^DisposedError/),
    [],
  ]);
});

it("downloads a model again only when it has changed, and keeps none that is broken", async () => {
  const { run, pages, headers, downloads } = await openPage({ pages: { [MODEL]: "<!doctype html>Please sign in" } });
  const load = () =>
    run(`const client = createSpeechClient("${MODEL}"); return failure(client.ready).finally(() => client.dispose())`);
  expect(await load()).toMatch(/FormatError.*english.tar.gz/);
  pages[MODEL] = ARCHIVE;
  expect([await load(), await load(), downloads.length]).toEqual(["no error", "no error", 2]);
  headers.ETag = "2";
  expect([await load(), downloads.length]).toEqual(["no error", 3]);
});

it("loads a kept folder while its server is down", async () => {
  const at = scratchFolder();
  execFileSync("tar", ["-xzf", "-", "-C", at()], { input: ARCHIVE });
  const models = await serve(at(), { headers: { "Access-Control-Allow-Origin": "*" } });
  const { run } = await openPage();
  const load = () => run(`return createSpeechClient("${models.url}english/").ready`);
  expect(await load().finally(models[Symbol.dispose])).toEqual({ sampleRate: 16000, warnings: [] });
  expect(await load()).toEqual({ sampleRate: 16000, warnings: [] });
});

it("loads an archive that its server sends with Content-Encoding, and again from the cache", async () => {
  const headers = { "Access-Control-Allow-Origin": "*", "Content-Encoding": "gzip" };
  const models = await serve(join(ROOT, "examples/data"), { headers });
  const { run } = await openPage();
  const load = () => run(`return failure(createSpeechClient("${models.url}english.tar.gz").ready)`);
  expect([await load().finally(models[Symbol.dispose]), await load()]).toEqual(["no error", "no error"]);
});

it("keeps a good model when its speaker model is missing", async () => {
  const { run, downloads } = await openPage();
  const load = () => run(`return failure(createSpeechClient("${MODEL}", { speakerModel: "/none.zip" }).ready)`);
  expect(await load()).toMatch(/^IoError.*none.zip/);
  expect([await load(), downloads.length]).toEqual([expect.stringMatching(/^IoError/), 1]);
});

it("gives the model's warnings, and each utterance as it ends, with its speaker", async () => {
  const at = scratchFolder();
  execFileSync("tar", ["-xzf", "-", "-C", at()], { input: ARCHIVE });
  writeFolder(at(), [["english/rnnlm/final.raw", ""]]);
  writeFolder(at("speaker"), tinySpeakerModel());
  const models = await serve(at(), { headers: { "Access-Control-Allow-Origin": "*" } });
  onTestFinished(models[Symbol.dispose]);
  const { run } = await openPage();
  const { warnings, early, utterances } = await run(`
    const client = createSpeechClient("${models.url}english/", { speakerModel: "${models.url}speaker/", cache: false });
    const { readWave } = await import("stridewise/audio");
    const wave = readWave(await (await fetch("/examples/data/sample.wav")).arrayBuffer());
    const samples = new Float32Array(8 * wave.sampleRate);
    samples.set(wave.channels[0]);
    let seconds;
    const early = [];
    const { utterances } = await client.transcribe({ ...wave, channels: [samples] }, {
      onProgress: ({ done }) => (seconds = done),
      onUtterance: (utterance) => seconds < 7 && early.push(utterance),
    });
    return { ...(await client.ready), early, utterances };`);
  expect(warnings).toEqual([expect.stringContaining("rnnlm")]);
  expect(early).toEqual(utterances);
  expect(utterances.map(({ text, speaker }) => [text, speaker.vector.length])).toEqual([[SAMPLE_TEXT, 2]]);
});
