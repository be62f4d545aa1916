/** Random hand-built computations with every kind of command, and a plain interpreter to say what they give. */

import { ComputationError } from "../../src/base/errors.js";
import { Random } from "../../src/base/random.js";
import { frameIndexes } from "../../src/nnet/base/indexes.js";
import { checkComputation } from "../../src/nnet/compiler/computation/check.js";
import type { Command, Computation, MatrixInfo, Submatrix } from "../../src/nnet/compiler/computation/computation.js";
import { parseConfig } from "../../src/nnet/model/config.js";

const WIDTHS = [1, 2, 3, 4];

/** By width. Its backprop reads the output, and both directions work in place. */
const TANH = parseConfig(
  [
    "input-node name=input dim=1",
    "output-node name=output input=input",
    ...WIDTHS.map((dim) => `component name=${"t".repeat(dim)} type=TanhComponent dim=${dim}`),
  ].join("\n"),
).components;

const KINDS = [
  ...Array(8).fill("matrixCopy"),
  ...Array(3).fill("propagate"),
  ..."matrixAdd matrixAdd setConstant backprop backpropNoModelUpdate copyRows addRows copyRowsMulti".split(" "),
  ..."addRowsMulti copyToRowsMulti addToRowsMulti addRowRanges acceptInput provideOutput other".split(" "),
];

