/** docs/errors.md must list every error class and limit of the library, with the right code or value. */

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { StridewiseError } from "../src/entries/index-node.js";

const page = readFileSync("docs/errors.md", "utf8");
const limits = Array.from(page.matchAll(/\| +([\d,]+) \| `([A-Z_]+)` +\|$/gm), ([, value, name]) => [name, value]);

const SOURCE = join(import.meta.dirname, "../src");
const files = readdirSync(SOURCE, { recursive: true })
  .filter((file) => /(?<!\.generated)\.ts$/.test(file))
  .map((file) => ({ path: join(SOURCE, file), text: readFileSync(join(SOURCE, file), "utf8") }));

/** The [name, value] of each export of the files that match. Not all can be imported: some start a command or a worker. */
async function exportsOfFilesWith(pattern) {
  const modules = await Promise.all(files.filter(({ text }) => pattern.test(text)).map(({ path }) => import(path)));
  return modules.flatMap((module) => Object.entries(module));
}

test("the page lists every error class with its code", async () => {
  const errors = (await exportsOfFilesWith(/class \w+ extends \w+Error\b/))
    .filter(([, value]) => value?.prototype instanceof StridewiseError)
    .map(([, ErrorClass]) => new ErrorClass(""));
  const listed = Array.from(page.matchAll(/^\| `(\w+Error)` +\| `(\w+)`/gm), ([, name, code]) => [name, code]);
  expect(errors.length).toBeGreaterThan(10);
  expect(new Map(listed)).toEqual(new Map(errors.map(({ name, code }) => [name, code])));
});

test.each(limits)("%s is exported by one file, and is %s", async (name, value) => {
  const found = (await exportsOfFilesWith(new RegExp(`export const ${name}\\b`))).filter(([key]) => key === name);
  expect(found.map(([, limit]) => limit.toLocaleString("en"))).toEqual([value]);
});

test("the page has every limit that a message states", () => {
  const inMessages = /(?<=\$\{)MAX_\w+(?=\})|(?<=checkInteger\(.*, )MAX_\w+/g;
  const stated = new Set(files.flatMap(({ text }) => text.match(inMessages) ?? []));
  expect(stated.size).toBeGreaterThan(30);
  for (const [name] of limits) stated.delete(name);
  expect([...stated]).toEqual([]);
});
