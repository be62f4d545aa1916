import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";

it("the README's example prints what its comments say, from the built package", () => {
  const root = join(import.meta.dirname, "..");
  const [, code] = /```js\n(.*?)```/s.exec(readFileSync(join(root, "README.md"), "utf8"));
  const expected = Array.from(code.matchAll(/^console\.log.*; \/\/ (.*)$/gm), ([, line]) => line);
  const options = { cwd: root, input: code, encoding: "utf8", env: { NO_COLOR: "1" } };
  expect(execFileSync(process.execPath, ["--input-type=module"], options).trimEnd().split("\n")).toEqual(expected);
});
