// Bundles each entry point, with shared code and lazily loaded backends in chunks of their own.
// A few files load much faster than one for each module, which the command line feels.

import { readdirSync, rmSync } from "node:fs";
import { build } from "esbuild";

const outdir = process.argv[2] ?? "dist";
const entries = readdirSync("src/entries").map((file) => [file.replace(/\.ts$/, ""), `src/entries/${file}`]);

rmSync(`${outdir}/chunks`, { recursive: true, force: true });
await build({
  entryPoints: { ...Object.fromEntries(entries), cli: "src/cli/main.ts" },
  outdir,
  chunkNames: "chunks/[name]-[hash]",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "neutral",
  target: "es2022",
  packages: "external",
  sourcemap: true,
  logLevel: "warning",
});
