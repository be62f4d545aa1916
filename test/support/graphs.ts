/** FSTs in text, and a speech model small enough to read by eye. See test/fixtures/graphs/README.md. */

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { writeMatrix } from "../../src/entries/io.js";
import { parseConfig, writeModelFile } from "../../src/entries/nnet.js";
import { floatsOf, isNgram } from "../../src/speech/fst/fst.js";

export const graphFixture = (name) => readFileSync(`test/fixtures/graphs/${name}`);

/** An FST from the lines of `fstprint --numeric`. */
export function parseFst(text) {
  const lines = `${text}`.trim().split(/\s*[\n;]\s*/);
  const fields = (line) => line.split(/\s+/).map(Number);
  const states = [];
  const state = (number) => {
    while (states.length <= number) states.push({ final: Infinity, arcs: [] });
    return states[number];
  };
  for (const line of lines) {
    const [from, next, input, output, cost = 0] = fields(line);
    if (input === undefined) state(from).final = next ?? 0;
    else state(next) && state(from).arcs.push(input, output, cost, next);
  }
  const numbers = states.flatMap(({ arcs }) => arcs);
  const arcs = Int32Array.from(numbers);
  const costs = floatsOf(arcs);
  for (let at = 2; at < arcs.length; at += 4) costs[at] = numbers[at];
  const firstArc = new Int32Array(states.length + 1);
  for (const [i, { arcs }] of states.entries()) firstArc[i + 1] = firstArc[i] + arcs.length / 4;
  return { start: fields(lines[0])[0], finals: Float32Array.from(states, ({ final }) => final), firstArc, arcs };
}

/** An FST with all its arcs. Those of an n-gram tree are made as its definition says. */
export function withArcs(fst) {
  if (!isNgram(fst)) return fst;
  const { start, finals, parents, backoffCosts, oldestWord, firstNgram, words, costs } = fst;
  const histories = [[]];
  for (let state = 1; state < finals.length; state++) histories.push([oldestWord[state], ...histories[parents[state]]]);
  const states = new Map(histories.map((history, state) => [`${history}`, state]));
  const longest = (history) => states.get(`${history}`) ?? longest(history.slice(1));
  const arcs = new Int32Array(4 * (words.length + finals.length - 1));
  const [weights, firstArc] = [floatsOf(arcs), new Int32Array(finals.length + 1)];
  let count = 0;
  const add = (word, cost, next) => {
    arcs.set([word, word, 0, next], 4 * count);
    weights[4 * count++ + 2] = cost;
  };
  for (const [state, history] of histories.entries()) {
    if (state > 0) add(0, backoffCosts[state], parents[state]);
    for (let i = firstNgram[state]; i < firstNgram[state + 1]; i++)
      add(words[i], costs[i], longest([...history, words[i]]));
    firstArc[state + 1] = count;
  }
  return { start, finals, firstArc, arcs };
}

/** The `vector` file that `fstcompile` makes of the text. */
export function compileFst(text) {
  const { start, finals, firstArc, arcs } = parseFst(text);
  const ints = (...values) => Buffer.from(Int32Array.from(values).buffer);
  const string = (value) => Buffer.concat([ints(value.length), Buffer.from(value)]);
  const states = Array.from(new Int32Array(finals.buffer), (final, i) =>
    ints(final, firstArc[i + 1] - firstArc[i], 0, ...arcs.subarray(4 * firstArc[i], 4 * firstArc[i + 1])),
  );
  const counts = ints(2, 0, 0, 0, start, 0, finals.length, 0, 0, 0);
  return Buffer.concat([ints(2125659606), string("vector"), string("standard"), counts, ...states]);
}

/**
 * A network for features of 3 columns, with two pdfs for each phone. `rest` is its config after the first layer, "a".
 * `change` may damage that layer before it is written.
 */
export function tinyAcousticModel({
  phones = 5,
  outputs = 2 * phones,
  ivectorDim = 0,
  change = (_) => {},
  rest = "output-node name=output input=a",
} = {}) {
  const network = parseConfig(`
    input-node name=input dim=3
    ${ivectorDim ? `input-node name=ivector dim=${ivectorDim}` : ""}
    component name=a type=AffineComponent input-dim=${3 + ivectorDim} output-dim=${outputs}
    component-node name=a component=a input=${ivectorDim ? "Append(input, ReplaceIndex(ivector, t, 0))" : "input"}
    ${rest}`);
  change(network.components.get("a"));
  const numbers = Array.from({ length: phones }, (_, i) => i + 1);
  const transitions = [0, 1].map((state) => ({ state, probability: 0.5 }));
  const hmm = [
    { forwardPdfClass: 0, selfLoopPdfClass: 1, transitions },
    { forwardPdfClass: -1, selfLoopPdfClass: -1, transitions: [] },
  ];
  const transitionModel = {
    topology: [{ phones: numbers, states: hmm }],
    states: numbers.map((phone) => ({ phone, hmmState: 0, forwardPdf: 2 * phone - 2, selfLoopPdf: 2 * phone - 1 })),
    logProbs: new Float32Array(2 * phones + 1),
  };
  const acoustic = { transitionModel, leftContext: 0, rightContext: 0, priors: new Float32Array(0) };
  return writeModelFile({ network, acoustic });
}

