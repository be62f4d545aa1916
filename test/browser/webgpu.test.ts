import { join } from "node:path";
import { build } from "esbuild";
import { expect, it, onTestFinished } from "vitest";
import { IMPORT_MAP_PAGE, launchChromium, serve, WEBGPU_FLAGS } from "../support/browser.js";
import { TOLERANCE } from "../support/cases.js";

const ROOT = join(import.meta.dirname, "../..");

it("gives Kaldi's numbers on Chromium's WebGPU, whose code loads only when asked for", async () => {
  const browser = await launchChromium(WEBGPU_FLAGS);
  onTestFinished(() => browser.close());
  using server = await serve(ROOT, { pages: { "/": IMPORT_MAP_PAGE } });
  const page = await browser.newPage();
  await page.goto(server.url);
  const scripts = [];
  page.on("response", (response) => response.url().endsWith(".js") && scripts.push(response.text()));
  const hasShaders = async () => (await Promise.all(scripts)).some((text) => text.includes("@compute"));
  const run = (backend) =>
    page.evaluate(`import("/test/browser/run-model.js").then((module) => module.runModel({ backend: "${backend}" }))`);

  await run("wasm");
  expect(await hasShaders()).toBe(false);
  const { info, differences } = await run("webgpu");
  expect(await hasShaders()).toBe(true);
  expect(info.backend).toBe("webgpu");
  expect(differences.map((difference) => difference < TOLERANCE)).toEqual([true, true]);
});

it("a browser bundle never meets Node's webgpu package", async () => {
  const { metafile } = await build({
    stdin: { contents: 'export * from "stridewise"', resolveDir: ROOT },
    bundle: true,
    format: "esm",
    platform: "browser",
    write: false,
    metafile: true,
    logLevel: "error",
  });
  const inputs = Object.keys(metafile.inputs);
  expect(inputs).toContain("dist/index.js");
  expect(inputs.filter((path) => path.includes("node_modules/webgpu"))).toEqual([]);
});
