import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { SourceMap } from "node:module";
import { describe, expect, it } from "vitest";
import { createProject, ROOT, run, tool } from "./project.js";

const project = await createProject();
const inPackage = (file = "") => project.path("node_modules/stridewise", file);
const read = (file) => readFileSync(inPackage(file), "utf8");
const files = readdirSync(inPackage(), { recursive: true }).filter((file) => statSync(inPackage(file)).isFile());

it("passes publint", async () => {
  expect(await run(project.folder, tool(".bin/publint"), "--strict", project.installed)).toContain("All good");
});

it("passes attw, as a package of ES modules", async () => {
  const report = await run(project.folder, tool(".bin/attw"), "--profile", "esm-only", project.installed);
  expect(report).toContain('"stridewise/nnet"');
});

it("holds only what users need, and brings one other package", () => {
  const needed =
    /^(LICENSE|README\.md|package\.json|dist\/(NOTICES\.txt|[\w-]+\.js(\.map)?|wasm\/.*\.wasm|types\/.*\.d\.ts))$/;
  expect(files.filter((file) => !needed.test(file))).toEqual([]);
  expect(files.filter((file) => file.startsWith("dist/types/cli/"))).toEqual([]);
  const packages = readdirSync(project.path("node_modules")).filter((name) => !name.startsWith("."));
  expect(packages).toEqual(["commander", "stridewise"]);
});

it("leaves the speech model out", () => {
  expect(files.filter((file) => /english|\.(?:gz|mdl|fst|wav)$/.test(file))).toEqual([]);
  // Nor is it embedded in the code, as the wasm is.
  const largest = Math.max(...files.map((file) => statSync(inPackage(file)).size));
  expect(largest).toBeLessThan(statSync(project.path("data/english.tar.gz")).size / 2);
});

it("has a notice for each package whose code it includes", () => {
  const sources = files.filter((file) => file.endsWith(".map")).flatMap((file) => JSON.parse(read(file)).sources);
  const included = sources.flatMap((source) => /node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(source)?.[1] ?? []);
  const noticed = Array.from(read("dist/NOTICES.txt").matchAll(/^These files include (\S+)/gm), ([, name]) => name);
  expect(new Set(included)).toEqual(new Set(noticed));
});

it("has source maps that lead from each class to its declaration", () => {
  let checked = 0;
  for (const file of files.filter((file) => file.endsWith(".js"))) {
    expect(read(file).includes("sourceMappingURL"), file).toBe(existsSync(inPackage(`${file}.map`)));
    let map: SourceMap | undefined;
    for (const [index, line] of read(file).split("\n").entries()) {
      const name = /^var ([A-Za-z]+) = class/.exec(line)?.[1];
      if (!name) continue;
      map ??= new SourceMap(JSON.parse(read(`${file}.map`)));
      const { originalSource, originalLine } = map.findEntry(index, "var ".length);
      const { sources, sourcesContent } = map.payload;
      const source = sourcesContent[sources.indexOf(originalSource)];
      expect(source.split("\n")[originalLine]).toContain(`class ${name}`);
      checked++;
    }
  }
  expect(checked).toBeGreaterThan(20);
});

const BUNDLER = ["--module", "esnext", "--moduleResolution", "bundler"];
const NODE_TYPES = ["--types", "node", "--typeRoots", `${ROOT}/node_modules/@types`];
const USES = {
  "a page": [...BUNDLER, "--lib", "es2022,dom", "types.ts", "page-types.ts"],
  "a worker": [...BUNDLER, "--lib", "es2022,webworker", "types.ts"],
  Node: ["--module", "nodenext", "--lib", "es2022", ...NODE_TYPES, "types.ts"],
  "tensors anywhere": ["--module", "nodenext", "--lib", "es2022", "tensor-types.ts"],
};

// Typed arrays became generic in 5.7, between these two.
describe.each([
  ["5.2", tool("typescript-5.2/bin/tsc")],
  ["of the build", `${ROOT}/node_modules/typescript/bin/tsc`],
])("TypeScript %s", (_, tsc) => {
  it.each(Object.keys(USES))("accepts the declarations for %s", async (use) => {
    const strict = ["--noEmit", "--strict", "--exactOptionalPropertyTypes", "--target", "es2022"];
    expect(await run(project.folder, process.execPath, tsc, ...strict, ...USES[use])).toBe("");
  });
});
