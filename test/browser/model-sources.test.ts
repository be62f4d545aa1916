import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { writeZip } from "../../src/io/bytes/zip.js";
import { launchChromium, serve } from "../support/browser.js";
import { scratchFolder } from "../support/files.js";
import { tinyModel } from "../support/graphs.js";

const PAGE = `<!doctype html><body style="height: 100vh">
<input id="folder" type="file" webkitdirectory><input id="files" type="file" multiple>
<script type="module">
  import { createEngine } from "/dist/index.js";
  import { loadSpeechModel } from "/dist/speech.js";
  const engine = await createEngine();
  window.load = (source) => loadSpeechModel(engine, source).then((model) => model.sampleRate, String);
  document.ondragover = (event) => event.preventDefault();
  document.ondrop = (event) => {
    event.preventDefault();
    window.dropped = load(event.dataTransfer);
  };
</script>`;

test("a page loads a model that is dropped, chosen or served", async () => {
  const files = tinyModel({ "conf/mfcc.conf": "--num-ceps=3\n--sample-frequency=8000" });
  const path = scratchFolder();
  for (const [name, bytes] of [...files, ["../m.zip", writeZip(files, true)]]) {
    mkdirSync(dirname(path(`m/${name}`)), { recursive: true });
    writeFileSync(path(`m/${name}`), bytes);
  }
  const loose = [...files.keys()].map((name) => path(`m/${name}`));
  await using browser = await launchChromium();
  using server = await serve(join(import.meta.dirname, "../.."), { pages: { "/": PAGE } });
  using models = await serve(path(), { headers: { "Access-Control-Allow-Origin": "*" } });
  const page = await browser.newPage();
  await page.goto(server.url);
  await page.waitForFunction("window.load !== undefined");

  const session = await page.context().newCDPSession(page);
  for (const dropped of [[path("m")], [path("m.zip")], loose]) {
    await page.evaluate("window.dropped = undefined");
    for (const type of ["dragEnter", "dragOver", "drop"]) {
      const data = { items: [], files: dropped, dragOperationsMask: 1 };
      await session.send("Input.dispatchDragEvent", { type, x: 200, y: 200, data });
    }
    await page.waitForFunction("window.dropped !== undefined");
    expect(await page.evaluate("dropped")).toBe(8000);
  }

  await page.setInputFiles("#folder", path("m"));
  await page.setInputFiles("#files", loose);
  for (const source of ["folder.files", "files.files", `"${models.url}m/"`, '"examples/data/english.tar.gz"']) {
    expect(await page.evaluate(`load(${source})`), source).toBe(source.includes("english") ? 16000 : 8000);
  }
  expect(await page.evaluate('load("none.zip")')).toMatch(/^IoError: .*none.zip.*404/);
});
