/** A user's project, outside the checkout: the files of app/, some data, and the library installed by npm. */

import { execFile } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, expect } from "vitest";
import { TOLERANCE } from "../support/cases.js";
import { SAMPLE_TEXT } from "../support/sample.js";

export const ROOT = join(import.meta.dirname, "../..");

export const tool = (path) => join(import.meta.dirname, "node_modules", path);

/** Without the variables by which `npm run` would point a child at the checkout. A test may have set others by now. */
const childEnv = () =>
  Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(npm_|NODE_PATH$)/.test(name)));

/** Gives what the program printed, on either stream. Rejects with that if it fails. */
export async function run(cwd, program, ...args) {
  const { stdout, stderr } = await promisify(execFile)(program, args, { cwd, env: childEnv(), timeout: 300_000 }).catch(
    (error) => {
      throw new Error(`${error.message}\n${error.stdout}`);
    },
  );
  return stdout + stderr;
}

/** Lasts until `onEnd`: by default, until the file's tests end. It installs the packed `dist/`, unless there is another `source`. */
export async function createProject(source?: string, onEnd: (action) => void = afterAll) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "stridewise-")));
  onEnd(() => rmSync(folder, { recursive: true, force: true }));
  cpSync(join(import.meta.dirname, "app"), folder, { recursive: true });
  cpSync(join(ROOT, "examples/data/tdnnf"), join(folder, "data"), { recursive: true });
  for (const name of ["speech8k.wav", "mfcc-8k.conf", "mfcc-8k.ark"]) {
    cpSync(join(ROOT, "test/fixtures/features", name), join(folder, "data", name));
  }
  for (const name of ["english.tar.gz", "sample.wav"])
    cpSync(join(ROOT, "examples/data", name), join(folder, "data", name));
  writeFileSync(join(folder, "package.json"), JSON.stringify({ private: true, type: "module" }));

  const pack = () => run(ROOT, "npm", "pack", "--ignore-scripts", "--silent", "--pack-destination", folder);
  const installed = source ?? join(folder, (await pack()).trim());
  await run(folder, "npm", "install", "--prefer-offline", "--no-audit", installed);
  return { folder, installed, path: (...names) => join(folder, ...names) };
}

/** Judges what app/exercise.js returned. */
export function expectRightReport(report, info: object = { backend: "wasm", threads: 2 }) {
  expect(report).toMatchObject({ info, wrongProducts: 0, solved: [1, 3], unzipped: [1, 2, 3] });
  expect(report).toMatchObject({ convolved: [[1, 2]], bins: [6, -2, -2] });
  expect(report.scoreDifference).toBeLessThan(TOLERANCE);
  expect(report.mfccDifference).toBeLessThan(TOLERANCE);
  // The search has no JavaScript to fall back on.
  expect(report.text).toBe(report.info.backend === "js" ? "ERR_UNSUPPORTED" : SAMPLE_TEXT);
  expect(report.loss).toBeLessThan(0.05);
}

/** The block of code in the manual that starts with these words. */
export function fromManual(start) {
  const blocks = readFileSync(join(ROOT, "docs/installing.md"), "utf8").matchAll(/^```\w+\n(.*?)^```/gms);
  const block = Array.from(blocks, ([, code]) => code).find((code) => code.startsWith(start));
  if (!block) throw new Error(`No code in docs/installing.md starts with ${start}`);
  return block;
}
