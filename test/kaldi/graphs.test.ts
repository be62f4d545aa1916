import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { readModelFile } from "../../src/entries/nnet.js";
import { openModelPath } from "../../src/node/model-folder.js";
import { readGrammar } from "../../src/speech/fst/read.js";
import { transitionsOf } from "../../src/speech/fst/transitions.js";
import { scratchFolder } from "../support/files.js";
import { parseFst, withArcs } from "../support/graphs.js";
import { run } from "../support/openfst.js";

const { files } = await openModelPath("examples/data/english.tar.gz");
const bytesOf = ({ buffer, byteOffset, byteLength }) => Buffer.from(buffer, byteOffset, byteLength);

/** Costs are printed with nine digits, which is exact. Only the sign of a zero is lost. */
function expectSameAsPrinted(path) {
  const fst = withArcs(readGrammar(readFileSync(path)).fst);
  const printed = parseFst(run("fstprint", ["--numeric", path]));
  const unsigned = (values) => bytesOf(values.map((value) => (value === 0 || value === -(2 ** 31) ? 0 : value)));
  expect(fst.start).toBe(printed.start);
  for (const part of ["finals", "firstArc", "arcs"]) {
    expect(unsigned(fst[part]).equals(unsigned(printed[part])), part).toBe(true);
  }
}

test.each(["graph/HCLr.fst", "graph/Gr.fst"])("%s has the arcs that fstprint shows, in every type", (path) => {
  const [original, converted] = ["original.fst", "converted.fst"].map(scratchFolder());
  writeFileSync(original, files.get(path));
  expectSameAsPrinted(original);
  for (const flags of [["--fst_type=vector"], ["--fst_type=const"], ["--fst_type=const", "--fst_align"]]) {
    run("fstconvert", [...flags, original, converted]);
    expectSameAsPrinted(converted);
  }
});

test("the words of Gr.fst are those that fstprint shows", () => {
  const bytes = files.get("graph/Gr.fst");
  const outputs = (flags) => `${run("fstprint", flags, bytes)}`.split("\n").map((line) => line.split("\t")[3]);
  const { outputSymbols } = readGrammar(bytes);
  const ours = outputs(["--numeric"]).map((label) => outputSymbols.get(Number(label)));
  expect(ours.join(" ") === outputs([]).join(" ")).toBe(true);
});

test("each transition id has the pdf and phone that Kaldi gives it", () => {
  const path = scratchFolder()("final.mdl");
  run("nnet3-am-copy", ["-", path], files.get("am/final.mdl"));
  const { pdf, phone } = transitionsOf(readModelFile(readFileSync(path)).acoustic.transitionModel);
  const ids = [...pdf.keys()].slice(1);
  const convert = (program, entries) => `${run(program, [path, "ark:-", "ark,t:-"], entries.join("\n"))}`;
  const values = (text) => text.match(/(?<= )\d+/g).map(Number);
  const entries = [...ids.map((id) => `u${id} ${id}`), ""];
  expect(values(convert("ali-to-pdf", entries))).toEqual([...pdf.subarray(1)]);
  expect(values(convert("ali-to-phones", entries))).toEqual([...phone.subarray(1)]);
});
