// Bundles each entry point, with shared code and lazily loaded backends in chunks of their own.
// A few files load much faster than one for each module, which shortens the command line's start.
//
// The library's files name no other package, so that a page or a worker can load them as they are.

import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { build } from "esbuild";

/** The packages whose code is copied into ours, each with the file that has to go with it. */
const NOTICES = { fflate: "fflate/LICENSE", "@assemblyscript/loader": "assemblyscript/NOTICE" };

const PROGRAMS = [
  { in: "src/cli/main.ts", out: "cli" },
  { in: "src/cli/transcribe/worker.ts", out: "transcribe-worker" },
];

const outdir = process.argv[2] ?? "dist";
const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));
const { dependencies, peerDependencies } = readJson("package.json");

/** The speech worker is one file and runs one thread, so it need not carry the kernels for shared memory. */
const WITHOUT_SHARED_BUILDS = {
  name: "without-shared-builds",
  setup: ({ onLoad }) =>
    onLoad({ filter: /-shared\.generated\.ts$/ }, () => ({ contents: 'export const embedded = "";' })),
};

async function bundle(entryPoints, { splitting, plugins }) {
  const { outputFiles } = await build({
    entryPoints,
    outdir,
    // All in one folder, so that a worker's relative URL is right whichever file the code lands in.
    entryNames: "[name]",
    chunkNames: "chunk-[hash]",
    bundle: true,
    splitting,
    plugins,
    format: "esm",
    platform: "neutral",
    target: "es2022",
    external: ["node:*", ...Object.keys({ ...dependencies, ...peerDependencies })],
    sourcemap: "external",
    write: false,
    logLevel: "warning",
  });
  return outputFiles.map(({ path, text }) => [basename(path), text]);
}

/**
 * esbuild imports some chunks only to keep the order of their side effects. Ours have none, as package.json says,
 * and bundlers warn of the contradiction. The lines stay, empty, so that the source map still fits.
 */
function withoutBareImports(code) {
  return code.replace(/^import "\.\/chunk-\w+\.js";$/gm, "");
}

/** A source map without the text of the embedded modules, or nothing if it maps no other code. */
function trimmed(text) {
  const map = JSON.parse(text);
  const isEmbedded = (source) => /(builds\/.*|decoder)\.generated\.ts$/.test(source);
  const sourcesContent = map.sourcesContent.map((content, i) => (isEmbedded(map.sources[i]) ? "" : content));
  return map.sources.every(isEmbedded) ? undefined : JSON.stringify({ ...map, sourcesContent });
}

function notice([name, path]) {
  const { version, license } = readJson(`node_modules/${name}/package.json`);
  return `These files include ${name} ${version} (${license}).\n\n${readFileSync(`node_modules/${path}`, "utf8")}`;
}

const outputs = new Map([
  ...(await bundle(["src/entries/*.ts", ...PROGRAMS], { splitting: true })),
  // Each stands alone, so that it can be copied beside the output of a bundler that does not follow workers.
  ...(await bundle(["src/entries/workers/*", "src/node/worker-node.js"], {
    splitting: false,
    plugins: [WITHOUT_SHARED_BUILDS],
  })),
]);

const files = new Map([["NOTICES.txt", Object.entries(NOTICES).map(notice).join("\n\n")]]);
for (const [name, code] of outputs) {
  if (!name.endsWith(".js")) continue;
  const map = trimmed(outputs.get(`${name}.map`));
  if (map) files.set(`${name}.map`, map);
  files.set(name, withoutBareImports(code) + (map ? `//# sourceMappingURL=${name}.map\n` : ""));
}

mkdirSync(outdir, { recursive: true });
for (const [name, text] of files) {
  writeFileSync(join(outdir, name), text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
}
for (const name of readdirSync(outdir)) if (/\.js(\.map)?$/.test(name) && !files.has(name)) rmSync(join(outdir, name));
