// Checks the source's types, and writes the declarations that the entry points reach, in a form that TypeScript 5.2 reads.

import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";

const OUTDIR = "dist/types";

/** Our classes have a `Symbol.dispose`, whatever the user's `lib` is. */
const DISPOSABLE = '/// <reference lib="esnext.disposable" />\n';

function tsc(...args) {
  const command = ["node_modules/typescript/bin/tsc", ...args];
  const { status, stdout, stderr } = spawnSync(process.execPath, command, { encoding: "utf8" });
  if (status === 0) return stdout;
  console.error(stdout + stderr);
  process.exit(1);
}

/** An inferred type spells out the default argument of a typed array, which took none before TypeScript 5.7. */
function withPlainTypedArrays(text) {
  return text.replaceAll("Array<ArrayBufferLike>", "Array");
}

tsc("--emitDeclarationOnly", "--outDir", OUTDIR);

const { exports } = JSON.parse(readFileSync("package.json", "utf8"));
const entries = Object.values(exports).flatMap(({ types }) => (types ? resolve(types) : []));
const listing = tsc("--ignoreConfig", "--listFilesOnly", "--module", "nodenext", ...entries);
const reached = new Set(listing.split(/\r?\n/).map((path) => resolve(path)));

for (const file of readdirSync(OUTDIR, { recursive: true }).filter((file) => /\.d\.c?ts$/.test(file))) {
  const path = resolve(OUTDIR, file);
  const header = entries.includes(path) ? DISPOSABLE : "";
  if (reached.has(path)) writeFileSync(path, header + withPlainTypedArrays(readFileSync(path, "utf8")));
  else rmSync(path);
}
