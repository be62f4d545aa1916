import { describe, expect, it } from "vitest";
import { createEngine } from "../../src/entries/index.js";
import { frameIndexes } from "../../src/nnet/base/indexes.js";
import { Compiler } from "../../src/nnet/compiler/compiler.js";
import { checkComputation } from "../../src/nnet/compiler/computation/check.js";
import type { Command, Computation } from "../../src/nnet/compiler/computation/computation.js";
import { formatCommand } from "../../src/nnet/compiler/computation/print.js";
import { optimizeComputation, PASSES } from "../../src/nnet/compiler/passes/optimize.js";
import { parseConfig } from "../../src/nnet/model/config.js";
import { Computer } from "../../src/nnet/runtime/computer.js";
import { accept, add, allocate, build, copy, deallocate, ints, part, provide, zero } from "../support/hand-built.js";
import { interpret, randomComputation } from "../support/random-computation.js";
import { expectSameResults, runComputation } from "../support/run-computation.js";

const lines = ({ matrices, commands }: Computation) => commands.map((command) => formatCommand(command, matrices));
const work = (computation: Computation) => lines(computation).filter((line) => !line.includes("allocate"));

/** Five matrices of 4×2 and one of 4×4, of which the first two hold inputs and the rest are allocated. */
const [a, b, c, d, e] = [0, 1, 2, 3, 4].map((matrix) => part(matrix, [0, 4], [0, 2]));
const [wide, left, right] = [part(5, [0, 4], [0, 4]), part(5, [0, 4], [0, 2]), part(5, [0, 4], [2, 4])];
const SHAPES = [...Array(5).fill([4, 2]), [4, 4]];

/** What a pass makes of the commands, which must give the same results, without the inputs and the allocations. */
function after(pass: keyof typeof PASSES, ...commands: Command[]): string[] {
  const before = build(SHAPES, [...[2, 3, 4, 5].map(allocate), accept("a", a), accept("b", b), ...commands]);
  checkComputation(before);
  const result = PASSES[pass](before);
  checkComputation(result);
  expect(interpret(result)).toEqual(interpret(before));
  return work(result).filter((line) => !/^m\d = accept/.test(line));
}

describe("row commands", () => {
  const addRows = (...indexes): Command => ({
    kind: "addRows",
    target: b,
    source: a,
    indexes: ints(...indexes),
    alpha: 1,
  });
  const locations = (...which) => ({ submatrices: [a, b], which: ints(...which), rows: ints(0, 1, 2, 3) });

  it("are split where each submatrix has one run", () => {
    const gather = (...which): Command => ({
      kind: "copyRowsMulti",
      target: c,
      sources: locations(...which),
      alpha: 1,
    });
    expect(after("splitRows", gather(0, 1, 1, 1), gather(0, 1, 0, 1))).toEqual([
      "m2[0:1] = m0 rows (0)",
      "m2[1:4] = m1 rows (1 2 3)",
      "m2 = rows (m0@0 m1@1 m0@2 m1@3)",
    ]);
    expect(
      after("splitRows", zero(c), { kind: "addToRowsMulti", targets: locations(1, 1, 0, 0), source: c, alpha: 1 }),
    ).toEqual(["m2 = 0", "rows (m1@0 m1@1) += m2[0:2]", "rows (m0@2 m0@3) += m2[2:4]"]);
  });

  it("are snipped, unless there are gaps in the middle", () => {
    expect(after("snipRows", addRows(-1, 3, 0, -1), addRows(-1, 3, -1, 0), addRows(-1, -1, -1, -1))).toEqual([
      "m1[1:3] += m0 rows (3 0)",
      "m1 += m0 rows (- 3 - 0)",
      "no-op",
    ]);
  });

  it("name only the stretch that they use of a long matrix", () => {
    const commands = [
      accept("a", part(0, [0, 20], [0, 2])),
      accept("b", b),
      { ...addRows(9, 7, -1, 7), source: part(0, [2, 20], [0, 2]) },
    ];
    expect(
      lines(
        PASSES.snipRows(
          build(
            [
              [20, 2],
              [4, 2],
            ],
            commands,
          ),
        ),
      ).at(-1),
    ).toBe("m1 += m0[9:12] rows (2 0 - 0)");
  });

  it("become blocks where the rows are consecutive", () => {
    expect(after("blockCopies", addRows(0, 1, 2, 3), addRows(-1, 0, 1, 2))).toEqual([
      "m1 += m0",
      "m1 += m0 rows (- 0 1 2)",
    ]);
  });
});

