// Compiles each target of asconfig.json: the speech decoder, and the builds of the kernels. Each becomes a TypeScript
// module that embeds it, so that no bundler can lose it. What is embedded is the core of the kernels, and
// each extension apart. The files in dist/wasm/ have them all.
// Name targets as arguments to build only those.

import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { Worker } from "node:worker_threads";
import { BINDINGS, extensions, load } from "./wasm-bindings.mjs";

const { embed } = await load("base/embedded");

const [KERNELS, DECODER] = ["assembly/kernels", "assembly/decoder"];
const binaryPath = (target) => `dist/wasm/${target}.wasm`;
const modulePath = (name) => `src/${name === "decoder" ? "speech/search" : "backend/wasm/builds"}/${name}.generated.ts`;

function hashOfSources(folder, ...imported) {
  const files = readdirSync(folder, { recursive: true }).filter((file) => file.endsWith(".ts"));
  const hash = createHash("sha256");
  for (const path of [
    ...files.sort().map((file) => `${folder}/${file}`),
    ...imported,
    "asconfig.json",
    "scripts/build-wasm.mjs",
    "scripts/compile-wasm.mjs",
    "src/base/embedded.ts",
    "node_modules/assemblyscript/package.json",
  ]) {
    hash.update(path).update(readFileSync(path));
  }
  return hash.digest("hex").slice(0, 16);
}

function isCurrent(path, stamp) {
  return existsSync(path) && readFileSync(path, "utf8").startsWith(stamp);
}

/** A reader sees the old file or the new one, never a part. */
function replaceFile(path, contents) {
  mkdirSync(dirname(path), { recursive: true });
  const temporary = `${path}.${process.pid}.tmp`;
  writeFileSync(temporary, contents);
  renameSync(temporary, path);
}

/** A custom section, by which the host knows a module that it is handed. */
function label(text) {
  const name = "stridewise";
  const contents = Buffer.from(`${String.fromCharCode(name.length)}${name}${text}`);
  return Buffer.from([0, contents.length, ...contents]);
}

/** Each target takes seconds, so they are compiled side by side. */
async function compile(folder, target) {
  const workerData = { folder, target, isStateless: folder === KERNELS };
  const [binary] = await once(new Worker(new URL("compile-wasm.mjs", import.meta.url), { workerData }), "message");
  return binary;
}

/** The module with only the exports that `keep` accepts, and the code that they reach. */
async function shaken(binary, keep) {
  const { default: binaryen } = await import("assemblyscript/binaryen");
  const module = binaryen.readBinaryWithFeatures(binary, binaryen.Features.All);
  const names = Array.from(
    { length: module.getNumExports() },
    (_, i) => binaryen.getExportInfo(module.getExportByIndex(i)).name,
  );
  for (const name of names) if (!keep(name)) module.removeExport(name);
  module.runPasses(["remove-unused-module-elements"]);
  return Buffer.from(module.emitBinary());
}

/** An extension uses no atomics, so one flag makes its plain build fit shared memory. */
async function extensionBuild(target, { name, entry, mostBytes }) {
  const binary = await shaken(readFileSync(binaryPath(target)), (exported) => exported === entry);
  if (binary.length > mostBytes) throw new Error(`${name} takes ${binary.length} bytes, more than protocol.ts allows`);
  const memoryImport = "\x03env\x06memory\x02";
  return [target, { embedded: embed(binary), memoryFlags: binary.indexOf(memoryImport) + memoryImport.length }];
}

for (const [path, text] of Object.entries(BINDINGS)) if (!isCurrent(path, text)) replaceFile(path, text);
const version = hashOfSources(
  KERNELS,
  "src/backend/wasm/protocol.ts",
  "src/ops/summation.ts",
  "src/ops/int8-layout.ts",
);
const named = process.argv.slice(2);
const targets = named.length > 0 ? named : Object.keys(JSON.parse(readFileSync("asconfig.json", "utf8")).targets);
const stampOf = (hash) => `// Built by scripts/build-wasm.mjs from sources ${hash}\n`;
const writeModule = (target, stamp, binary) =>
  replaceFile(modulePath(target), `${stamp}export const embedded: string = ${JSON.stringify(embed(binary))};\n`);
const stamp = stampOf(version);
let hasChanged = false;
async function build(target) {
  if (target === "decoder") {
    const own = stampOf(hashOfSources(DECODER));
    if (!isCurrent(modulePath(target), own)) writeModule(target, own, await compile(DECODER, target));
  } else if (!existsSync(binaryPath(target)) || !isCurrent(modulePath(target), stamp)) {
    const [binary, mark] = [await compile(KERNELS, target), label(`${target} ${version}`)];
    const core = await shaken(binary, (name) => !extensions.some(({ entry }) => entry === name));
    replaceFile(binaryPath(target), Buffer.concat([binary, mark]));
    writeModule(target, stamp, Buffer.concat([core, mark]));
    hasChanged = true;
  }
}
await Promise.all(targets.map(build));
for (const extension of extensions) {
  if (!hasChanged && isCurrent(modulePath(extension.name), stamp)) continue;
  const built = ["simd", "relaxed-simd"].filter((target) => existsSync(binaryPath(target)));
  const builds = Object.fromEntries(await Promise.all(built.map((target) => extensionBuild(target, extension))));
  replaceFile(
    modulePath(extension.name),
    `${stamp}export const kernels = ${JSON.stringify({ address: extension.address, builds })};\n`,
  );
}
if (!isCurrent(modulePath("version"), stamp)) {
  replaceFile(modulePath("version"), `${stamp}export const version: string = "${version}";\n`);
}
