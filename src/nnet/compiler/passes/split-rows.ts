import {
  type Command,
  type Computation,
  type GatherCommand,
  type MatrixInfo,
  type RowLocations,
  rowRange,
  type ScatterCommand,
} from "../computation/computation.js";
import { isWhole } from "../computation/operands.js";

/** A gather from more submatrices than this stays one command, unless merging is likely to remove the pieces. */
const MAX_GATHER_PIECES = 2;

/** The rows from `start` up to `end`, which all have their location in submatrix `which`. */
interface Run {
  readonly which: number;
  readonly start: number;
  end: number;
}

/** Splits a multi-row command into one command for each submatrix, where each has its rows side by side. */
export function splitRows(computation: Computation): Computation {
  const commands = computation.commands.flatMap((command) => {
    switch (command.kind) {
      case "copyRowsMulti":
      case "addRowsMulti":
        return splitGather(command, computation.matrices) ?? command;
      case "copyToRowsMulti":
      case "addToRowsMulti":
        return splitScatter(command) ?? command;
      default:
        return command;
    }
  });
  return { ...computation, commands };
}

/**
 * The run of rows for each submatrix in use, or undefined if the rows of any have a gap. Runs without gaps are whole
 * blocks of sequences, so splitting at them keeps the computation expandable.
 */
function findRuns({ submatrices, which }: RowLocations): Run[] | undefined {
  const runs: Run[] = [];
  const seen = new Uint8Array(submatrices.length);
  for (let row = 0; row < which.length; row++) {
    if (which[row] < 0) continue;
    if (row > 0 && which[row] === which[row - 1]) runs[runs.length - 1].end++;
    else if (seen[which[row]]++) return undefined;
    else runs.push({ which: which[row], start: row, end: row + 1 });
  }
  return runs;
}

function splitGather(command: GatherCommand, matrices: readonly MatrixInfo[]): Command[] | undefined {
  const { target, sources, alpha } = command;
  const { submatrices, which, rows } = sources;
  const kind = command.kind === "copyRowsMulti" ? "copyRows" : "addRows";
  if (submatrices.length === 1) return [{ kind, target, source: submatrices[0], indexes: rows, alpha }];

  const runs = findRuns(sources);
  if (!runs || (kind === "copyRows" && which.includes(-1))) return undefined;
  const takesWholeMatrix = ({ which, start, end }: Run) =>
    isWhole(matrices, submatrices[which]) && end - start === submatrices[which].rows;
  if (runs.length > MAX_GATHER_PIECES && !(alpha === 1 && runs.every(takesWholeMatrix))) return undefined;
  return runs.map(({ which, start, end }) => ({
    kind,
    target: rowRange(target, start, end - start),
    source: submatrices[which],
    indexes: rows.subarray(start, end),
    alpha,
  }));
}

/** A scatter runs as one operation for each target in any case, so splitting it costs nothing. */
function splitScatter({ kind, targets, source, alpha }: ScatterCommand): Command[] | undefined {
  if (targets.submatrices.length === 1) return undefined;
  return findRuns(targets)?.map(({ which, start, end }) => ({
    kind,
    targets: {
      submatrices: [targets.submatrices[which]],
      which: new Int32Array(end - start),
      rows: targets.rows.subarray(start, end),
    },
    source: rowRange(source, start, end - start),
    alpha,
  }));
}
