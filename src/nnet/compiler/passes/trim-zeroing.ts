import { ComputationAnalysis } from "../computation/analysis.js";
import type { Command, Computation, Submatrix } from "../computation/computation.js";

/** Narrows each setConstant to the rectangle round the elements that something reads, and drops it if there are none. */
export function trimZeroing(computation: Computation): Computation {
  const analysis = new ComputationAnalysis(computation);
  const { variables } = analysis;
  const commands: Command[] = [];
  computation.commands.forEach((command, c) => {
    if (command.kind !== "setConstant" || !analysis.hasOneLifetime(command.target.matrix)) {
      commands.push(command);
      return;
    }
    const needed = variables.of(command.target).filter((variable) => analysis.isLiveAfter(c, variable));
    if (needed.length === 0) return;
    commands.push({ ...command, target: needed.map((variable) => variables.submatrix(variable)).reduce(enclose) });
  });
  return { ...computation, commands };
}

function enclose(a: Submatrix, b: Submatrix): Submatrix {
  const rowOffset = Math.min(a.rowOffset, b.rowOffset);
  const colOffset = Math.min(a.colOffset, b.colOffset);
  const rows = Math.max(a.rowOffset + a.rows, b.rowOffset + b.rows) - rowOffset;
  const cols = Math.max(a.colOffset + a.cols, b.colOffset + b.cols) - colOffset;
  return { matrix: a.matrix, rowOffset, rows, colOffset, cols };
}
