// Compiles the kernels once for each target of asconfig.json. Each build becomes a file in dist/wasm/,
// and a TypeScript module that embeds it, so that no bundler can lose it.
// Name targets as arguments to build only those.

import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";

const binaryPath = (target) => `dist/wasm/${target}.wasm`;
const modulePath = (name) => `src/backend/wasm/builds/${name}.generated.ts`;

function hashOfSources() {
  const kernels = readdirSync("assembly", { recursive: true }).filter((file) => file.endsWith(".ts"));
  const hash = createHash("sha256");
  for (const path of [
    ...kernels.sort().map((file) => `assembly/${file}`),
    "src/backend/wasm/protocol.ts",
    "asconfig.json",
    "scripts/build-wasm.mjs",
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

async function compile(target) {
  const asc = await import("assemblyscript/asc");
  const files = new Map();
  const { error } = await asc.main(["--target", target, "--outFile", "binary.wasm", "--textFile", "text.wat"], {
    stderr: process.stderr,
    writeFile: (name, contents) => void files.set(name, contents),
  });
  if (error) throw new Error(`${target}: ${error.message}`);
  // Each thread's instance would write static data again, over memory that is in use.
  if (/^ \(data /m.test(files.get("text.wat"))) {
    throw new Error(`${target}: the kernels have static data, such as a string or one of Math's tables`);
  }
  return files.get("binary.wasm");
}

const version = hashOfSources();
const named = process.argv.slice(2);
const targets = named.length > 0 ? named : Object.keys(JSON.parse(readFileSync("asconfig.json", "utf8")).targets);
const stamp = `// Built by scripts/build-wasm.mjs from sources ${version}\n`;
for (const target of targets) {
  if (existsSync(binaryPath(target)) && isCurrent(modulePath(target), stamp)) continue;
  const binary = Buffer.concat([await compile(target), label(`${target} ${version}`)]);
  replaceFile(binaryPath(target), binary);
  replaceFile(modulePath(target), `${stamp}export const base64: string = "${binary.toString("base64")}";\n`);
}
if (!isCurrent(modulePath("version"), stamp)) {
  replaceFile(modulePath("version"), `${stamp}export const version: string = "${version}";\n`);
}
