import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { Random } from "../../src/base/random.js";
import { codecs, writeArchive } from "../../src/entries/io.js";
import { openModelPath } from "../../src/node/model-folder.js";
import { ARC } from "../../src/speech/fst/fst.js";
import { labelsOf } from "../../src/speech/fst/graph.js";
import { readFst } from "../../src/speech/fst/read.js";
import { readModelFolder } from "../../src/speech/model/parts.js";
import { Decoder } from "../../src/speech/search/decoder.js";
import { scratchFolder } from "../support/files.js";
import { compileFst, parseFst } from "../support/graphs.js";
import { parseLattices } from "../support/lattices.js";
import { run } from "../support/openfst.js";
import { randomScores, searched } from "../support/search.js";

const folder = await openModelPath("examples/data/english.tar.gz");
const { graph, transitions } = readModelFolder(structuredClone(folder));

/** A bigram with backoff over some of the model's words, small enough for OpenFst to compose whole. */
function smallGrammar() {
  const random = new Random(1);
  const words = labelsOf(graph.grammar, ARC.input).filter(() => random.integer(50) === 0);
  const lines = [];
  for (let state = 0; state < 30; state++) {
    if (state > 0) lines.push(`${state} 0 0 0 ${2 * random.uniform()}`);
    for (const word of words.filter(() => random.integer(1 + 5 * state) === 0)) {
      lines.push(`${state} ${random.integer(30)} ${word} ${word} ${(state ? 1 : 4) + 4 * random.uniform()}`);
    }
    if (state % 3 === 0) lines.push(`${state} ${3 * random.uniform()}`);
  }
  return lines.join("\n");
}

/**
 * Noise with a bonus for a random walk through the graph. With no bonus the best paths graze the beam. If max-active or
 * min-active then moves it, what Kaldi keeps depends on the order of its hash table.
 */
function speechLike(seed, { start, finals, firstArc, arcs }, cols, bonus) {
  const random = new Random(seed);
  const pdfs = [];
  for (let state = start; pdfs.length < 80 || finals[state] === Infinity; ) {
    const at = ARC.words * (firstArc[state] + random.integer(firstArc[state + 1] - firstArc[state]));
    if (arcs[at + ARC.input]) pdfs.push(transitions.pdf[arcs[at + ARC.input]]);
    state = arcs[at + ARC.next];
  }
  const data = randomScores(seed, pdfs.length, cols);
  for (const [row, pdf] of pdfs.entries()) data[row * cols + pdf] += bonus;
  return { rows: pdfs.length, cols, data };
}

/** The labels and costs of the arcs, whatever the states' numbers. */
function sortedArcs({ transitionIds, words, graphCosts, acousticCosts }) {
  return Array.from(transitionIds, (id, arc) => [id, words[arc], graphCosts[arc], acousticCosts[arc]]).sort(
    (a, b) => a[0] - b[0] || a[1] - b[1] || a[2] + a[3] - b[2] - b[3],
  );
}

test.each([
  [{ beam: 10, maxActive: 3000, minActive: 200, latticeBeam: 2 }, 5],
  [{ beam: 13, maxActive: 7000, minActive: 200, latticeBeam: 6 }, 5],
  [{ beam: 13, maxActive: 300, minActive: 20, latticeBeam: 2 }, 5],
  [{ beam: 13, maxActive: 1_000_000, minActive: 0, latticeBeam: 2 }, 0],
])("with %o and a bonus of %i, lattices are latgen-faster-mapped's on OpenFst's composition", (options, bonus) => {
  const path = scratchFolder();
  const text = smallGrammar();
  for (const [name, bytes] of folder.files) writeFileSync(path(name.split("/").at(-1)), bytes);
  const composed = run("fstcompose", ["--connect=false", path("HCLr.fst"), "-"], compileFst(text));
  const hclg = run("fstrmsymbols", [path("disambig_tid.int")], composed);
  writeFileSync(path("HCLG.fst"), hclg);
  const whole = readFst(hclg).fst;
  const decoders = [
    { kind: "static", hclg: whole },
    { ...graph, grammar: parseFst(text) },
  ].map((source) => new Decoder(source, transitions.pdf, options));

  const utterances = [1, 2, 3, 4, 5].map((seed) => [`${seed}`, speechLike(seed, whole, decoders[0].pdfs, bonus)]);
  const flags = Object.entries(options).map(
    ([name, value]) => `--${name.replace(/[A-Z]/, "-$&").toLowerCase()}=${value}`,
  );
  const printed = run(
    "latgen-faster-mapped",
    [
      ...flags,
      "--acoustic-scale=1",
      "--determinize-lattice=false",
      "--allow-partial",
      path("final.mdl"),
      path("HCLG.fst"),
      "ark:-",
      "ark,t:-",
    ],
    writeArchive(utterances, codecs.matrix),
  );
  const lattices = parseLattices(`${printed}`);
  expect(lattices).toHaveLength(utterances.length);
  for (const [i, [, lattice]] of lattices.entries()) {
    const expected = sortedArcs(lattice).map((arc) => arc.map((value) => expect.closeTo(value, 2)));
    for (const decoder of decoders) {
      expect(sortedArcs(searched(decoder, utterances[i][1].data).lattice())).toEqual(expected);
    }
  }
});
