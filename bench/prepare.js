// Brings a checkout to where it can be measured: dependencies installed, and the package built from the present sources.

import { execSync } from "node:child_process";
import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("..", import.meta.url));
const BENCH = join(ROOT, "bench");

const manifestIn = (folder) => JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));

/** The exact version of each peer. */
export const PEER_VERSIONS = manifestIn(BENCH).dependencies;

/** Standard output is kept for the results. */
const npm = (command, cwd) => execSync(`npm ${command}`, { cwd, stdio: ["ignore", 2, 2] });

function isInstalled([name, version]) {
  const folder = join(BENCH, "node_modules", name);
  return existsSync(folder) && manifestIn(folder).version === version;
}

/** Apart from the other peers, since it is large and few rows need it. Its bridge comes prebuilt. */
export function installVosk() {
  const folder = join(BENCH, "vosk");
  const isThere = (name) => existsSync(join(folder, "node_modules", name));
  if (!Object.keys(manifestIn(folder).dependencies).every(isThere)) npm("ci --ignore-scripts --loglevel=error", folder);
}

export function prepare() {
  if (!existsSync(join(ROOT, "node_modules"))) npm("ci --include=dev --loglevel=error", ROOT);
  npm("run --silent build:wasm", ROOT);
  npm("run --silent build:js", ROOT);
  if (!Object.entries(PEER_VERSIONS).every(isInstalled)) npm("ci --ignore-scripts --loglevel=error", BENCH);
  // Imported by name, the package shows the benchmarks only what it exports.
  const link = join(BENCH, "node_modules", "stridewise");
  if (!existsSync(link)) symlinkSync(ROOT, link, "junction");
}