export const cmvnStats = (dim) =>
  writeMatrix({ rows: 2, cols: dim + 1, data: new Float64Array(2 * dim + 2).fill(1) }, { binary: false });

/** An extractor of one Gaussian, which makes i-vectors of 2 from features of 3. */
export const TINY_EXTRACTOR = {
  "ivector/global_cmvn.stats": cmvnStats(3),
  "ivector/online_cmvn.conf": "",
  "ivector/splice.conf": "--left-context=0\n--right-context=0\n",
  "ivector/final.mat": "[ 1 0.5 0.25 ]\n",
  "ivector/final.dubm": "<DiagGMM> <WEIGHTS> [ 1 ] <MEANS_INVVARS> [ 0.5 ] <INV_VARS> [ 2 ] </DiagGMM>\n",
  "ivector/final.ie":
    "<IvectorExtractor> <w> [ ] <w_vec> [ 1 ] <M> 1 [ 1 2 ] <SigmaInv> [ 3 ] <IvectorOffset> 10 </IvectorExtractor>\n",
};

/** The files of a model by their paths. A change of `undefined` takes a file away. */
export function tinyModel(changes = {}) {
  const files = {
    "am/final.mdl": tinyAcousticModel(),
    "conf/mfcc.conf": "--num-ceps=3\n",
    "conf/model.conf": "--beam=11\n--endpoint.silence-phones=1\n",
    "graph/HCLr.fst": graphFixture("HCLr.fst"),
    "graph/Gr.fst": graphFixture("Gr.fst"),
    "graph/disambig_tid.int": "11\n12\n",
    "graph/phones/word_boundary.int": "1 nonword\n2 begin\n3 end\n4 singleton\n5 internal\n",
    ...changes,
  };
  return filesOf(files);
}

function filesOf(files) {
  return new Map(
    Object.entries(files).flatMap(([path, it]) => (it === undefined ? [] : [[path, new Uint8Array(Buffer.from(it))]])),
  );
}

/** A tar file. Each entry is a path, its contents, and any other fields of its header. */
export function tar(entries) {
  const blocks = [...entries].flatMap(([path, contents, { type = "0", target = "", prefix = "" } = {}]) => {
    const data = Buffer.from(contents);
    const header = Buffer.alloc(512);
    header.write(path, 0, 100);
    header.write(`${data.length.toString(8).padStart(11, "0")}\0${"0".repeat(11)}\0${" ".repeat(8)}${type}`, 124);
    header.write(target, 157);
    header.write("ustar\x0000", 257);
    header.write(prefix, 345);
    header.write(`${header.reduce((a, b) => a + b).toString(8)}\0`.padStart(7, "0"), 148);
    return [header, data, Buffer.alloc(-data.length & 511)];
  });
  return Buffer.concat([...blocks, Buffer.alloc(1024)]);
}

/** The files of a speaker model whose vectors, of 2, are the spread of its features, centred and projected. */
export function tinySpeakerModel(changes = {}) {
  const network = parseConfig(`
    input-node name=input dim=3
    component name=sums type=StatisticsExtractionComponent input-dim=3 input-period=1 output-period=1 include-variance=true
    component-node name=sums component=sums input=input
    component name=pool type=StatisticsPoolingComponent input-dim=7 input-period=1 left-context=0 right-context=10000 output-stddevs=true
    component-node name=pool component=pool input=sums
    output-node name=output input=pool`);
  const files = {
    "final.ext.raw": writeModelFile({ network }),
    "mfcc.conf": "--num-ceps=3\n--dither=0\n",
    "mean.vec": "[ 0 0 0 1 2 3 ]\n",
    "transform.mat": "[ 0 0 0 1 0 0\n 0 0 0 0 1 1 ]\n",
  };
  return filesOf({ ...files, ...changes });
}

/** Writes files, given by their paths, into a folder. */
export function writeFolder(folder, files) {
  for (const [name, bytes] of files) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), bytes);
  }
  return folder;
}
