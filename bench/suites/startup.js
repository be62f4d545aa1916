// What a user pays before the first op: time in a new process, and bytes over a network.

import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";
import { figure } from "../harness/figure.js";
import { execute, programPath } from "../harness/processes.js";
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

export const startup = [
  {
    name: "startup/time",
    async measure({ quick, relaxed }) {
      const command = [process.execPath, programPath("start-engine.js"), ...(relaxed ? ["--relaxed"] : [])];
      const runs = [];
      while (runs.length < (quick ? 3 : 15)) runs.push(JSON.parse((await execute(command)).stdout));
      const timesOf = (step) => runs.map((run) => run[step]);
      return [
        figure('import "stridewise"', timesOf("importMs"), { unit: "ms" }),
        figure("createEngine()", timesOf("createMs"), { unit: "ms", atMost: 30 }),
      ];
    },
  },
  {
    name: "startup/size",
    async measure() {
      const [entry, everything] = [await bundleEntry([WITHOUT_LAZY_CHUNKS]), await bundleEntry([])];
      const builds = ["simd", "relaxed-simd"].map((name) =>
        readFile(join(ROOT, "src/backend/wasm/builds", `${name}.generated.ts`), "utf8"),
      );
      const loaded = gzippedKilobytes(entry) + Math.max(...(await Promise.all(builds)).map(gzippedKilobytes));
      return [
        figure("tensor entry and its wasm, minified and gzipped", [loaded], { unit: "KB", atMost: 100 }),
        figure("the same with every build and backend", [gzippedKilobytes(everything)], { unit: "KB" }),
      ];
    },
  },
];
