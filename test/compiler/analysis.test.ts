import { describe, expect, it } from "vitest";
import { ArgumentError, LimitError } from "../../src/base/errors.js";
import { Random } from "../../src/base/random.js";
import { Compiler } from "../../src/nnet/compiler/compiler.js";
import { ComputationAnalysis } from "../../src/nnet/compiler/computation/analysis.js";
import type { Command, Computation, Submatrix } from "../../src/nnet/compiler/computation/computation.js";
import { build, part } from "../support/hand-built.js";
import { randomComputation } from "../support/random-computation.js";
import { randomNetwork } from "../support/random-network.js";

/** What a command reads and writes, from the names of its fields and not from the analyser's own table. */
function operands(command, { matrices }: Computation): { reads: Submatrix[]; writes: Submatrix[] } {
  if (command.kind.endsWith("compress")) {
    return { reads: [], writes: [{ matrix: command.matrix, rowOffset: 0, colOffset: 0, ...matrices[command.matrix] }] };
  }
  const { source, sources, input, output, outputDeriv, target, targets, inputDeriv } = command;
  const forward = command.kind === "propagate";
  return {
    reads: [source, ...(sources?.submatrices ?? []), input, !forward && output, outputDeriv].filter(Boolean),
    writes: [target, ...(targets?.submatrices ?? []), forward && output, inputDeriv].filter(Boolean),
  };
}

function elements({ rowOffset, rows, colOffset, cols }: Submatrix, width: number): number[] {
  return Array.from(
    { length: rows * cols },
    (_, i) => (rowOffset + Math.floor(i / cols)) * width + colOffset + (i % cols),
  );
}

/** Notes every touch of every element, and answers the queries from that. */
function simulate(computation: Computation) {
  const { matrices, commands } = computation;
  const touches = matrices.map(({ rows, cols }) => Array.from({ length: rows * cols }, () => []));
  const releases = matrices.map(() => []);
  const allocated = matrices.map(() => false);
  commands.forEach((command, c) => {
    const { reads, writes } = operands(command, computation);
    const zeroing = command.kind === "setConstant" && command.value === 0;
    for (const operand of [...reads, ...writes]) {
      for (const element of elements(operand, matrices[operand.matrix].cols)) {
        touches[operand.matrix][element].push({ c, zeroing, writes: writes.includes(operand) });
      }
    }
    const released =
      command.kind === "swap" ? [command.matrix, command.other] : command.kind === "deallocate" ? [command.matrix] : [];
    for (const matrix of released) if (allocated[matrix]) releases[matrix].push(c);
    if (command.kind === "swap")
      [allocated[command.matrix], allocated[command.other]] = released.map((m) => allocated[m]).reverse();
    if (command.kind.endsWith("allocate")) allocated[command.matrix] = command.kind === "allocate";
    if (command.kind === "acceptInput") allocated[command.target.matrix] = true;
  });
  const first = (list) => Math.min(commands.length, ...list.map(({ c }) => c));
  const last = (list) => Math.max(-1, ...list.map(({ c }) => c));
  return (command: number, submatrix: Submatrix) => {
    const { matrix } = submatrix;
    const here = elements(submatrix, matrices[matrix].cols).flatMap((element) => touches[matrix][element]);
    const isOutput = commands.some((other) => other.kind === "provideOutput" && other.source.matrix === matrix);
    const release =
      releases[matrix].find((c) => c > command) ?? (allocated[matrix] ? undefined : releases[matrix].at(-1));
    return [
      first(here),
      first(here.filter(({ zeroing }) => !zeroing)),
      last(here),
      isOutput ? commands.length : last(here.filter(({ writes }) => writes)),
      Math.min(first(here.filter(({ c, writes }) => writes && c > command)), release ?? Infinity),
      first(touches[matrix].flat().filter(({ zeroing }) => !zeroing)),
      last(touches[matrix].flat()),
    ];
  };
}

