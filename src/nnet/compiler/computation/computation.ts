/**
 * A computation is a list of commands on numbered float32 matrices: the form in which a request is
 * analysed, optimised and expanded. It is plain, immutable data, so it can be written by hand.
 */

import type { RowIndexes } from "../../base/indexes.js";
import type { Component, ComponentRows, Mode } from "../../components/core/component.js";

/** What a matrix holds. Expansion needs `indexes`; the rest is for people. */
export interface MatrixLabel {
  readonly name: string;
  readonly derivative: boolean;
  readonly indexes: RowIndexes;
}

/** The size of a matrix. Its contents exist only while the computation runs. */
export interface MatrixInfo {
  readonly rows: number;
  readonly cols: number;
  readonly label?: MatrixLabel;
}

/** A rectangle of the matrix `Computation.matrices[matrix]`. */
export interface Submatrix {
  readonly matrix: number;
  readonly rowOffset: number;
  readonly rows: number;
  readonly colOffset: number;
  readonly cols: number;
}

/** For each row i, row rows[i] of submatrices[which[i]]. Both are −1 where there is none. */
export interface RowLocations {
  readonly submatrices: readonly Submatrix[];
  readonly which: Int32Array;
  readonly rows: Int32Array;
}

/** For each row i, the rows from starts[i] up to but not including ends[i]. Equal values mean none. */
export interface RowRanges {
  readonly starts: Int32Array;
  readonly ends: Int32Array;
}

/** Allocation leaves the contents undefined. A compressed matrix may not be accessed until it is decompressed. */
export interface LifetimeCommand {
  readonly kind: "allocate" | "deallocate" | "decompress";
  readonly matrix: number;
}

/** Exchanges the contents of two matrices of one size, and whether each is allocated. */
export interface SwapCommand {
  readonly kind: "swap";
  readonly matrix: number;
  readonly other: number;
}

/**
 * Allows the matrix to be kept with less precision until `decompress`. As in Kaldi on a CPU, it is in
 * fact kept exactly.
 */
export interface CompressCommand {
  readonly kind: "compress";
  /** Its position in `Computation.matrices`. */
  readonly matrix: number;
  /** The type that each value may be rounded to. */
  readonly format: "int8" | "uint8" | "int16" | "uint16";
  /** The greatest size of a value that matters; 0 if only the sign does. */
  readonly range: number;
}

/** Fills `target` with `value`. */
export interface SetConstantCommand {
  readonly kind: "setConstant";
  readonly target: Submatrix;
  readonly value: number;
}

/** Overwrites `output`, which may be `input` itself if the component can work in place. */
export interface PropagateCommand {
  readonly kind: "propagate";
  /** One of the network's. */
  readonly component: Component;
  /** What the output's rows stand for, and which input rows each uses. */
  readonly rows: ComponentRows;
  /** Absent if the component uses no input rows. */
  readonly input?: Submatrix;
  /** A row for each of `rows`. */
  readonly output: Submatrix;
  /** Numbers what the component keeps for its backprop, such as a dropout mask. That backprop has the same number. */
  readonly memo?: number;
}

/** Overwrites `inputDeriv`. With kind "backprop" it also adds to the gradients of the component's parameters. */
export interface BackpropCommand {
  readonly kind: "backprop" | "backpropNoModelUpdate";
  /** One of the network's. */
  readonly component: Component;
  /** What the output's rows stand for, and which input rows each uses. */
  readonly rows: ComponentRows;
  /** The input of the propagate, if it is needed. */
  readonly input?: Submatrix;
  /** Its output, if that is needed. */
  readonly output?: Submatrix;
  /** The derivative of the objective by that output. */
  readonly outputDeriv: Submatrix;
  /** Absent if no one wants it. */
  readonly inputDeriv?: Submatrix;
  /** The propagate's `memo`, if it has one. */
  readonly memo?: number;
}

/** target = alpha·source, or target += alpha·source. The two are the same rectangle, or do not overlap. */
export interface BlockCommand {
  readonly kind: "matrixCopy" | "matrixAdd";
  readonly target: Submatrix;
  readonly source: Submatrix;
  readonly alpha: number;
}

