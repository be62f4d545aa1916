// Measures rows in headless Chromium, through page.js.

import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { build } from "esbuild";
import { tsImport } from "tsx/esm/api";
import { ROOT } from "../prepare.js";
import { portable } from "../suites/portable.js";
import { threads } from "../suites/threads.js";
import { webgpu } from "../suites/webgpu.js";
import { describe } from "./describe.js";

const { findChromium, launchChromium, serve, IMPORT_MAP_PAGE, ISOLATION_HEADERS } = await tsImport(
  "../../test/support/browser.ts",
  import.meta.url,
);

/** On Linux, Chromium reaches a real GPU through Vulkan. Without one it uses SwiftShader. */
const WEBGPU_FLAGS = ["--enable-unsafe-webgpu", ...(process.platform === "linux" ? ["--enable-features=Vulkan"] : [])];

export const rowsFor = (flags) => [...portable, ...(flags.webgpu ? webgpu : [])];

/** What the server has beside the checkout. The package stays out of the bundle, to be loaded as it was built. */
async function extraFiles(models) {
  const { outputFiles } = await build({
    entryPoints: [join(ROOT, "bench", "hosts", "page.js")],
    external: ["stridewise", "node:*"],
    bundle: true,
    format: "esm",
    write: false,
  });
  const files = { "/": IMPORT_MAP_PAGE, "/page.js": outputFiles[0].text };
  for (const file of models ? ["model.raw", "input.ark", "ivector.ark"] : []) {
    files[`/models/tdnnf-librispeech/${file}`] = await readFile(join(models, "tdnnf-librispeech", file));
  }
  return files;
}

const callPage = (page, name, ...args) =>
  page.evaluate(async ([name, args]) => (await import("/page.js"))[name](...args), [name, args]);

export async function openHost({ quick, models, webgpu }) {
  try {
    findChromium();
  } catch ({ message }) {
    return { description: { runtime: "none" }, measure: ({ name }) => ({ name, skipped: message, seconds: 0 }) };
  }
  const pages = await extraFiles(models);
  const browser = await launchChromium(webgpu ? WEBGPU_FLAGS : []);
  const servers = [];
  const close = async () => {
    for (const server of servers) server[Symbol.dispose]();
    await browser.close();
  };
  const open = async (headers) => {
    servers.push(await serve(ROOT, { headers, pages }));
    const page = await browser.newPage();
    await page.goto(servers.at(-1).url);
    return page;
  };
  try {
    // Only an isolated page has threads, and jax-js cannot be told to leave them alone.
    const [plain, isolated] = [await open({}), await open(ISOLATION_HEADERS)];
    const description = describe({
      runtime: `Chromium ${browser.version()}`,
      kernels: await callPage(plain, "kernelsInUse"),
      peers: ["@tensorflow/tfjs-backend-wasm", "onnxruntime-web", "@jax-js/jax"],
      quick,
    });
    if (webgpu) description.adapter = await callPage(plain, "describeAdapter");
    const measure = (row) =>
      callPage(threads.includes(row) ? isolated : plain, "measure", row.name, { quick, hasModels: Boolean(models) });
    return { description, measure, close };
  } catch (error) {
    await close();
    throw error;
  }
}
