import {
  type Command,
  type Computation,
  type MatrixInfo,
  type RowLocations,
  rowRange,
  type Submatrix,
} from "../computation/computation.js";

/** Narrowing a submatrix takes a new table, which pays only if it has this many rows for each entry of the table. */
const MIN_ROWS_PER_ENTRY = 4;

/**
 * Narrows a row command to the rows that it uses. Idle entries (−1) go from the ends of its table, and rows that no
 * entry names go from the ends of the submatrices that it points into. Otherwise each frame of a recurrence could
 * seem to touch the whole utterance, and analysis would take quadratic time.
 */
export function snipRows(computation: Computation): Computation {
  const commands = computation.commands.map((command) => dropUnnamedRows(dropIdleRows(command), computation.matrices));
  return { ...computation, commands };
}

function dropIdleRows(command: Command): Command {
  switch (command.kind) {
    case "addRows":
      return keepActiveRows(command, command.indexes, (start, end) => ({
        ...command,
        target: rowRange(command.target, start, end - start),
        indexes: command.indexes.subarray(start, end),
      }));
    case "addRowsMulti":
      return keepActiveRows(command, command.sources.which, (start, end) => ({
        ...command,
        target: rowRange(command.target, start, end - start),
        sources: sliceLocations(command.sources, start, end),
      }));
    case "copyToRowsMulti":
    case "addToRowsMulti":
      return keepActiveRows(command, command.targets.which, (start, end) => ({
        ...command,
        source: rowRange(command.source, start, end - start),
        targets: sliceLocations(command.targets, start, end),
      }));
    case "addRowRanges": {
      const { starts, ends } = command.ranges;
      const active = starts.map((start, row) => (start === ends[row] ? -1 : 0));
      return keepActiveRows(command, active, (start, end) => ({
        ...command,
        target: rowRange(command.target, start, end - start),
        ranges: { starts: starts.subarray(start, end), ends: ends.subarray(start, end) },
      }));
    }
    default:
      return command;
  }
}

/**
 * `table` is −1 for an idle row. A table with idle rows in the middle too is left whole, since a cut might then fall
 * within a block of sequences and prevent expansion.
 */
function keepActiveRows(command: Command, table: Int32Array, slice: (start: number, end: number) => Command): Command {
  let start = 0;
  let end = table.length;
  while (start < end && table[start] < 0) start++;
  while (start < end && table[end - 1] < 0) end--;
  if (start === end) return { kind: "noOperation" };
  return end - start === table.length || table.subarray(start, end).includes(-1) ? command : slice(start, end);
}

function sliceLocations({ submatrices, which, rows }: RowLocations, start: number, end: number): RowLocations {
  return { submatrices, which: which.subarray(start, end), rows: rows.subarray(start, end) };
}

function dropUnnamedRows(command: Command, matrices: readonly MatrixInfo[]): Command {
  switch (command.kind) {
    case "copyRows":
    case "addRows": {
      if (!isSparselyUsed(command.source, command.indexes.length, matrices)) return command;
      const which = command.indexes.map((row) => Math.min(row, 0));
      const { submatrices, rows } = narrowLocations(
        { submatrices: [command.source], which, rows: command.indexes },
        matrices,
      );
      return { ...command, source: submatrices[0], indexes: rows };
    }
    case "copyRowsMulti":
    case "addRowsMulti":
      return { ...command, sources: narrowLocations(command.sources, matrices) };
    case "copyToRowsMulti":
    case "addToRowsMulti":
      return { ...command, targets: narrowLocations(command.targets, matrices) };
    default:
      return command;
  }
}

/** The rows must also be t-major, or of one sequence: in any other order, a cut could prevent expansion. */
function isSparselyUsed(submatrix: Submatrix, entries: number, matrices: readonly MatrixInfo[]): boolean {
  const n = matrices[submatrix.matrix].label?.indexes.n;
  return submatrix.rows > MIN_ROWS_PER_ENTRY * entries && (n?.[1] !== 0 || n[n.length - 1] === 0);
}

function narrowLocations(locations: RowLocations, matrices: readonly MatrixInfo[]): RowLocations {
  const { submatrices, which, rows } = locations;
  const sparse = submatrices.map((submatrix) => isSparselyUsed(submatrix, rows.length, matrices));
  if (!sparse.includes(true)) return locations;
  const starts = submatrices.map((submatrix, i) => (sparse[i] ? submatrix.rows : 0));
  const ends = submatrices.map((submatrix, i) => (sparse[i] ? 0 : submatrix.rows));
  which.forEach((i, entry) => {
    if (i < 0) return;
    starts[i] = Math.min(starts[i], rows[entry]);
    ends[i] = Math.max(ends[i], rows[entry] + 1);
  });
  return {
    submatrices: submatrices.map((whole, i) =>
      starts[i] < ends[i] ? rowRange(whole, starts[i], ends[i] - starts[i]) : whole,
    ),
    which,
    rows: rows.map((row, entry) => (row < 0 ? row : row - starts[which[entry]])),
  };
}