describe("zeros", () => {
  it("are assigned over, not added to", () => {
    expect(after("convertAdditions", zero(c), add(c, a), add(c, b))).toEqual(["m2 = 0", "m2 = m0", "m2 += m1"]);
  });

  it("are set only where they are read", () => {
    expect(after("trimZeroing", zero(c), zero(wide), copy(left, a), provide("out", wide))).toEqual([
      "m5[:, 2:4] = 0",
      "m5[:, 0:2] = m0",
      "provide out = m5",
    ]);
  });
});

describe("merging", () => {
  it("makes copies that are only read aliases, however many there are", () => {
    expect(after("mergeVariables", copy(c, a), copy(d, a), add(b, c), add(b, d), add(b, a))).toEqual(
      Array(3).fill("m1 += m0"),
    );
  });

  it("scales in place", () => {
    expect(after("mergeVariables", copy(c, a, 2), provide("out", c))).toEqual(["m0 = 2·m0", "provide out = m0"]);
  });

  it("builds the parts of a wide matrix where they belong", () => {
    expect(after("mergeVariables", copy(left, a), copy(right, b), provide("out", wide))).toEqual([
      "m5[:, 0:2] = accept a",
      "m5[:, 2:4] = accept b",
      "provide out = m5",
    ]);
  });

  it.each([
    ["the copy", [copy(c, a), add(c, b), provide("x", a), provide("y", c)]],
    ["the original", [copy(c, a), add(a, b), provide("x", a), provide("y", c)]],
    ["another copy", [copy(d, a), copy(c, a), add(c, b), provide("x", d), provide("y", c)]],
  ])("keeps a copy if %s changes while both are needed", (_, commands) => {
    expect(after("mergeVariables", ...commands).some((line) => /^m\d.* = m\d/.test(line))).toBe(true);
  });

  // m0 is 5×1. It is spliced into the 4×2 m1, which goes into the first columns of the 4×3 m2.
  const [frames, spliced, host] = [part(0, [0, 5], [0, 1]), part(1, [0, 4], [0, 2]), part(2, [0, 4], [0, 2])];
  const splice = [0, 1].map((t) => copy(part(1, [0, 4], [t, t + 1]), part(0, [t, t + 4], [0, 1])));
  const merged = (rows: number, ...commands: Command[]) => {
    const before = build(
      [
        [rows, 1],
        [4, 2],
        [4, 3],
      ],
      [allocate(1), allocate(2), ...commands],
    );
    const result = PASSES.mergeVariables(before);
    checkComputation(result);
    expect(interpret(result)).toEqual(interpret(before));
    return work(result);
  };

  it("lets a spliced matrix overhang, unless its host has itself moved", () => {
    expect(merged(5, accept("a", frames), ...splice, provide("x", spliced))).toEqual([
      "m1[:, 0:1] = accept a",
      "m1[0:4, 1:2] = m1[1:5, 0:1]",
      "provide x = m1[0:4]",
    ]);
    expect(merged(5, accept("a", frames), ...splice, copy(host, spliced), provide("x", host))[0]).toBe("m0 = accept a");
  });

  it("keeps a copy if the host's own host changes while the original is needed", () => {
    const column = part(0, [0, 4], [0, 1]);
    const commands = [
      accept("a", column),
      zero(part(1, [0, 4], [1, 2])),
      splice[0],
      copy(host, spliced),
      add(host, host),
    ];
    expect(merged(4, ...commands, provide("x", column), provide("y", host))).toContain("m2[:, 0:1] = m0");
  });
});

describe("lifetimes", () => {
  const chain = [accept("a", a), copy(b, a), copy(c, b), copy(d, c), provide("x", part(3, [0, 1], [0, 2])), add(d, d)];
  const plain = build(SHAPES, [
    ...[1, 2, 3, 4].map(allocate),
    zero(c),
    zero(e),
    ...chain,
    ...[0, 1, 2, 3, 4].map(deallocate),
  ]);

  it("are as short as they can be", () => {
    expect(lines(PASSES.shortenLifetimes(plain)).join("; ")).toBe(
      "m0 = accept a; allocate m1; m1 = m0; deallocate m0; allocate m2; m2 = 0; m2 = m1; deallocate m1; " +
        "allocate m3; m3 = m2; deallocate m2; provide x = m3[0:1]; m3 += m3; deallocate m3",
    );
  });

  it("follow one another in one matrix", () => {
    const result = optimizeComputation(plain, { mergeVariables: false });
    expect(work(result).slice(1, 4)).toEqual(["m1 = m0", "m0 = m1", "m1 = m0"]);
    expect(result.matrices).toHaveLength(2);
  });

  it("do not break into a run of inputs", () => {
    const inputs = build(SHAPES, [
      allocate(5),
      zero(wide),
      accept("a", a),
      accept("b", left),
      provide("x", wide),
      provide("y", a),
    ]);
    expect(lines(optimizeComputation(inputs)).slice(0, 4)).toEqual([
      "allocate m0",
      "m0[:, 2:4] = 0",
      "m1 = accept a",
      "m0[:, 0:2] = accept b",
    ]);
  });
});

