// Writes docs/api/: a page of reference for each entry point, and a snapshot of the exports and flags.
// With --check it writes nothing there, and fails with a diff if a file is stale.

import { execSync, spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";

const FOLDER = "docs/api";
const DECLARATIONS = "build/api";

const { check } = parseArgs({ options: { check: { type: "boolean" } } }).values;
process.chdir(join(import.meta.dirname, ".."));

if (spawnSync("npm ls --prefix scripts/api", { shell: true }).status !== 0) {
  execSync("npm ci --prefix scripts/api", { stdio: "inherit" });
}
const { formatChanges } = await import("./api/changes.mjs");
const { readDeclarations } = await import("./api/program.mjs");
const { referencePages } = await import("./api/reference.mjs");
const { snapshot } = await import("./api/snapshot.mjs");

// Both are made from the declarations that users get, so whatever is @internal is already gone.
rmSync(DECLARATIONS, { recursive: true, force: true });
execSync(`npx tsc --emitDeclarationOnly --noCheck --outDir ${DECLARATIONS}`, { stdio: "inherit" });

const manifest = JSON.parse(readFileSync("package.json", "utf8"));
const entries = Object.entries(manifest.exports)
  .filter(([, target]) => target.types)
  .map(([subpath, { types }]) => ({
    name: manifest.name + subpath.slice(1),
    declarations: types.replace("./dist/types", DECLARATIONS),
    source: types.replace("./dist/types", "src").replace(".d.ts", ".ts"),
  }));
const program = readDeclarations(entries);
const pages = await referencePages(entries, program);
const fresh = new Map([["snapshot.txt", await snapshot(manifest, entries, program)], ...pages]);

mkdirSync(FOLDER, { recursive: true });
const present = new Map(readdirSync(FOLDER).map((name) => [name, readFileSync(join(FOLDER, name), "utf8")]));
if (check) {
  const changes = formatChanges(FOLDER, present, fresh);
  if (changes) {
    console.error(`${changes}\n${FOLDER} is stale. If these changes are meant, run \`npm run api\` and commit them.`);
    process.exitCode = 1;
  }
} else {
  for (const name of present.keys()) if (!fresh.has(name)) rmSync(join(FOLDER, name));
  for (const [name, text] of fresh) writeFileSync(join(FOLDER, name), text);
}