function expectQueriesRight(computation: Computation, seed: number): void {
  const random = new Random(seed);
  const analysis = new ComputationAnalysis(computation);
  const expected = simulate(computation);
  const questions = computation.matrices.flatMap(({ rows, cols }, matrix) =>
    Array.from({ length: 3 }, (): [number, Submatrix] => {
      const [row, col] = [random.integer(rows), random.integer(cols)];
      const rowRange: [number, number] = [row, row + 1 + random.integer(rows - row)];
      return [
        random.integer(computation.commands.length),
        part(matrix, rowRange, [col, col + 1 + random.integer(cols - col)]),
      ];
    }),
  );
  const answers = questions.map(([command, submatrix]) => [
    analysis.firstAccess(submatrix),
    analysis.firstNontrivialAccess(submatrix),
    analysis.lastAccess(submatrix),
    analysis.lastWriteAccess(submatrix),
    analysis.dataInvalidatedCommand(command, submatrix),
    analysis.firstNontrivialMatrixAccess(submatrix.matrix),
    analysis.lastMatrixAccess(submatrix.matrix),
  ]);
  expect(answers, `seed ${seed}`).toEqual(questions.map((question) => expected(...question)));
}

describe("the seven queries equal a simulation, element by element", () => {
  it("on random computations", () => {
    for (let seed = 0; seed < 15; seed++) expectQueriesRight(randomComputation(seed), seed);
  });

  it("on random networks, before and after optimising", () => {
    for (let seed = 0; seed < 12; seed++) {
      const { network, request } = randomNetwork(seed);
      expectQueriesRight(new Compiler(network, { optimize: seed % 2 === 0 }).compile(request({ sequences: 1 })), seed);
    }
  });
});

describe("the analyser", () => {
  const [whole, left, corner] = [part(0, [0, 4], [0, 6]), part(0, [0, 4], [0, 2]), part(0, [3, 4], [2, 6])];
  const analysis = new ComputationAnalysis(
    build(
      [
        [4, 6],
        [1, 1],
      ],
      [
        { kind: "allocate", matrix: 0 },
        { kind: "setConstant", target: whole, value: 0 },
        { kind: "acceptInput", node: "in", derivative: false, target: left },
        { kind: "matrixCopy", target: corner, source: corner, alpha: 2 },
        { kind: "provideOutput", node: "out", derivative: false, source: left },
        { kind: "deallocate", matrix: 0 },
      ],
    ),
  );

  it("cuts matrices at the edges of submatrices", () => {
    const { variables } = analysis;
    expect(variables.count).toBe(5);
    expect([left, corner, part(0, [2, 4], [1, 3])].map((submatrix) => variables.of(submatrix))).toEqual([
      [0, 2],
      [3],
      [0, 1, 2, 3],
    ]);
    expect([variables.submatrix(3), variables.submatrix(4)]).toEqual([corner, part(1, [0, 1], [0, 1])]);
  });

  it("lists accesses, and counts writing part of a matrix as an update", () => {
    const brief = (list) => list.map(({ command, access }) => `${command} ${access}`);
    expect(brief(analysis.variableAccesses(0))).toEqual(["1 write", "2 write", "4 read"]);
    expect(brief(analysis.variableAccesses(3))).toEqual(["1 write", "3 update"]);
    expect(brief(analysis.matrixAccesses(0))).toEqual(["1 write", "2 update", "3 update", "4 read"]);
    expect(analysis.matrixAccesses(1)).toEqual([]);
  });

  it("refuses questions about what is not there", () => {
    expect(() => analysis.lastMatrixAccess(2)).toThrow(ArgumentError);
    expect(() => analysis.variableAccesses(5)).toThrow("There is no variable 5");
    expect(() => analysis.variables.submatrix(5)).toThrow("There is no variable 5");
    expect(() => analysis.dataInvalidatedCommand(0.5, left)).toThrow("There is no command 0.5");
    expect(() => analysis.firstAccess(part(0, [0, 5], [0, 1]))).toThrow("is not a part of matrix 0");
  });

  it("refuses a grid of more pieces than it should hold", () => {
    const commands = Array.from(
      { length: 3000 },
      (_, i): Command => ({ kind: "setConstant", target: part(0, [i, i + 1], [i, i + 1]), value: 0 }),
    );
    expect(() => new ComputationAnalysis(build([[3000, 3000]], commands)).variables).toThrow(LimitError);
  });
});
