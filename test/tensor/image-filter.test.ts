import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { decode, encode } from "fast-png";
import { expect, onTestFinished, test } from "vitest";

test("examples/image-filter.mjs sharpens a step, saturates, and keeps the alpha", () => {
  const folder = mkdtempSync(join(tmpdir(), "image-filter-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const [input, output] = ["in.png", "out.png"].map((name) => join(folder, name));
  const rowsOf = (reds, greens) => [0, 1].flatMap(() => reds.flatMap((red, x) => [red, greens[x], 9, 40 * x]));
  const data = Uint8Array.from(rowsOf([80, 80, 80, 160, 160, 160], [0, 0, 0, 255, 255, 255]));
  writeFileSync(input, encode({ width: 6, height: 2, data }));
  execFileSync(process.execPath, ["examples/image-filter.mjs", "sharpen", input, output]);
  // The blur moves 5/16 of a step to the next pixel, and 1/16 to the one after.
  expect([...decode(readFileSync(output)).data]).toEqual(rowsOf([80, 75, 55, 185, 165, 160], [0, 0, 0, 255, 255, 255]));
});
