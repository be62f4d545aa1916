/** Deno's WebGPU is wgpu, as Firefox's is. Its shader compiler refuses some of what Dawn's accepts. */

import "../webgpu/adapter.js";
import { join } from "node:path";
import { build } from "esbuild";
import { expect, it } from "vitest";
import { WEBGPU_GROUPS } from "../webgpu/groups.js";
import { createProject, expectRightReport, run, tool } from "./project.js";

const project = await createProject();

/** The first line, since a graphics driver may add its own. */
async function deno(...args) {
  const printed = await run(project.folder, process.execPath, tool("deno/bin.cjs"), "run", "--quiet", ...args);
  return JSON.parse(printed.split("\n")[0]);
}

it("runs with leave only to read", async () => {
  expectRightReport(await deno("--allow-read", "in-node.js"));
});

it("passes a sample of the op table on WebGPU", async () => {
  const outfile = project.path("op-table.js");
  await build({ entryPoints: [join(import.meta.dirname, "op-table.ts")], outfile, bundle: true, format: "esm" });
  const allRight = Object.fromEntries(WEBGPU_GROUPS.map(({ name }) => [name, "right"]));
  expect(await deno("--unstable-webgpu", outfile)).toEqual(allRight);
});
