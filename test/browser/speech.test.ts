import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { afterAll, expect, it, onTestFinished } from "vitest";
import { launchChromium, serve } from "../support/browser.js";
import { scratchFolder } from "../support/files.js";
import { SAMPLE_TEXT } from "../support/sample.js";

const ROOT = join(import.meta.dirname, "../..");
const ARCHIVE = "/examples/data/english.tar.gz";

const browser = await launchChromium();
afterAll(() => browser.close());

/** The page has `speech`, the exports of run-speech.js. It is not cross-origin isolated. */
async function openPage() {
  const html = '<!doctype html><title>speech</title><body style="height: 99vh"><input type="file" webkitdirectory>';
  const server = await serve(ROOT, { pages: { "/": html } });
  const page = await browser.newPage();
  onTestFinished(() => page.close().finally(server[Symbol.dispose]));
  await page.goto(server.url);
  await page.evaluate('import("/test/browser/run-speech.js").then((module) => void (globalThis.speech = module))');
  return page;
}

function unpackedModel() {
  const at = scratchFolder();
  execFileSync("tar", ["-xzf", join(ROOT, ARCHIVE), "-C", at()]);
  return at("english");
}

function expectSample({ text, utterances, reports }) {
  expect(text).toBe(SAMPLE_TEXT);
  expect(utterances.flatMap(({ words }) => words).filter(({ start, end }) => end > start)).toHaveLength(12);
  expect(reports).toBeGreaterThan(0);
}

it.each(["transcribe", "transcribeInWorker"])("%s loads a model from a URL", async (call) => {
  expectSample(await (await openPage()).evaluate(`speech.${call}("${ARCHIVE}")`));
});

it.each([
  ["a folder", unpackedModel, "speech.transcribe(event.dataTransfer)"],
  ["an archive, for a Worker", () => join(ROOT, ARCHIVE), "speech.transcribeInWorker([...event.dataTransfer.files])"],
])("takes a drop of %s", async (_, path, call) => {
  const page = await openPage();
  await page.evaluate(`
    ondragover = (event) => event.preventDefault();
    dropped = new Promise((resolve) => (ondrop = (event) => { event.preventDefault(); resolve(${call}); }));
    undefined`);
  // Only the browser's own drop has entries, by which a folder is walked.
  const devtools = await page.context().newCDPSession(page);
  const data = { items: [], files: [path()], dragOperationsMask: 1 };
  for (const type of ["dragEnter", "dragOver", "drop"]) {
    await devtools.send("Input.dispatchDragEvent", { type, x: 300, y: 300, data });
  }
  expectSample(await page.evaluate("dropped"));
});

it("takes a folder that was chosen in a dialog, for a Worker", async () => {
  const page = await openPage();
  await page.setInputFiles("input", unpackedModel());
  expectSample(await page.evaluate('speech.transcribeInWorker([...document.querySelector("input").files])'));
});

it("writes WebVTT that the browser reads back as the same text", async () => {
  const words = ["<b>", "r&amp;b", "-->"].map((word, i) => ({ word, start: i / 2, end: (i + 1) / 2, confidence: 1 }));
  const cues = await (await openPage()).evaluate(`speech.readBack(${JSON.stringify({ utterances: [{ words }] })})`);
  expect(cues).toEqual([[0, 2, "<b> r&amp;b -->"]]);
});
