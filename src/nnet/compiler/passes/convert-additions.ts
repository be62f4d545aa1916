import { ComputationAnalysis } from "../computation/analysis.js";
import type { Command, Computation } from "../computation/computation.js";

const ASSIGNMENTS = { matrixAdd: "matrixCopy", addRows: "copyRows", addRowsMulti: "copyRowsMulti" } as const;

/** Turns an addition to what can only be zeros into an assignment. */
export function convertAdditions(computation: Computation): Computation {
  const analysis = new ComputationAnalysis(computation);
  const commands = computation.commands.map((command, c) => {
    if (command.kind !== "matrixAdd" && command.kind !== "addRows" && command.kind !== "addRowsMulti") return command;
    const addsToZeros =
      analysis.hasOneLifetime(command.target.matrix) && analysis.firstNontrivialAccess(command.target) === c;
    return addsToZeros ? ({ ...command, kind: ASSIGNMENTS[command.kind] } as Command) : command;
  });
  return { ...computation, commands };
}
