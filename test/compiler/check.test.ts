import { describe, expect, it } from "vitest";
import { ComputationError, StridewiseError } from "../../src/base/errors.js";
import { Random } from "../../src/base/random.js";
import { createEngine } from "../../src/entries/index.js";
import { frameIndexes } from "../../src/nnet/base/indexes.js";
import { Compiler } from "../../src/nnet/compiler/compiler.js";
import { checkComputation } from "../../src/nnet/compiler/computation/check.js";
import { optimizeComputation } from "../../src/nnet/compiler/passes/optimize.js";
import { parseConfig } from "../../src/nnet/model/config.js";
import { accept, add, allocate, build, copy, deallocate, ints, part, provide, zero } from "../support/hand-built.js";
import { randomComputation } from "../support/random-computation.js";
import { randomNetwork } from "../support/random-network.js";
import { runComputation } from "../support/run-computation.js";

const { tanh, affine, dropout, other, tdnn } = Object.fromEntries(
  parseConfig(`input-node name=input dim=2
    output-node name=output input=input
    component name=tanh type=TanhComponent dim=2
    component name=affine type=AffineComponent input-dim=2 output-dim=2
    component name=dropout type=GeneralDropoutComponent dim=2 dropout-proportion=0.5
    component name=other type=GeneralDropoutComponent dim=2 dropout-proportion=0.5
    component name=tdnn type=TdnnComponent input-dim=2 output-dim=2 time-offsets=0,1`).components,
);

// a and b hold inputs, c is allocated but undefined, and d is not allocated. All are 2×2; `wide` is 2×3 and defined.
const [a, b, c, d] = [0, 1, 2, 3].map((matrix) => part(matrix, [0, 2], [0, 2]));
const wide = part(4, [0, 2], [0, 3]);
const OPENING = [accept("a", a), accept("b", b), accept("wide", wide), allocate(2)];
const after = (commands) => ({
  ...build(
    [
      [2, 2],
      [2, 2],
      [2, 2],
      [2, 2],
      [2, 3],
    ],
    [...OPENING, ...commands],
  ),
  mode: { batchNorm: "train", dropout: "train" } as const,
});

const rows = { indexes: frameIndexes({ end: 2 }) };
const links = { starts: ints(0, 2, 4), rows: ints(0, 1, 1, 0), slots: ints(0, 1, 0, 1) };
const forward = (component, fields = {}) => ({ kind: "propagate", component, rows, input: a, output: c, ...fields });
const backward = (component, fields = {}) => ({
  kind: "backprop",
  component,
  rows,
  outputDeriv: b,
  inputDeriv: c,
  ...fields,
});
const linked = (changes) => forward(tdnn, { rows: { ...rows, links: { ...links, ...changes } } });
const copyRows = (indexes, source = a) => ({ kind: "copyRows", target: c, source, indexes, alpha: 1 });
const gather = (which, rows) => ({
  kind: "copyRowsMulti",
  target: c,
  sources: { submatrices: [a], which, rows },
  alpha: 1,
});
const scatter = (kind, submatrices, which, rows) => ({
  kind,
  source: a,
  targets: { submatrices, which, rows },
  alpha: 1,
});
const sums = (starts, ends) => ({ kind: "addRowRanges", target: b, source: a, ranges: { starts, ends }, alpha: 1 });
const compress = { kind: "compress", matrix: 0, format: "int8", range: 1 };
const swap = (matrix, other) => ({ kind: "swap", matrix, other });
const loop = (...body) => [{ kind: "label", label: "top" }, accept("b", b), ...body, { kind: "goto", label: "top" }];

