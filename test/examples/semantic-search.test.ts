import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { writeNpy } from "../../src/entries/io.js";
import { scratchFolder } from "../support/files.js";

const search = (...args) =>
  spawnSync(process.execPath, ["examples/semantic-search.mjs", ...args], { encoding: "utf8" });

test("stored vectors are ranked by their cosine with the query, which is left out, as is a vector of zeros", () => {
  const at = scratchFolder();
  writeFileSync(at("v.npy"), writeNpy({ shape: [5, 2], data: Float64Array.of(-1, 0, 0, 0, 2, 0, 0, 9, 4, 3) }));
  writeFileSync(at("v.txt"), "\uFEFFwest\r\nnowhere\r\neast \r\nnorth\r\neast by north\r\n");
  expect(search(`--vectors=${at("v.npy")}`, `--labels=${at("v.txt")}`, "east").stdout).toBe(
    "Nearest to east:\n0.800  east by north\n0.000  north\n-1.000  west\n",
  );
});

test("without files, it learns from the manual that one dtype is like another", () => {
  expect(search().stdout).toMatch(/^Nearest to float32:\n.* {2}(float64|int32)\n/s);
});
