import { pathToFileURL } from "node:url";
import { expect, it } from "vitest";
import { createProject, expectRightReport, ROOT, run } from "./project.js";

// npm clones the last commit, and builds that.
const project = await createProject(`git+${pathToFileURL(ROOT)}`);

it("installs from a git URL", async () => {
  expectRightReport(JSON.parse(await run(project.folder, process.execPath, "in-node.js")));
  expect(await run(project.folder, project.path("node_modules/.bin/stridewise"), "--version")).toMatch(/^\d+\.\d+/);
});
