import { type Command, type Computation, rowRange, type Submatrix } from "../computation/computation.js";

/** Turns a row command whose rows are consecutive into a copy or an addition of one block, which needs no table. */
export function blockCopies(computation: Computation): Computation {
  return { ...computation, commands: computation.commands.map(asBlock) };
}

function asBlock(command: Command): Command {
  if (command.kind === "copyRows" || command.kind === "addRows") {
    const kind = command.kind === "copyRows" ? "matrixCopy" : "matrixAdd";
    const source = consecutiveRows(command.source, command.indexes);
    if (source) return { kind, target: command.target, source, alpha: command.alpha };
  } else if (command.kind === "copyToRowsMulti" || command.kind === "addToRowsMulti") {
    const { submatrices, rows } = command.targets;
    const kind = command.kind === "copyToRowsMulti" ? "matrixCopy" : "matrixAdd";
    const target = submatrices.length === 1 && consecutiveRows(submatrices[0], rows);
    if (target) return { kind, target, source: command.source, alpha: command.alpha };
  }
  return command;
}

function consecutiveRows(submatrix: Submatrix, indexes: Int32Array): Submatrix | undefined {
  const first = indexes[0];
  if (!(first >= 0)) return undefined;
  for (let i = 1; i < indexes.length; i++) if (indexes[i] !== first + i) return undefined;
  return rowRange(submatrix, first, indexes.length);
}
