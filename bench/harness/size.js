// The bytes that the tensor entry costs over a network.

import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";
import { ROOT } from "../prepare.js";

/** Leaves out what is loaded on demand: each build of the kernels, the thread pool and the other backends. */
const WITHOUT_LAZY_CHUNKS = {
  name: "without-lazy-chunks",
  setup: ({ onResolve }) =>
    onResolve({ filter: /./ }, ({ kind }) => (kind === "dynamic-import" ? { external: true } : null)),
};

async function bundleEntry(plugins) {
  const entryPoints = [join(ROOT, "dist", "index.js")];
  const { outputFiles } = await build({
    entryPoints,
    bundle: true,
    minify: true,
    format: "esm",
    write: false,
    logLevel: "error",
    plugins,
  });
  return outputFiles[0].text;
}

const gzippedKilobytes = (text) => gzipSync(text).length / 1000;

/** In KB, minified and gzipped: what a page loads, and the same with every build and backend. */
export async function entrySizes() {
  const [entry, everything] = [await bundleEntry([WITHOUT_LAZY_CHUNKS]), await bundleEntry([])];
  const builds = ["simd", "relaxed-simd"].map((name) =>
    readFile(join(ROOT, "src/backend/wasm/builds", `${name}.generated.ts`), "utf8"),
  );
  const loaded = gzippedKilobytes(entry) + Math.max(...(await Promise.all(builds)).map(gzippedKilobytes));
  return { loaded, whole: gzippedKilobytes(everything) };
}
