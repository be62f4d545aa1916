import { expect, it } from "vitest";
import { frameIndexes } from "../../src/nnet/base/indexes.js";
import { formatComputation } from "../../src/nnet/compiler/computation/print.js";
import { accept, add, allocate, build, copy, deallocate, ints, part, provide, zero } from "../support/hand-built.js";

it("prints every kind of command", () => {
  const [a, b] = [0, 1].map((matrix) => part(matrix, [0, 2], [0, 4]));
  const layer = { component: { name: "relu" }, rows: { indexes: frameIndexes({ end: 2 }) } };
  const places = { submatrices: [part(1, [0, 2], [1, 3])], which: ints(0, -1), rows: ints(1, -1) };
  const printed = [
    [{ kind: "label", label: "top" }, "label top"],
    [accept("input", a), "m0 = accept input"],
    [allocate(1), "allocate m1"],
    [zero(part(1, [1, 2], [0, 4])), "m1[1:2] = 0"],
    [copy(b, a), "m1 = m0"],
    [add(part(1, [0, 1], [0, 2]), part(0, [1, 2], [2, 4]), 0.5), "m1[0:1, 0:2] += 0.5·m0[1:2, 2:4]"],
    [{ kind: "propagate", ...layer, input: a, output: b, memo: 3 }, "m1 = relu(m0) memo 3"],
    [{ kind: "backprop", ...layer, input: a, outputDeriv: b }, "gradient = relu'(m1, input m0)"],
    [
      { kind: "backpropNoModelUpdate", ...layer, output: a, outputDeriv: b, inputDeriv: b },
      "m1 = relu'(m1, output m0)",
    ],
    [{ kind: "copyRows", target: b, source: a, indexes: ints(-1, 0), alpha: 1 }, "m1 = m0 rows (- 0)"],
    [
      { kind: "addRows", target: b, source: a, indexes: ints(1, 1, 1, 1, 1, 1, 0), alpha: 2 },
      "m1 += 2·m0 rows (1 1 1 1 1 … 0)",
    ],
    [{ kind: "copyRowsMulti", target: a, sources: places, alpha: 1 }, "m0 = rows (m1[:, 1:3]@1 -)"],
    [{ kind: "addRowsMulti", target: a, sources: places, alpha: 1 }, "m0 += rows (m1[:, 1:3]@1 -)"],
    [{ kind: "copyToRowsMulti", targets: places, source: a, alpha: 1 }, "rows (m1[:, 1:3]@1 -) = m0"],
    [{ kind: "addToRowsMulti", targets: places, source: a, alpha: 1 }, "rows (m1[:, 1:3]@1 -) += m0"],
    [
      { kind: "addRowRanges", target: b, source: a, ranges: { starts: ints(0, 1), ends: ints(2, 1) }, alpha: 1 },
      "m1 += m0 sums (0:2 -)",
    ],
    [{ kind: "compress", matrix: 1, format: "int16", range: 10 }, "compress m1 to int16, range 10"],
    [{ kind: "decompress", matrix: 1 }, "decompress m1"],
    [{ kind: "swap", matrix: 0, other: 1 }, "swap m0 m1"],
    [{ ...provide("input", a), derivative: true }, "provide input' = m0"],
    [deallocate(1), "deallocate m1"],
    [{ kind: "noOperation" }, "no-op"],
    [{ kind: "noOperationPermanent" }, "no-op, permanent"],
    [{ kind: "noOperationMarker" }, "marker"],
    [{ kind: "goto", label: "top" }, "goto top"],
  ];
  const computation = build(
    Array(2).fill([2, 4]),
    printed.map(([command]) => command),
  );
  expect(formatComputation(computation).split("\n")).toEqual([
    "m0: 2×4",
    "m1: 2×4",
    ...printed.map(([, text], c) => `c${c}: ${text}`),
  ]);
});

it("prints labels briefly, and names harmlessly", () => {
  const matrix = (name, indexes) => ({ rows: indexes.t.length, cols: 1, label: { name, derivative: false, indexes } });
  const matrices = [
    matrix("tdnn1.relu", frameIndexes({ start: -3, end: 7, step: 3, sequences: 2 })),
    matrix("a\u001b[2J\u009b", { n: ints(0, 0, 0), t: ints(5, 0, 1), x: ints(0, 1, 1) }),
  ];
  expect(formatComputation({ matrices, commands: [] }).split("\n")).toEqual([
    "m0: 8×1 tdnn1.relu n=0:2 t=-3:7:3",
    'm1: 3×1 "a\\u001b[2J\\u{9b}" n=0 t={0 1 5} x=0:2',
  ]);
});
