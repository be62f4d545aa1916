import { type Command, type Computation, type RowLocations, rowRange } from "../computation.js";

/** Cuts off the rows at either end of a row command for which it does nothing, and drops it if none is left. */
export function snipRows(computation: Computation): Computation {
  return { ...computation, commands: computation.commands.map(snip) };
}

function snip(command: Command): Command {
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

/** `table` is −1 for an idle row. With idle rows in the middle too, a cut might fall within a block of sequences. */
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
