/** A model's graph, words and word boundaries, checked against each other and against its transition model. */

import { quote } from "../../base/describe.js";
import { FormatError, ShapeError } from "../../base/errors.js";
import { parseInteger } from "../../io/bytes/decimal.js";
import { explainFailure } from "../../io/bytes/identify.js";
import { unwrap } from "../../io/bytes/source.js";
import { textLines } from "../../io/bytes/text.js";
import { ARC, type DecodingGraph, type Fst, type NgramFst } from "../fst/fst.js";
import { labelsOf, prepareGrammar, prepareHcl, prepareHclg } from "../fst/graph.js";
import { type FstFile, readFst, readGrammar } from "../fst/read.js";
import { readSymbols, type Symbols } from "../fst/symbols.js";
import type { Transitions } from "../fst/transitions.js";
import { readWordBoundaries, type WordBoundaries } from "../lattice/word-boundaries.js";
import { parseFile, parseOptionalFile, release } from "./files.js";
import { baseName, type ModelFolder, type ModelPath, PATHS, pathIn } from "./layout.js";

export interface GraphParts {
  readonly graph: DecodingGraph;
  /** Frees `graph` and its files. Call it once a decoder has its own copy. */
  releaseGraph(): void;
  /** Frees only HCLr's arcs and file, if there is one. */
  releaseHcl(): void;
  /** Has every output label of the graph. */
  readonly words: Symbols;
  /** If the model has them, they cover every phone. */
  readonly wordBoundaries?: WordBoundaries;
}

/** A graph for the right network has no phone out of order, and one for another has about half. */
const MOST_PHONES_OUT_OF_ORDER = 0.05;

export function readGraphParts(folder: ModelFolder, transitions: Transitions): GraphParts {
  const parts = readGraph(folder, transitions);
  const { graph } = parts;
  const releaser = (paths: readonly ModelPath[], owners: readonly object[]) => {
    const files = paths.flatMap((path) => folder.files.get(path) ?? []);
    return release.bind(undefined, [...files, ...owners.flatMap(Object.values).filter(ArrayBuffer.isView)]);
  };
  return {
    ...parts,
    releaseGraph: releaser([PATHS.hclg, PATHS.hcl, PATHS.grammar], Object.values(graph)),
    releaseHcl: releaser([PATHS.hcl], graph.kind === "composed" ? [graph.hcl] : []),
  };
}

function readGraph(folder: ModelFolder, transitions: Transitions): Omit<GraphParts, "releaseGraph" | "releaseHcl"> {
  const wordBoundaries = parseOptionalFile(folder, PATHS.wordBoundaries, (bytes) => {
    const boundaries = readWordBoundaries(bytes);
    const missing = transitions.phone.subarray(1).find((phone) => !boundaries.has(phone));
    if (missing !== undefined) throw new ShapeError(`Phone ${missing} of final.mdl is missing`);
    return boundaries;
  });
  if (!folder.files.has(PATHS.hcl) && !folder.files.has(PATHS.grammar)) {
    if (!folder.files.has(PATHS.hclg)) {
      const file = pathIn(folder.place, PATHS.hclg);
      throw new FormatError("The model needs this file, or else HCLr.fst and Gr.fst, but they are missing", { file });
    }
    const file = parseFile(folder, PATHS.hclg, readFst);
    const hclg = parseFile(folder, PATHS.hclg, () =>
      checkPhoneOrder(prepareHclg(file, transitions), transitions, wordBoundaries),
    );
    return { graph: { kind: "static", hclg }, words: wordsOf(folder, PATHS.hclg, file), wordBoundaries };
  }

  const disambiguation = parseFile(folder, PATHS.disambiguation, (bytes) => readDisambiguation(bytes, transitions));
  const left = parseFile(folder, PATHS.hcl, (bytes) => {
    const prepared = prepareHcl(readFst(bytes), disambiguation, transitions);
    checkPhoneOrder(prepared.hcl, transitions, wordBoundaries);
    return prepared;
  });
  const file = parseFile(folder, PATHS.grammar, readGrammar);
  const grammar = parseFile(folder, PATHS.grammar, () => prepareGrammar(file, left));
  const graph = { kind: "composed", hcl: left.hcl, lookahead: left.lookahead, grammar } as const;
  return { graph, words: wordsOf(folder, PATHS.grammar, file), wordBoundaries };
}

