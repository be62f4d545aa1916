/** docs/errors.md must list every error class and limit of the source, with the right code or value. */

import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";

const page = readFileSync("docs/errors.md", "utf8");
const source = readdirSync("src", { recursive: true })
  .filter((file) => /(?<!\.generated)\.ts$/.test(file))
  .map((file) => readFileSync(`src/${file}`, "utf8"))
  .join("\n");

const pairs = (text, pattern) => new Map(Array.from(text.matchAll(pattern), ([, key, value]) => [key, value]));

test("the page lists every error class with its code", () => {
  const classes = pairs(source, /readonly name(?:: string)? = "(\w+Error)";\s+[\w ]*code(?::[^=]+)? = "(\w+)"/g);
  expect(classes.size).toBeGreaterThan(10);
  expect(pairs(page, /^\| `(\w+Error)` +\| `(\w+)`/gm)).toEqual(classes);
});

const limits = Array.from(page.matchAll(/\| +([\d,]+) \| `([A-Z_]+)` +\|$/gm), ([, value, name]) => [name, value]);

test("its limits have the values of the source", () => {
  const constants = pairs(source, /const ([A-Z_]+) = ([^;\n]+);/g);
  const evaluate = (name) => Function(`return ${constants.get(name).replace(/[A-Z][A-Z_]+/g, evaluate)}`)();
  expect(limits).toEqual(limits.map(([name]) => [name, evaluate(name).toLocaleString("en")]));
});

test("it has every limit that a message states", () => {
  const stated = new Set(source.match(/(?<=\$\{)MAX_\w+(?=\})|(?<=checkInteger\(.*, )MAX_\w+/g));
  expect(stated.size).toBeGreaterThan(30);
  for (const [name] of limits) stated.delete(name);
  expect([...stated]).toEqual([]);
});
