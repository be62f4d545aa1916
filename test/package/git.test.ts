import { pathToFileURL } from "node:url";
import { expect, it, onTestFinished } from "vitest";
import { createProject, expectRightReport, ROOT, run } from "./project.js";

it("installs from a git URL", async () => {
  // npm clones the last commit, and builds that.
  const project = await createProject(`git+${pathToFileURL(ROOT)}`, onTestFinished);
  expectRightReport(JSON.parse(await run(project.folder, process.execPath, "in-node.js")));
  expect(await run(project.folder, project.path("node_modules/.bin/stridewise"), "--version")).toMatch(/^\d+\.\d+/);
});
