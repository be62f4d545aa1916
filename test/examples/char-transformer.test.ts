import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { readSafetensors } from "../../src/entries/io.js";
import { scratchFolder } from "../support/files.js";

test("it learns a text in which a character depends on more than the last, saves the weights and goes on with it", () => {
  const at = scratchFolder();
  writeFileSync(at("text.txt"), `\uFEFF${"aab🙂".repeat(20)}`);
  const flags = ["--steps=150", "--width=8", "--layers=1", "--context=4", `--out=${at("model")}`, at("text.txt")];
  const { stdout } = spawnSync(process.execPath, ["examples/char-transformer.mjs", ...flags], { encoding: "utf8" });
  expect(stdout).toContain("aab🙂".repeat(5));
  const saved = readSafetensors(readFileSync(at("model")));
  expect([saved.get("0.qkv").shape, saved.metadata.alphabet]).toEqual([[24, 8], "ab🙂"]);
}, 30_000);