/** A seed gives the same computation, on that many like sequences, whatever `sequences` is. */
export function randomComputation(seed: number, sequences = 1, attempts = 40): Computation {
  const random = new Random(seed);
  const chance = (p: number) => random.uniform() < p;
  const pick = <T>(items: readonly T[]) => items[random.integer(items.length)];
  const matrices: MatrixInfo[] = [];
  const opening: Command[] = [];
  let body: Command[] = [];
  let ports = 0;

  const framesOf = ({ rows }: MatrixInfo) => rows / sequences;
  const indexes = (frames: number) => frameIndexes({ end: frames, sequences });
  const rectangle = (matrix: number, frames: number, cols: number): Submatrix => ({
    matrix,
    rowOffset: random.integer(framesOf(matrices[matrix]) - frames + 1) * sequences,
    rows: frames * sequences,
    colOffset: random.integer(matrices[matrix].cols - cols + 1),
    cols,
  });
  const fresh = (frames: number, cols: number) => {
    const label = { name: "m", derivative: false, indexes: indexes(frames) };
    const matrix = matrices.push({ rows: frames * sequences, cols, label }) - 1;
    opening.push({ kind: "allocate", matrix });
    if (chance(0.5)) opening.push({ kind: "setConstant", target: rectangle(matrix, frames, cols), value: 0 });
    return matrix;
  };
  /** Mostly a recent matrix, and mostly all of it. */
  const existing = (cols?: number, frames?: number) => {
    const fitting = [...matrices.keys()].filter(
      (m) => matrices[m].cols >= (cols ?? 1) && framesOf(matrices[m]) >= (frames ?? 1),
    );
    const matrix = pick(chance(0.7) ? fitting.slice(-3) : fitting);
    const some = (all: number) => (chance(0.75) ? all : all - random.integer(Math.min(all, 3)));
    return rectangle(matrix, frames ?? some(framesOf(matrices[matrix])), cols ?? some(matrices[matrix].cols));
  };
  const destination = (cols: number, frames: number) => {
    if (chance(0.3)) return existing(cols, frames);
    const grow = (size: number, most: number) => (chance(0.7) ? size : size + random.integer(most - size + 1));
    return rectangle(fresh(grow(frames, 6), grow(cols, 4)), frames, cols);
  };
  /** For each of `frames` frames, a frame below `bound` or −1; often consecutive ones. */
  const someFrames = (frames: number, bound: number) => {
    const shift = chance(0.6) ? random.integer(3) - 1 : undefined;
    const chosen = Array.from({ length: frames }, (_, i) =>
      shift === undefined ? random.integer(bound + 1) - 1 : i + shift,
    );
    return chosen.map((frame) => (frame < bound ? frame : -1));
  };
  const table = (frames: number[], entry = (frame: number, n: number) => frame * sequences + n) =>
    Int32Array.from(
      frames.flatMap((frame) => Array.from({ length: sequences }, (_, n) => (frame < 0 ? -1 : entry(frame, n)))),
    );
  const locations = (frames: number, cols: number) => {
    const submatrices = Array.from({ length: 1 + random.integer(2) }, () => existing(cols));
    const cut = random.integer(frames + 1);
    const parts = submatrices.map((submatrix) => someFrames(frames, framesOf(submatrix)));
    const owners = parts[0].map((_, i) => (i < cut ? 0 : parts.length - 1));
    const rows = owners.map((owner, i) => parts[owner][owner === 0 ? i : i - cut]);
    const which = owners.map((owner, i) => (rows[i] < 0 ? -1 : owner));
    return { submatrices, which: table(which, (owner) => owner), rows: table(rows) };
  };

  const propose = (kind: string): Command[] => {
    const source = existing();
    const [frames, cols, alpha] = [framesOf(source), source.cols, pick([1, 1, 1, -0.5])];
    const layer = { component: TANH.get("t".repeat(cols)), rows: { indexes: indexes(frames) } };
    const count = 1 + random.integer(6);
    switch (kind) {
      case "matrixCopy":
      case "matrixAdd":
        return [{ kind, target: destination(cols, frames), source, alpha }];
      case "propagate":
        return [{ kind, ...layer, input: source, output: destination(cols, frames) }];
      case "backprop":
      case "backpropNoModelUpdate":
        return [
          {
            kind,
            ...layer,
            output: existing(cols, frames),
            outputDeriv: source,
            inputDeriv: destination(cols, frames),
          },
        ];
      case "setConstant":
        return [{ kind, target: source, value: pick([0, 0.25]) }];
      case "copyRows":
      case "addRows":
        return [{ kind, target: destination(cols, count), source, indexes: table(someFrames(count, frames)), alpha }];
      case "copyRowsMulti":
      case "addRowsMulti":
        return [{ kind, sources: locations(count, cols), target: destination(cols, count), alpha }];
      case "copyToRowsMulti":
      case "addToRowsMulti":
        return [{ kind, targets: locations(frames, cols), source, alpha }];
      case "addRowRanges": {
        // In this order of rows, a longer range would mix sequences.
        const starts = table(someFrames(count, frames));
        const ranges = { starts: starts.map((row) => Math.max(row, 0)), ends: starts.map((row) => row + 1) };
        return [{ kind, target: destination(cols, count), source, ranges, alpha }];
      }
      case "acceptInput":
        return [{ kind, node: `in${ports++}`, derivative: false, target: destination(cols, frames) }];
      case "provideOutput":
        return [{ kind, node: `out${ports++}`, derivative: false, source }];
      default:
        return pick(otherCommands(source.matrix));
    }
  };
  const otherCommands = (matrix: number): Command[][] => [
    [{ kind: "swap", matrix, other: fresh(framesOf(matrices[matrix]), matrices[matrix].cols) }],
    [
      { kind: "compress", matrix, format: "int16", range: 10 },
      { kind: "decompress", matrix },
    ],
    [
      { kind: "deallocate", matrix },
      { kind: "allocate", matrix },
    ],
    [{ kind: pick(["noOperation", "noOperationPermanent", "noOperationMarker"]) }],
  ];
  const attempt = (kind: string) => {
    const [matrixCount, openingCount] = [matrices.length, opening.length];
    const longer = [...body, ...propose(kind)];
    try {
      checkComputation({ matrices, commands: [...opening, ...longer] });
      body = longer;
    } catch (error) {
      if (!(error instanceof ComputationError)) throw error;
      [matrices.length, opening.length] = [matrixCount, openingCount];
    }
  };

  body.push({ kind: "acceptInput", node: "input", derivative: false, target: rectangle(fresh(6, 4), 6, 4) });
  for (let i = 0; i < attempts; i++) attempt(pick(KINDS));
  for (let i = 0; i < 6; i++) attempt("provideOutput");
  const closing = matrices.map((_, matrix): Command => ({ kind: "deallocate", matrix }));
  return { matrices, commands: [...opening, ...body, ...closing] };
}

