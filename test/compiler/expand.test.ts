import { describe, expect, it } from "vitest";
import { ArgumentError, ComputationError, LimitError } from "../../src/base/errors.js";
import { frameIndexes } from "../../src/nnet/base/indexes.js";
import { Compiler } from "../../src/nnet/compiler/compiler.js";
import { checkComputation } from "../../src/nnet/compiler/computation/check.js";
import type { Computation } from "../../src/nnet/compiler/computation/computation.js";
import { sequenceStride } from "../../src/nnet/compiler/expand/batch-layout.js";
import { expandComputation } from "../../src/nnet/compiler/expand/expand.js";
import { optimizeComputation } from "../../src/nnet/compiler/passes/optimize.js";
import { parseConfig } from "../../src/nnet/model/config.js";
import { accept, copy, ints, part } from "../support/hand-built.js";
import { interpret, randomComputation } from "../support/random-computation.js";

/** Three frames of two sequences: m0 and m1 in t-major order, m2 in n-major. */
const [a, b, nMajor] = [0, 1, 2].map((matrix) => part(matrix, [0, 6], [0, 1]));
const INPUTS = [a, b, nMajor].map((target) => accept("input", target));
const labelled = (...commands): Computation => ({
  matrices: (["t-major", "t-major", "n-major"] as const).map((order) => ({
    rows: 6,
    cols: 1,
    label: { name: "m", derivative: false, indexes: frameIndexes({ end: 3, sequences: 2, order }) },
  })),
  commands: [...INPUTS, ...commands],
});
const expandOne = (command) => expandComputation(labelled(command), 3).commands.at(-1);
const copyRows = (source, ...indexes) => ({ kind: "copyRows", target: a, source, indexes: ints(...indexes), alpha: 1 });
const sums = (source, starts, ends) => ({
  kind: "addRowRanges",
  target: a,
  source,
  ranges: { starts, ends },
  alpha: 1,
});

describe("expandComputation", () => {
  it("gives what would have been written for that many sequences, for every kind of command", () => {
    for (let seed = 0; seed < 12; seed++) {
      const sequences = [1, 3, 4][seed % 3];
      const [forTwo, direct] = [randomComputation(seed, 2), randomComputation(seed, sequences)];
      expect(expandComputation(forTwo, sequences), `seed ${seed}`).toEqual(direct);
      const optimised = expandComputation(optimizeComputation(forTwo), sequences);
      checkComputation(optimised);
      expect(interpret(optimised), `seed ${seed}`).toEqual(interpret(direct));
    }
  });

  it("expands the three kinds of table between different orders", () => {
    expect(expandOne(copyRows(nMajor, 2, 5, -1, -1, 0, 3)).indexes).toEqual(ints(2, 5, 8, -1, -1, -1, 0, 3, 6));
    expect(expandOne(sums(nMajor, ints(0, 3, 1, 4, 0, 0), ints(3, 6, 3, 6, 0, 0))).ranges).toEqual({
      starts: ints(0, 3, 6, 1, 4, 7, 0, 0, 0),
      ends: ints(3, 6, 9, 3, 6, 9, 0, 0, 0),
    });
    const sources = {
      submatrices: [part(1, [2, 6], [0, 1]), nMajor],
      which: ints(0, 0, 1, 1, -1, -1),
      rows: ints(2, 3, 1, 4, -1, -1),
    };
    expect(expandOne({ kind: "addRowsMulti", target: a, sources, alpha: 1 }).sources).toEqual({
      submatrices: [part(1, [3, 9], [0, 1]), part(2, [0, 9], [0, 1])],
      which: ints(0, 0, 0, 1, 1, 1, -1, -1, -1),
      rows: ints(3, 4, 5, 1, 4, 7, -1, -1, -1),
    });
  });

  it("leaves labels and gotos as they are", () => {
    const [label, goto] = ["label", "goto"].map((kind) => ({ kind, label: "top" }));
    const { commands } = expandComputation(labelled(label, INPUTS[0], goto), 3);
    expect(commands.slice(-3)).toEqual([label, accept("input", part(0, [0, 9], [0, 1])), goto]);
  });

  it("expands equal tables once", () => {
    const { matrices, commands } = expandComputation(
      labelled(copyRows(b, 4, 5, 0, 1, 0, 1), copyRows(b, 4, 5, 0, 1, 0, 1)),
      3,
    );
    expect(commands.at(-1).indexes).toBe(commands.at(-2).indexes);
    expect(matrices[0].label.indexes.t).toBe(matrices[1].label.indexes.t);
  });

  it("expands the links of a backprop that names no input", () => {
    const network = parseConfig(`input-node name=input dim=1
      component name=c type=TdnnComponent input-dim=1 output-dim=1 time-offsets=0,1
      component-node name=c component=c input=input
      output-node name=output input=c`);
    const rowsFor = (sequences) =>
      new Compiler(network, { expand: false })
        .compile({
          inputs: [{ node: "input", indexes: frameIndexes({ end: 4, sequences }) }],
          outputs: [{ node: "output", indexes: frameIndexes({ end: 3, sequences }) }],
        })
        .commands.find(({ kind }) => kind === "propagate").rows;
    const backprop = {
      kind: "backpropNoModelUpdate",
      component: network.components.get("c"),
      rows: rowsFor(2),
      outputDeriv: a,
    };
    expect(expandOne(backprop).rows).toEqual(rowsFor(3));
  });

  it.each([
    [copy(part(0, [0, 1], [0, 1]), part(1, [0, 1], [0, 1])), "does not have the same frames of both sequences"],
    [copy(a, nMajor), "pairs rows of different sequences"],
    [{ kind: "swap", matrix: 0, other: 2 }, "pairs rows of different sequences"],
    [copyRows(b, 0, 1, 2, 3, 4, 3), "treats the two sequences differently"],
    [copyRows(b, 0, 1, 2, 3, -1, 5), "treats the two sequences differently"],
    [copyRows(b, 0, 1, 2, 3, 1, 2), "takes a row from another sequence"],
    [sums(b, ints(0, 1, 0, 0, 0, 0), ints(2, 3, 0, 0, 0, 0)), "a range has rows of both sequences"],
  ])("refuses irregular command %#: $1", (command, message) => {
    expect(() => expandOne(command)).toThrow(ComputationError);
    expect(() => expandOne(command)).toThrow(new RegExp(`^Cannot expand command 3: .*${message}`));
  });

  it("refuses a matrix without a label, a faulty command, and a number of sequences that makes no sense", () => {
    expect(() => expandComputation({ matrices: [{ rows: 2, cols: 1 }], commands: [] }, 3)).toThrow(
      "matrix 0: it has no label",
    );
    expect(() => expandOne(copyRows(b, 9))).toThrow("indexes has 1 entries");
    expect(() => expandComputation(labelled(), 2.5)).toThrow(ArgumentError);
    expect(() => expandComputation(labelled(), 2 ** 40)).toThrow(LimitError);
  });
});

describe("sequenceStride", () => {
  it("looks at every row", () => {
    for (const [order, stride] of [
      ["t-major", 1],
      ["n-major", 7],
    ] as const) {
      const indexes = frameIndexes({ end: 7, sequences: 3, order });
      expect(sequenceStride(indexes, 3)).toBe(stride);
      for (const column of ["n", "t", "x"]) {
        for (let row = 0; row < 21; row++) {
          expect(sequenceStride({ ...indexes, [column]: indexes[column].with(row, 99) }, 3)).toBeUndefined();
        }
      }
    }
  });
});
