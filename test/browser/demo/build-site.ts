/** Builds the demo site as for publishing, and serves it to the tests of all its pages. */

import { execSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ISOLATION_HEADERS, serve } from "../../support/browser.js";

const ROOT = join(import.meta.dirname, "../../..");

export default async function buildSite(project) {
  const folder = mkdtempSync(join(tmpdir(), "stridewise-demo-"));
  execSync("npm run demo:install", { cwd: ROOT });
  // Below the server's root, as on a project's web page.
  execSync(`npm run build -- --emptyOutDir --outDir "${join(folder, "site")}"`, { cwd: join(ROOT, "demo") });
  const [plain, isolated] = [await serve(folder), await serve(folder, { headers: ISOLATION_HEADERS })];
  project.provide("site", { plain: `${plain.url}site/`, isolated: `${isolated.url}site/` });
  return () => {
    for (const server of [plain, isolated]) server[Symbol.dispose]();
    rmSync(folder, { recursive: true });
  };
}
