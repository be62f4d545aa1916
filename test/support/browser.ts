/** Headless Chromium, and a server on the loopback address for it to visit. */

import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { delimiter, extname, join, normalize } from "node:path";
import { chromium } from "playwright-core";

const TYPES = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".mjs": "text/javascript",
  ".css": "text/css",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};

/** For a test whose sound plays in real time: on a busy machine the browser drops some, which can change a word. */
export const LIVE_SOUND = { retry: 2 };

export const ISOLATION_HEADERS = {
  "Cross-Origin-Opener-Policy": "same-origin",
  "Cross-Origin-Embedder-Policy": "require-corp",
};

/** The program that CHROMIUM names, or the first one on PATH. */
export function findChromium() {
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const candidates = (process.env.PATH ?? "")
    .split(delimiter)
    .flatMap((folder) => names.map((name) => join(folder, name)));
  const path = process.env.CHROMIUM ?? candidates.find((candidate) => existsSync(candidate));
  if (!path) throw new Error("No Chromium was found on PATH. Install it, or name it in CHROMIUM");
  return path;
}

/** The first allows WebGPU on SwiftShader. The second has shaders clear workgroup memory, at which SwiftShader is very slow. */
export const WEBGPU_FLAGS = [
  "--enable-unsafe-webgpu",
  "--disable-dawn-features=use_vulkan_zero_initialize_workgroup_memory_extension",
];

export function launchChromium(args = []) {
  return chromium.launch({ executablePath: findChromium(), args });
}

/** Serves the files under `root`, and `pages`, which maps paths to contents. */
export async function serve(root, { headers = {}, pages = {}, onRequest = undefined } = {}) {
  const server = createServer(async (request, response) => {
    onRequest?.(request);
    const { pathname } = new URL(request.url, "http://localhost");
    const path = pathname.endsWith("/") ? `${pathname}index.html` : pathname;
    const body = (await pages[pathname]) ?? (await readFile(join(root, normalize(path))).catch(() => undefined));
    const type = TYPES[extname(path)] ?? "application/octet-stream";
    response.writeHead(body === undefined ? 404 : 200, { "Content-Type": type, ...headers }).end(body);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  return {
    url: `http://127.0.0.1:${server.address().port}/`,
    [Symbol.dispose]() {
      server.close();
      server.closeAllConnections();
    },
  };
}

/** A page that can import the built package by name, when the checkout is served. */
export const IMPORT_MAP_PAGE = `<!doctype html><title>stridewise</title><script type="importmap">${JSON.stringify({
  imports: {
    stridewise: "/dist/index.js",
    ...Object.fromEntries(
      ["io", "nnet", "audio", "train", "client", "linalg", "nn", "fft"].map((name) => [
        `stridewise/${name}`,
        `/dist/${name}.js`,
      ]),
    ),
  },
})}</script>`;
