/**
 * A computation treats every sequence alike, so one that was compiled for two can be stretched to any number, far
 * faster than compiling again. The commands stay, while matrices, submatrices and tables grow, block by block.
 * batch-layout.ts defines blocks and strides.
 */

import { ArgumentError, ComputationError, LimitError } from "../../../base/errors.js";
import { MAX_REQUEST_ROWS } from "../../base/indexes.js";
import type { ComponentRows } from "../../components/core/component.js";
import { checkComputation } from "../computation/check.js";
import type { Command, Computation, MatrixInfo, RowLocations, Submatrix } from "../computation/computation.js";
import { mapOperands } from "../computation/operands.js";
import { Irregularity, TableExpander } from "./expand-tables.js";

/**
 * The computation for sequences 0 … `sequences` − 1, given one for sequences 0 and 1 whose matrices
 * all have labels. Throws `ComputationError` if it is faulty, or does not treat the two alike and apart.
 */
export function expandComputation(computation: Computation, sequences: number): Computation {
  checkComputation(computation);
  const result = tryExpanding(computation, sequences);
  if (typeof result === "string") throw new ComputationError(`Cannot expand ${result}`);
  return result;
}

/** Skips the check of the computation. If it cannot be expanded, returns the reason. */
export function tryExpanding(computation: Computation, sequences: number): Computation | string {
  if (!Number.isInteger(sequences) || sequences < 1) {
    throw new ArgumentError(`The number of sequences must be a positive integer, not ${sequences}`);
  }
  const expander = new Expander(sequences);
  const matrices: MatrixInfo[] = [];
  const commands: Command[] = [];
  try {
    for (const matrix of computation.matrices) matrices.push(expander.matrix(matrix));
    for (const command of computation.commands) commands.push(expander.command(command));
  } catch (error) {
    if (!(error instanceof Irregularity)) throw error;
    const inMatrix = matrices.length < computation.matrices.length;
    return `${inMatrix ? `matrix ${matrices.length}` : `command ${commands.length}`}: ${error.message}`;
  }
  return { ...computation, matrices, commands };
}

/** Must be given all the matrices, in order, before any command. */
class Expander {
  readonly #sequences: number;
  readonly #tables: TableExpander;
  readonly #strides: number[] = [];

  constructor(sequences: number) {
    this.#sequences = sequences;
    this.#tables = new TableExpander(sequences);
  }

  matrix({ rows, cols, label }: MatrixInfo): MatrixInfo {
    if (!label) throw new Irregularity("it has no label to say which sequence each row is of");
    const stride = this.#tables.stride(label.indexes);
    const expandedRows = (rows / 2) * this.#sequences;
    if (expandedRows > MAX_REQUEST_ROWS) {
      throw new LimitError(
        `${this.#sequences} sequences need ${expandedRows} rows of "${label.name}"; the limit is ${MAX_REQUEST_ROWS}`,
      );
    }
    this.#strides.push(stride);
    return { rows: expandedRows, cols, label: { ...label, indexes: this.#tables.indexes(label.indexes, stride) } };
  }

  command(command: Command): Command {
    return mapOperands(this.#withTablesExpanded(command), this.#submatrix);
  }

  readonly #submatrix = ({ matrix, rowOffset, rows, colOffset, cols }: Submatrix): Submatrix => {
    const block = 2 * this.#strides[matrix];
    if (rowOffset % block !== 0 || rows % block !== 0) {
      throw new Irregularity(`its part of matrix ${matrix} does not have the same frames of both sequences`);
    }
    const sequences = this.#sequences;
    return { matrix, rowOffset: (rowOffset / 2) * sequences, rows: (rows / 2) * sequences, colOffset, cols };
  };

  #withTablesExpanded(command: Command): Command {
    const tables = this.#tables;
    switch (command.kind) {
      case "swap":
        this.#strideOf(command, { matrix: command.other });
        return command;
      case "matrixCopy":
      case "matrixAdd":
        this.#strideOf(command.target, command.source);
        return command;
      case "propagate":
        return { ...command, rows: this.#componentRows(command.rows, [command.output], [command.input]) };
      case "backprop":
      case "backpropNoModelUpdate": {
        const { rows, input, output, inputDeriv, outputDeriv } = command;
        return { ...command, rows: this.#componentRows(rows, [outputDeriv, output], [input, inputDeriv]) };
      }
      case "copyRows":
      case "addRows": {
        const { indexes, target, source } = command;
        return { ...command, indexes: tables.rows(indexes, this.#strideOf(target), this.#strideOf(source)) };
      }
      case "copyRowsMulti":
      case "addRowsMulti":
        return { ...command, sources: this.#locations(command.sources, this.#strideOf(command.target)) };
      case "copyToRowsMulti":
      case "addToRowsMulti":
        return { ...command, targets: this.#locations(command.targets, this.#strideOf(command.source)) };
      case "addRowRanges": {
        const { ranges, target, source } = command;
        return { ...command, ranges: tables.ranges(ranges, this.#strideOf(target), this.#strideOf(source)) };
      }
      default:
        return command;
    }
  }

  #locations({ submatrices, which, rows }: RowLocations, stride: number): RowLocations {
    const strides = submatrices.map((submatrix) => this.#strideOf(submatrix));
    return {
      submatrices,
      which: this.#tables.same(which, stride),
      rows: strides.every((other) => other === strides[0])
        ? this.#tables.rows(rows, stride, strides[0])
        : this.#tables.locations(rows, stride, (row) => strides[which[row]]),
    };
  }

  #componentRows(
    { indexes, links }: ComponentRows,
    [output, ...otherOutputs]: [Submatrix, ...(Submatrix | undefined)[]],
    inputs: (Submatrix | undefined)[],
  ): ComponentRows {
    const stride = this.#strideOf(output, ...otherOutputs, ...(links ? [] : inputs));
    if (this.#tables.stride(indexes) !== stride)
      throw new Irregularity("its row indexes are not in its output's order");
    const input = inputs.find((operand) => operand !== undefined);
    return {
      indexes: this.#tables.indexes(indexes, stride),
      links: links && this.#tables.links(links, stride, input && this.#strideOf(input, ...inputs)),
    };
  }

  /** The stride that some operands share, as they must if their rows correspond one to one. */
  #strideOf(first: { matrix: number }, ...others: ({ matrix: number } | undefined)[]): number {
    const stride = this.#strides[first.matrix];
    if (others.some((other) => other && this.#strides[other.matrix] !== stride)) {
      throw new Irregularity("it pairs rows of different sequences");
    }
    return stride;
  }
}