describe("checkComputation", () => {
  it.each([
    [
      "components in place, with links and with memos",
      [forward(tanh, { output: a }), linked({}), forward(dropout, { memo: 0 }), backward(dropout, { memo: 0 })],
    ],
    ["a copy that fills its target with zeros", [copyRows(ints(-1, -1)), provide("c", c)]],
    [
      "a scatter that defines all its target",
      [scatter("copyToRowsMulti", [c], ints(0, 0), ints(1, 0)), provide("c", c)],
    ],
    ["an addition that repeats a row", [scatter("addToRowsMulti", [b], ints(0, 0), ints(1, 1))]],
    ["a swap that moves contents to an unallocated matrix", [swap(0, 3), provide("d", d), allocate(0)]],
    ["a loop that carries state", loop(allocate(3), copy(d, a), add(d, b), swap(0, 3), deallocate(3), provide("a", a))],
    ["a loop that never deallocates its output", loop(allocate(3), copy(d, b), provide("d", d))],
  ])("accepts %s", (_, commands) => {
    expect(() => checkComputation(after(commands))).not.toThrow();
  });

  it.each([
    [[copy(a, c)], "Command 4 (m0 = m2): m2[0:2, 0:2] is undefined"],
    [[add(c, a)], "m2[0:2, 0:2] is undefined"],
    [[zero(part(2, [0, 1], [0, 2])), provide("c", c)], "m2[1:2, 0:2] is undefined"],
    [[scatter("copyToRowsMulti", [c], ints(0, -1), ints(0, -1))], "is undefined"],
    [[deallocate(0), allocate(0), provide("a", a)], "m0[0:2, 0:2] is undefined"],
    [[zero(part(2, [0, 2], [0, 1])), swap(0, 2), provide("a", a)], "m0[0:2, 1:2] is undefined"],
    [[deallocate(0), copy(b, a)], "m0 is unallocated"],
    [[deallocate(0), deallocate(0)], "m0 is unallocated"],
    [[swap(0, 3), zero(a)], "m0 is unallocated"],
    [[accept("d", part(3, [0, 1], [0, 2]))], "m3 is unallocated"],
    [[allocate(2)], "m2 is allocated"],
    [[compress, copy(b, a)], "m0 is compressed"],
    [[compress, swap(0, 1)], "m0 is compressed"],
    [[{ kind: "decompress", matrix: 0 }], "m0 is allocated"],
    [[{ ...compress, format: "int4" }], "format must be one of"],
    [[swap(0, 4)], "other is 2×3, not 2×2"],
    [[swap(0, 0)], "swaps a matrix with itself"],
    [[copy(a, wide)], "source is 2×3, not 2×2"],
    [[copyRows(ints(0, 0), wide)], "source is 2×3, not 2×2"],
    [[zero(part(0, [1, 3], [0, 2]))], "target.rows must be an integer from 1 to 1, not 2"],
    [[zero(part(0, [-1, 1], [0, 2]))], "target.rowOffset must be"],
    [[zero(part(0, [0, 2], [0.5, 1.5]))], "target.colOffset must be an integer from 0 to 1, not 0.5"],
    [[allocate(5)], "matrix must be an integer from 0 to 4, not 5"],
    [[allocate("3")], 'not "3"'],
    [[copy(a, b, NaN)], "alpha must be a finite number"],
    [[{ kind: "setConstant", target: a }], "value must be a number, not undefined"],
    [[{ kind: "acceptInput", node: "a", target: a }], "derivative must be a boolean"],
    [[{ kind: "transpose" }], 'no kind of command called "transpose"'],
    [[null], "Command 4: it must be an object, not null"],
    [[copyRows([0, 1])], "indexes must be an Int32Array"],
    [[copyRows(ints(0))], "indexes has 1 entries, not 2"],
    [[copyRows(ints(0, 2))], "indexes[1] must be an integer from -1 to 1, not 2"],
    [[copyRows(ints(-2, 0))], "indexes[0] must be"],
    [[gather(ints(0, 1), ints(0, 0))], "sources.which[1] must be"],
    [[gather(ints(0, 0), ints(0, 2))], "no row 2 in submatrix 0"],
    [[gather(ints(0, -1), ints(0, 0))], "no row 0 in submatrix -1"],
    [[scatter("copyToRowsMulti", [b, b], ints(0, 1), ints(1, 1))], "copies to row 1 of m1 twice"],
    [[sums(ints(0, 1), ints(1, 3))], "ranges.ends[1] must be"],
    [[sums(ints(0, 2), ints(1, 1))], "range 1 runs from 2 to 1"],
    [[copy(part(4, [0, 2], [0, 2]), part(4, [0, 2], [1, 3]))], "reads and writes overlapping parts of m4"],
    [[zero(c), copyRows(ints(1, 0), c)], "overlapping parts of m2"],
    [[forward(affine, { output: a })], "overlapping parts of m0"],
    [[backward(tanh, { output: a, inputDeriv: a })], "overlapping parts of m0"],
    [[backward(tanh, { output: b, inputDeriv: b })], "overlapping parts of m1"],
    [[forward({ name: "tanh" })], "component must be"],
    [[forward(tanh, { input: wide })], "input is 2×3, not 2×2"],
    [[forward(tanh, { input: part(0, [0, 1], [0, 2]) })], "1 input rows for 2 output rows"],
    [[forward(tanh, { input: undefined })], "0 input rows for 2 output rows"],
    [[forward(tanh, { rows: { indexes: frameIndexes({ end: 3 }) } })], "rows.indexes.n has 3 entries, not 2"],
    [[forward(tanh, { rows: { ...rows, links } })], "takes no rows.links"],
    [[forward(tdnn)], '"tdnn" needs rows.links'],
    [[linked({ rows: ints(0, 1, 1, 2) })], "rows.links.rows[3] must be"],
    [[linked({ slots: ints(0, 1, 0, 2) })], "lacks input 1 of row 1"],
    [[linked({ starts: ints(0, 3, 4) })], "unknown or out of order"],
    [[backward(tanh)], '"tanh" needs its output'],
    [[backward(affine)], '"affine" needs its input'],
    [[backward(dropout)], '"dropout" needs a memo'],
    [[backward(dropout, { memo: 1 })], "has left memo 1"],
    [[forward(dropout, { memo: 1 }), forward(dropout, { memo: 1 })], "memo 1 is still in use"],
    [[forward(dropout, { memo: 1 }), backward(other, { memo: 1 })], "memo 1 is from another component"],
    [
      [
        forward(dropout, { memo: 1 }),
        backward(dropout, { memo: 1, rows: { indexes: frameIndexes({ end: 1, sequences: 2 }) } }),
      ],
      "memo 1 is for other rows",
    ],
    [[forward(dropout, { memo: 1 }), ...loop(backward(dropout, { memo: 1 }))], "has left memo 1"],
    [[{ kind: "goto", label: "top" }], "there is no such label"],
    [[...loop(), zero(a)], "a goto must be the last command"],
    [[loop()[0], ...loop()], "command 4 is the same label"],
    [loop().toSpliced(1, 1), "would never stop"],
    [loop(copy(b, a), deallocate(0)), "in iteration 2 of the loop: m0 is unallocated"],
    [loop(allocate(3)), "in iteration 2 of the loop: m3 is allocated"],
    [
      [allocate(3), zero(d), ...loop(copy(b, a), swap(0, 3), swap(3, 2))],
      "in iteration 3 of the loop: m0[0:2, 0:2] is undefined",
    ],
  ])("finds fault %#: $1", (commands, message) => {
    expect(() => checkComputation(after(commands))).toThrow(ComputationError);
    expect(() => checkComputation(after(commands))).toThrow(message);
  });

  it.each([
    [undefined, "must have arrays"],
    [{ matrices: [{ rows: 1.5, cols: 1 }], commands: [] }, "Matrix 0: rows must be an integer"],
    [
      { matrices: [{ rows: 3, cols: 1, label: { name: "m", ...rows } }], commands: [] },
      "label.indexes.n has 2 entries",
    ],
    [{ matrices: [], commands: [], mode: { dropout: "test" } }, "A mode must"],
  ])("refuses a malformed computation: $1", (computation, message) => {
    expect(() => checkComputation(computation)).toThrow(message);
  });

  it("lets through only damaged computations that are safe to optimise and run", async () => {
    const engine = await createEngine({ backend: "js" });
    const random = new Random(1);
    const damage = (value) => {
      if (value instanceof Int32Array) return value.with(random.integer(value.length), random.integer(9) - 2);
      const keys = typeof value === "object" && value ? Object.keys(value).filter((key) => key !== "component") : [];
      if (keys.length === 0 || random.uniform() < 0.05)
        return [0, 1, 2, -1, 0.5, NaN, 1e10, null, undefined, "1"][random.integer(10)];
      const key = keys[random.integer(keys.length)];
      return Object.assign(Array.isArray(value) ? [...value] : { ...value }, { [key]: damage(value[key]) });
    };
    let passed = 0;
    for (let seed = 0; seed < 8; seed++) {
      const { network, request } = randomNetwork(seed);
      const sound = seed % 2 ? randomComputation(seed) : new Compiler(network).compile(request({ sequences: 1 }));
      for (let i = 0; i < 30; i++) {
        const damaged = { ...sound, commands: damage(sound.commands) };
        try {
          checkComputation(damaged);
        } catch (error) {
          expect(error).toBeInstanceOf(StridewiseError);
          continue;
        }
        passed++;
        runComputation(engine, optimizeComputation(damaged));
      }
    }
    expect(passed).toBeGreaterThan(10);
    expect(engine.memory().liveBytes).toBe(0);
    engine.dispose();
  });
});
