// What a page's script calls around each of its blocks. It has a process to itself, so free names can be globals.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createEngine } from "stridewise";
import { FREE_NAMES } from "./free-names.mjs";

export async function openGuide(page) {
  const { exports } = JSON.parse(readFileSync("node_modules/stridewise/package.json", "utf8"));
  const entries = Object.keys(exports).filter((subpath) => exports[subpath].types);
  const modules = await Promise.all(entries.map((subpath) => import(`stridewise${subpath.slice(1)}`)));
  const library = Object.assign({ readFile }, ...modules);
  const freeNames = FREE_NAMES.get(page) ?? {};
  globalThis.engine = await createEngine();
  globalThis.assert = assert;
  let place;
  let checked;
  process.on("uncaughtExceptionMonitor", () => console.error(`In the block at ${place}:`));

  return {
    enter(block, engineInScope) {
      place = block.place;
      checked = new Set();
      // A block may leave out all of its imports, but not some.
      for (const name of Object.keys(library)) delete globalThis[name];
      if (!/^import /m.test(block.code)) Object.assign(globalThis, library);
      for (const [name, make] of Object.entries(freeNames)) defineLazily(name, () => make(engineInScope(), block.code));
    },
    check(actual, promised, line) {
      checked.add(line);
      assert.deepEqual(actual, promised, `${line.trim()}\nbut the value is ${JSON.stringify(actual)}`);
    },
    leave(promises) {
      assert.equal(checked.size, promises, "A line with a promised value did not run");
    },
  };
}

function defineLazily(name, make) {
  const set = (value) => Object.defineProperty(globalThis, name, { value, writable: true, configurable: true })[name];
  Object.defineProperty(globalThis, name, { get: () => set(make()), set, configurable: true });
}
