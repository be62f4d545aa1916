import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { expect, it } from "vitest";
import { codecs, readArchive } from "../../../src/entries/io.js";
import { relativeDifference, TOLERANCE } from "../../support/cases.js";
import { bash } from "../../support/cli.js";

it("--backend=webgpu gives Kaldi's numbers, and the process ends by itself", () => {
  const folder = resolve("examples/data/tdnnf");
  const flags = "--backend=webgpu --verbose=1 --frame-subsampling-factor=3 --ivectors=ark:ivector.ark";
  const { status, bytes, stderr } = bash(`stridewise compute ${flags} final.mdl ark:input.ark ark:-`, folder);
  expect(stderr).toContain('"backend":"webgpu"');
  expect(status).toBe(0);
  const pair = [bytes, readFileSync(`${folder}/output.ark`)].map((file) => readArchive(file, codecs.matrix)[0][1].data);
  expect(relativeDifference([pair])).toBeLessThan(TOLERANCE);
});