/** What the caller supplies for a node: the same whenever it is asked. */
export function inputValues(node: string, count: number): Float32Array {
  const random = new Random([...node].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) | 0, 0));
  return Float32Array.from({ length: count }, () => random.normal());
}

/** Runs a computation whose only components are tanh, an element at a time. What is undefined is NaN. */
export function interpret({ matrices, commands }: Computation): Map<string, number[]> {
  const memory: (Float32Array | undefined)[] = [];
  const outputs = new Map<string, number[]>();
  const allocate = (m: number) => (memory[m] = new Float32Array(matrices[m].rows * matrices[m].cols).fill(NaN));
  const row = (s: Submatrix, i: number) => {
    const start = (s.rowOffset + i) * matrices[s.matrix].cols + s.colOffset;
    return memory[s.matrix].subarray(start, start + s.cols);
  };
  const assign = (s: Submatrix, value: (i: number, j: number) => number) => {
    for (let i = 0; i < s.rows; i++) for (let j = 0; j < s.cols; j++) row(s, i)[j] = value(i, j);
  };
  for (const c of commands) {
    const combine = (old: number, value: number) => (/add/i.test(c.kind) ? old : 0) + c.alpha * value;
    const gather = (value: (i: number, j: number) => number) =>
      assign(c.target, (i, j) => combine(row(c.target, i)[j], value(i, j)));
    switch (c.kind) {
      case "allocate":
        allocate(c.matrix);
        break;
      case "deallocate":
        memory[c.matrix] = undefined;
        break;
      case "swap":
        [memory[c.matrix], memory[c.other]] = [memory[c.other], memory[c.matrix]];
        break;
      case "setConstant":
        assign(c.target, () => c.value);
        break;
      case "propagate":
        assign(c.output, (i, j) => Math.tanh(row(c.input, i)[j]));
        break;
      case "backprop":
      case "backpropNoModelUpdate":
        assign(c.inputDeriv, (i, j) => row(c.outputDeriv, i)[j] * (1 - row(c.output, i)[j] ** 2));
        break;
      case "matrixCopy":
      case "matrixAdd":
        gather((i, j) => row(c.source, i)[j]);
        break;
      case "copyRows":
      case "addRows":
        gather((i, j) => (c.indexes[i] < 0 ? 0 : row(c.source, c.indexes[i])[j]));
        break;
      case "copyRowsMulti":
      case "addRowsMulti": {
        const { submatrices, which, rows } = c.sources;
        gather((i, j) => (which[i] < 0 ? 0 : row(submatrices[which[i]], rows[i])[j]));
        break;
      }
      case "copyToRowsMulti":
      case "addToRowsMulti":
        c.targets.which.forEach((which, i) => {
          const target = which >= 0 && row(c.targets.submatrices[which], c.targets.rows[i]);
          if (target) target.set(target.map((old, j) => combine(old, row(c.source, i)[j])));
        });
        break;
      case "addRowRanges":
        gather((i, j) => {
          let sum = 0;
          for (let k = c.ranges.starts[i]; k < c.ranges.ends[i]; k++) sum += row(c.source, k)[j];
          return sum;
        });
        break;
      case "acceptInput": {
        if (!memory[c.target.matrix]) allocate(c.target.matrix);
        const values = inputValues(c.node, c.target.rows * c.target.cols);
        assign(c.target, (i, j) => values[i * c.target.cols + j]);
        break;
      }
      case "provideOutput":
        // Adding 0 makes −0 and 0 one value.
        outputs.set(
          c.node,
          Array.from({ length: c.source.rows }, (_, i) => Array.from(row(c.source, i), (v) => v + 0)).flat(),
        );
    }
  }
  return outputs;
}