describe("whole networks", () => {
  const compile = (config: string, train: boolean) =>
    new Compiler(parseConfig(`input-node name=input dim=4\n${config}`)).compile({
      inputs: [{ node: "input", indexes: frameIndexes({ start: -1, end: 6 }) }],
      outputs: [{ node: "output", indexes: frameIndexes({ end: 5 }), derivative: train }],
      modelDerivative: train,
      mode: { batchNorm: "train", dropout: "test" },
    });
  const layer = (name, type, input) =>
    `component name=${name} type=${type}\ncomponent-node name=${name} component=${name} input=${input}`;

  it("run a TDNN-F layer in place on one matrix, the bypass last", () => {
    const config = [
      layer("affine", "TdnnComponent input-dim=4 output-dim=4 time-offsets=-1,1", "input"),
      layer("relu", "RectifiedLinearComponent dim=4", "affine"),
      layer("norm", "BatchNormComponent dim=4", "relu"),
      layer("drop", "GeneralDropoutComponent dim=4", "norm"),
      "output-node name=output input=Sum(Scale(0.5, input), drop)",
    ];
    expect(work(compile(config.join("\n"), false)).join("; ")).toBe(
      "m0 = accept input; m1 = affine(m0); m1 = relu(m1); m1 = norm(m1); m1 = drop(m1); m1 += 0.5·m0[1:6]; provide output = m1",
    );
  });

  it("update a recurrent weight once, from matrices that were built in place", () => {
    const config = [
      layer("w", "AffineComponent input-dim=8 output-dim=4", "Append(input, IfDefined(Offset(h, -1)))"),
      layer("h", "TanhComponent dim=4", "w"),
      "output-node name=output input=h",
    ];
    const { commands } = compile(config.join("\n"), true);
    const [update, ...others] = commands.filter((command) => command.kind === "backprop");
    expect([update.input.rows, others]).toEqual([6, []]);
    const products = commands.filter((command) => command.kind === "propagate" && command.component.name === "w");
    expect(products.map(({ input }) => input.matrix)).toEqual(Array(6).fill(update.input.matrix));
  });
});

describe("computations written by hand", () => {
  it("give the same results after any choice of passes", () => {
    for (let seed = 0; seed < 60; seed++) {
      const plain = randomComputation(seed, 1, seed % 4 ? 10 : 30);
      const some = Object.fromEntries(
        Object.keys(PASSES).map((name, i) => [name, ((seed * 2654435761) >>> (i + 7)) % 4 > 0]),
      );
      for (const result of [optimizeComputation(plain), optimizeComputation(optimizeComputation(plain, some))]) {
        checkComputation(result);
        expect(interpret(result), `seed ${seed}`).toEqual(interpret(plain));
      }
    }
  });

  it("run as a plain interpreter says, with every kind of command", async () => {
    const engine = await createEngine({ backend: "js" });
    const kinds = new Set();
    for (let seed = 0; seed < 25; seed++) {
      const plain = randomComputation(seed, 2);
      for (const { kind } of plain.commands) kinds.add(kind);
      for (const computation of [plain, optimizeComputation(plain)]) {
        expectSameResults(runComputation(engine, computation), interpret(plain), `seed ${seed}`);
      }
    }
    engine.dispose();
    expect(kinds.size).toBe(23);
  });

  it("keep their state round a loop", async () => {
    const engine = await createEngine({ backend: "js" });
    const [sum, input, next] = [0, 1, 2].map((matrix) => part(matrix, [0, 1], [0, 1]));
    const loop = build(Array(3).fill([1, 1]), [
      allocate(0),
      zero(sum),
      { kind: "label", label: "top" },
      accept("x", input),
      add(sum, input),
      allocate(2),
      copy(next, sum, 0.5),
      provide("y", sum),
      { kind: "swap", matrix: 0, other: 2 },
      deallocate(2),
      { kind: "goto", label: "top" },
    ]);
    for (const computation of [loop, optimizeComputation(loop)]) {
      const computer = new Computer(engine, computation);
      expect(
        [8, 2, 1].map((x) =>
          computer
            .run({ x: engine.tensor([[x]]) })
            .get("y")
            .item(),
        ),
      ).toEqual([8, 6, 4]);
    }
    engine.dispose();
  });
});
