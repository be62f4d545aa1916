import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { openModelPath } from "../../src/node/model-folder.js";
import { prepareGrammar, prepareHcl } from "../../src/speech/fst/graph.js";
import { readGrammar } from "../../src/speech/fst/read.js";
import { openModelFolder } from "../../src/speech/model/open.js";
import { readModelFolder } from "../../src/speech/model/parts.js";
import { withArcs } from "../support/graphs.js";

const stock = (name) => readFileSync(`../shared/outside/graphs/${name}`);
const { files: english } = await openModelPath("examples/data/english.tar.gz");
const withFiles = async (files) => readModelFolder(await openModelFolder(new Map([...english, ...files])));

test("a stock model's graphs have the sizes that fstinfo gives, and fit each other", () => {
  const [left, right] = ["HCLr.fst", "Gr.fst"].map((name) => readGrammar(stock(name)));
  const hcl = prepareHcl(left, new Set([9855, 9856]), { pdf: new Int32Array(9855) });
  const sizes = ({ finals, firstArc }) => [finals.length, firstArc.at(-1), finals.filter(Number.isFinite).length];
  expect(sizes(hcl.hcl)).toEqual([768, 5863, 131]);
  expect(sizes(withArcs(prepareGrammar(right, hcl)))).toEqual([914, 4512, 348]);
  expect([...hcl.backoffLabels].map((label) => right.outputSymbols.get(label))).toEqual(["#0"]);
  expect(right.outputSymbols.get(66)).toBe("бра");
});

test("they are refused in the English model, though all of Gr's labels are in range", async () => {
  await expect(withFiles([["graph/Gr.fst", stock("Gr.fst")]])).rejects.toThrow(/^graph.Gr.fst: .*#0 is 81/);
  await expect(withFiles([["graph/HCLr.fst", stock("HCLr.fst")]])).rejects.toThrow(
    /^graph.HCLr.fst: .*another network/,
  );
});

test("the English archive holds the English folder", async () => {
  const { files } = await openModelPath("../shared/speech/english");
  expect([...files.keys()]).toEqual([...english.keys()]);
  for (const [path, bytes] of files) expect(Buffer.compare(bytes, english.get(path)), path).toBe(0);
});
