// Bundles each entry point, with shared code and lazily loaded backends in chunks of their own.
// A few files load much faster than one for each module, which the command line feels.

import { readdirSync, rmSync } from "node:fs";
import { basename, parse } from "node:path";
import { build } from "esbuild";

const outdir = process.argv[2] ?? "dist";
const entries = readdirSync("src/entries").filter((file) => /\.[jt]s$/.test(file));
const sources = [...entries.map((file) => `src/entries/${file}`), "src/node/worker-node.js"];

const { metafile } = await build({
  entryPoints: { ...Object.fromEntries(sources.map((path) => [parse(path).name, path])), cli: "src/cli/main.ts" },
  outdir,
  // Beside the entries, so that a worker's relative URL is right whichever file the code lands in.
  chunkNames: "chunk-[hash]",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "neutral",
  target: "es2022",
  packages: "external",
  sourcemap: true,
  metafile: true,
  logLevel: "warning",
});

const built = new Set(Object.keys(metafile.outputs).map((path) => basename(path)));
for (const file of readdirSync(outdir)) if (file.startsWith("chunk-") && !built.has(file)) rmSync(`${outdir}/${file}`);