/** target[i] = or += alpha·source[indexes[i]]. Index −1 means zeros in a copy and nothing in an add. */
export interface RowsCommand {
  readonly kind: "copyRows" | "addRows";
  readonly target: Submatrix;
  readonly source: Submatrix;
  readonly indexes: Int32Array;
  readonly alpha: number;
}

/** target[i] = or += alpha·(location i). No location means zeros in a copy and nothing in an add. */
export interface GatherCommand {
  readonly kind: "copyRowsMulti" | "addRowsMulti";
  readonly target: Submatrix;
  readonly sources: RowLocations;
  readonly alpha: number;
}

/** (location i) = or += alpha·source[i]. Rows that no location names are left alone. Only an add may repeat one. */
export interface ScatterCommand {
  readonly kind: "copyToRowsMulti" | "addToRowsMulti";
  readonly targets: RowLocations;
  readonly source: Submatrix;
  readonly alpha: number;
}

/** target[i] += alpha·(the sum of the rows of `source` in range i). */
export interface RowRangesCommand {
  readonly kind: "addRowRanges";
  readonly target: Submatrix;
  readonly source: Submatrix;
  readonly ranges: RowRanges;
  readonly alpha: number;
}

/**
 * Overwrites `target` with the caller's rows for a node, or with the derivative of an output.
 * If its matrix is not allocated, `target` must be all of it, and this allocates it.
 */
export interface AcceptInputCommand {
  readonly kind: "acceptInput";
  readonly node: string;
  readonly derivative: boolean;
  readonly target: Submatrix;
}

/** Hands the caller a copy of a node's rows, or of the derivative of an input. The matrix need never be deallocated. */
export interface ProvideOutputCommand {
  readonly kind: "provideOutput";
  readonly node: string;
  readonly derivative: boolean;
  readonly source: Submatrix;
}

/** The optimiser removes a plain no-op and keeps the others. A marker divides forward from backward. */
export interface NoOperationCommand {
  readonly kind: "noOperation" | "noOperationPermanent" | "noOperationMarker";
}

/** A goto is the last command, and jumps back to the label of the same name. */
export interface JumpCommand {
  readonly kind: "label" | "goto";
  readonly label: string;
}

/** One instruction of the machine, told apart by `kind`. */
export type Command =
  | LifetimeCommand
  | SwapCommand
  | CompressCommand
  | SetConstantCommand
  | PropagateCommand
  | BackpropCommand
  | BlockCommand
  | RowsCommand
  | GatherCommand
  | ScatterCommand
  | RowRangesCommand
  | AcceptInputCommand
  | ProvideOutputCommand
  | NoOperationCommand
  | JumpCommand;

/** Commands, run in order, and the matrices that they name by position. */
export interface Computation {
  /** Their sizes, and what they hold. */
  readonly matrices: readonly MatrixInfo[];
  /** `checkComputation` says whether they are valid. */
  readonly commands: readonly Command[];
  /** How its components behave; test mode throughout if absent. */
  readonly mode?: Mode;
}

export const TEST_MODE: Mode = { batchNorm: "test", dropout: "test" };

export function isMode(mode: Mode): boolean {
  return [mode?.batchNorm, mode?.dropout].every((setting) => setting === "test" || setting === "train");
}

/** All of `matrices[matrix]`, as a submatrix. */
export function wholeMatrix(matrices: readonly MatrixInfo[], matrix: number): Submatrix {
  const { rows, cols } = matrices[matrix];
  return { matrix, rowOffset: 0, rows, colOffset: 0, cols };
}

/** The `rows` rows of a submatrix that start at its row `offset`. */
export function rowRange(submatrix: Submatrix, offset: number, rows: number): Submatrix {
  if (offset === 0 && rows === submatrix.rows) return submatrix;
  return { ...submatrix, rowOffset: submatrix.rowOffset + offset, rows };
}

/** The `cols` columns of a submatrix that start at its column `offset`. */
export function columnRange(submatrix: Submatrix, offset: number, cols: number): Submatrix {
  if (offset === 0 && cols === submatrix.cols) return submatrix;
  return { ...submatrix, colOffset: submatrix.colOffset + offset, cols };
}
