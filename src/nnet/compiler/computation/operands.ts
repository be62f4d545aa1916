/** What each command reads and writes. The analyser, the checker and the passes know commands through this file. */

import type { Access } from "../../../ops/definition.js";
import type { Mode } from "../../components/core/component.js";
import type { Command, MatrixInfo, RowLocations, Submatrix } from "./computation.js";
import { traitsOf } from "./traits.js";

/**
 * Visits the submatrices of a command, those it reads first. A "write" replaces every element and depends
 * on none. Allocation, deallocation, swaps and compression name whole matrices and have no submatrices.
 */
export function forEachOperand(command: Command, visit: (operand: Submatrix, access: Access) => void): void {
  switch (command.kind) {
    case "setConstant":
    case "acceptInput":
      visit(command.target, "write");
      break;
    case "provideOutput":
      visit(command.source, "read");
      break;
    case "propagate":
      if (command.input) visit(command.input, "read");
      visit(command.output, "write");
      break;
    case "backprop":
    case "backpropNoModelUpdate":
      if (command.input) visit(command.input, "read");
      if (command.output) visit(command.output, "read");
      visit(command.outputDeriv, "read");
      if (command.inputDeriv) visit(command.inputDeriv, "write");
      break;
    case "matrixCopy":
    case "copyRows":
      visit(command.source, "read");
      visit(command.target, "write");
      break;
    case "matrixAdd":
    case "addRows":
    case "addRowRanges":
      visit(command.source, "read");
      visit(command.target, "update");
      break;
    case "copyRowsMulti":
    case "addRowsMulti":
      for (const source of command.sources.submatrices) visit(source, "read");
      visit(command.target, command.kind === "copyRowsMulti" ? "write" : "update");
      break;
    case "addToRowsMulti":
      visit(command.source, "read");
      for (const target of command.targets.submatrices) visit(target, "update");
      break;
    case "copyToRowsMulti": {
      visit(command.source, "read");
      const { submatrices, which } = command.targets;
      const rowsWritten = new Int32Array(submatrices.length);
      for (const target of which) if (target >= 0) rowsWritten[target]++;
      for (const [i, target] of submatrices.entries())
        visit(target, rowsWritten[i] === target.rows ? "write" : "update");
    }
  }
}

type Replace = (operand: Submatrix) => Submatrix;

function mapLocations({ submatrices, which, rows }: RowLocations, replace: Replace): RowLocations {
  return { submatrices: submatrices.map((operand) => replace(operand)), which, rows };
}

/**
 * The same command on other submatrices. Its index tables are kept. The commonest kinds are spelt out,
 * since spreading objects of so many shapes is slow.
 */
export function mapOperands(command: Command, replace: Replace): Command {
  const { kind } = command;
  switch (kind) {
    case "setConstant":
    case "acceptInput":
      return { ...command, target: replace(command.target) };
    case "provideOutput":
      return { ...command, source: replace(command.source) };
    case "propagate": {
      const { component, rows, input, output, memo } = command;
      return { kind, component, rows, input: input && replace(input), output: replace(output), memo };
    }
    case "backprop":
    case "backpropNoModelUpdate": {
      const { component, rows, input, output, outputDeriv, inputDeriv, memo } = command;
      return {
        kind,
        component,
        rows,
        input: input && replace(input),
        output: output && replace(output),
        outputDeriv: replace(outputDeriv),
        inputDeriv: inputDeriv && replace(inputDeriv),
        memo,
      };
    }
    case "matrixCopy":
    case "matrixAdd":
      return { kind, target: replace(command.target), source: replace(command.source), alpha: command.alpha };
    case "copyRows":
    case "addRows":
    case "addRowRanges":
      return { ...command, target: replace(command.target), source: replace(command.source) };
    case "copyRowsMulti":
    case "addRowsMulti":
      return { ...command, target: replace(command.target), sources: mapLocations(command.sources, replace) };
    case "copyToRowsMulti":
    case "addToRowsMulti":
      return { ...command, targets: mapLocations(command.targets, replace), source: replace(command.source) };
    default:
      return command;
  }
}

/** The operand that a command reads and the one that it writes, if the command still works when they are the same. */
export function inPlaceOperands(command: Command, mode: Mode): { source: Submatrix; target: Submatrix } | undefined {
  switch (command.kind) {
    case "matrixCopy":
    case "matrixAdd":
      return command;
    case "propagate": {
      const { component, input: source, output: target } = command;
      return source?.cols === target.cols && traitsOf(component, mode).propagateInPlace
        ? { source, target }
        : undefined;
    }
    case "backprop":
    case "backpropNoModelUpdate": {
      const { component, outputDeriv: source, inputDeriv: target } = command;
      return target?.cols === source.cols && traitsOf(component, mode).backpropInPlace ? { source, target } : undefined;
    }
    default:
      return undefined;
  }
}

/** The same rectangle of another matrix. */
export function inMatrix({ rowOffset, rows, colOffset, cols }: Submatrix, matrix: number): Submatrix {
  return { matrix, rowOffset, rows, colOffset, cols };
}

/** Whether the command hands data to the caller or takes it. */
export function isExchange(command: Command): boolean {
  return command.kind === "acceptInput" || command.kind === "provideOutput";
}

export function isZeroing(command: Command): boolean {
  return command.kind === "setConstant" && command.value === 0;
}

export function isWhole(matrices: readonly MatrixInfo[], { matrix, rows, cols }: Submatrix): boolean {
  return rows === matrices[matrix].rows && cols === matrices[matrix].cols;
}

export function sameSubmatrix(a: Submatrix, b: Submatrix): boolean {
  return (
    a.matrix === b.matrix &&
    a.rowOffset === b.rowOffset &&
    a.colOffset === b.colOffset &&
    a.rows === b.rows &&
    a.cols === b.cols
  );
}

export function overlap(a: Submatrix, b: Submatrix): boolean {
  return (
    a.matrix === b.matrix &&
    Math.max(a.rowOffset, b.rowOffset) < Math.min(a.rowOffset + a.rows, b.rowOffset + b.rows) &&
    Math.max(a.colOffset, b.colOffset) < Math.min(a.colOffset + a.cols, b.colOffset + b.cols)
  );
}