/** The graph's own output symbols, or else words.txt. */
function wordsOf(
  folder: ModelFolder,
  path: typeof PATHS.hclg | typeof PATHS.grammar,
  file: FstFile<Fst | NgramFst>,
): Symbols {
  return parseFile(folder, file.outputSymbols ? path : PATHS.words, (bytes) => {
    const words = file.outputSymbols ?? readSymbols(bytes);
    const missing = labelsOf(file.fst, ARC.output).find((label) => !words.has(label));
    if (missing === undefined) return words;
    throw new ShapeError(`The table of words has no number ${missing}, which ${baseName(path)} outputs`);
  });
}

/** Kaldi numbers these from just after the last transition id, so they tell which network a graph was made for. */
export function readDisambiguation(contents: Uint8Array, { pdf }: Transitions): Set<number> {
  const bytes = unwrap(contents);
  const ids = explainFailure(bytes, "a list of numbers", [], () =>
    textLines(bytes).flatMap(({ line, text }) =>
      text.split(/\s+/).map((field) => {
        const id = parseInteger(field);
        if (id === undefined) throw new FormatError(`Expected a whole number, but found ${quote(field)}`, { line });
        return id;
      }),
    ),
  );
  if (ids.length === 0) throw new FormatError("The list of disambiguation symbols is empty");
  const first = ids.reduce((a, b) => Math.min(a, b));
  if (first === pdf.length) return new Set(ids);
  throw new ShapeError(
    `The graph was made for another network: one with ${first - 1} transition ids, where final.mdl has ${pdf.length - 1}`,
  );
}

/**
 * A graph for another network may have all its transition ids in range, but they then stand for other phones. That shows
 * where one arc follows another: a phone must go on until it ends, and a word until its last phone.
 */
function checkPhoneOrder(fst: Fst, transitions: Transitions, boundaries: WordBoundaries | undefined): Fst {
  const { firstArc, arcs } = fst;
  const { phone, isFinal, isSelfLoop } = transitions;
  const [IN_WORD, BETWEEN_WORDS] = [-1, -2];
  const sideOf = (inside: string) =>
    phone.map((it) => ([inside, "internal"].includes(boundaries?.get(it) ?? "") ? IN_WORD : BETWEEN_WORDS));
  const [before, after] = [sideOf("end"), sideOf("begin")];
  /** For each state: the phone that must go on, where in a word the next must start, or 0 if that is not known. */
  const expected = new Int32Array(firstArc.length - 1);
  for (let at = 0; at < arcs.length; at += ARC.words) {
    const id = arcs[at + ARC.input];
    if (id !== 0 && !isSelfLoop[id]) expected[arcs[at + ARC.next]] = isFinal[id] ? after[id] : phone[id];
  }
  let [tested, wrong] = [0, 0];
  for (let state = 0; state < expected.length; state++) {
    for (let arc = firstArc[state]; expected[state] !== 0 && arc < firstArc[state + 1]; arc++) {
      const id = arcs[arc * ARC.words + ARC.input];
      if (id === 0 || isSelfLoop[id]) continue;
      tested++;
      if (expected[state] !== (expected[state] > 0 ? phone[id] : before[id])) wrong++;
    }
  }
  if (wrong <= MOST_PHONES_OUT_OF_ORDER * tested) return fst;
  const judges = boundaries ? "final.mdl and word_boundary.int" : "final.mdl";
  throw new ShapeError(
    `The graph was made for another network: by ${judges}, ${wrong} of ${tested} arcs have their phones out of order`,
  );
}
