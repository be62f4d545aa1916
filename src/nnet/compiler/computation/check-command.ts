/** The checks on one command by itself. It may be hand-made, so even the types of its fields are checked. */

import { describe } from "../../../base/describe.js";
import type { RowIndexes } from "../../base/indexes.js";
import type { Component, ComponentRows, Mode, RowLinks } from "../../components/core/component.js";
import {
  type BackpropCommand,
  type Command,
  type MatrixInfo,
  type PropagateCommand,
  type RowLocations,
  rowRange,
  type Submatrix,
} from "./computation.js";
import { forEachOperand, inPlaceOperands, overlap, sameSubmatrix } from "./operands.js";
import { traitsOf } from "./traits.js";

/** A broken rule. `checkComputation` turns it into a `ComputationError` that names the matrix or command. */
export class Fault extends Error {}

export function demand(condition: unknown, complaint: string): asserts condition {
  if (!condition) throw new Fault(complaint);
}

const COMPRESSED_FORMATS = ["int8", "uint8", "int16", "uint16"];

/** Rows and columns are counted in Int32Arrays. */
export const MAX_EXTENT = 2 ** 31 - 1;

export function demandMatrix(matrix: MatrixInfo): void {
  demandObject(matrix, "it");
  demandInteger(matrix.rows, "rows", 1, MAX_EXTENT);
  demandInteger(matrix.cols, "cols", 1, MAX_EXTENT);
  if (matrix.label === undefined) return;
  demandObject(matrix.label, "label");
  demandType(matrix.label.name, "label.name", "string");
  demandIndexes(matrix.label.indexes, "label.indexes", matrix.rows);
}

export class CommandChecker {
  readonly #matrices: readonly MatrixInfo[];
  readonly #mode: Mode;

  constructor(matrices: readonly MatrixInfo[], mode: Mode) {
    this.#matrices = matrices;
    this.#mode = mode;
  }

  check(command: Command): void {
    demandObject(command, "it");
    this.#checkFields(command);
    this.#checkOverlaps(command);
  }

  #checkFields(command: Command): void {
    switch (command.kind) {
      case "allocate":
      case "deallocate":
      case "decompress":
        this.#matrix(command.matrix, "matrix");
        break;
      case "swap":
        demandSize(this.#matrix(command.other, "other"), "other", this.#matrix(command.matrix, "matrix"));
        demand(command.matrix !== command.other, "it swaps a matrix with itself");
        break;
      case "compress":
        this.#matrix(command.matrix, "matrix");
        demand(COMPRESSED_FORMATS.includes(command.format), `format must be one of ${COMPRESSED_FORMATS.join(", ")}`);
        demand(Number.isFinite(command.range) && command.range >= 0, "range must be a number, 0 or more");
        break;
      case "setConstant":
        this.#operand(command.target, "target");
        demandType(command.value, "value", "number");
        break;
      case "propagate":
        this.#checkPropagate(command);
        break;
      case "backprop":
      case "backpropNoModelUpdate":
        this.#checkBackprop(command);
        break;
      case "matrixCopy":
      case "matrixAdd":
        this.#operand(command.source, "source", this.#operand(command.target, "target"));
        demandAlpha(command.alpha);
        break;
      case "copyRows":
      case "addRows": {
        const { rows, cols } = this.#operand(command.target, "target");
        const source = this.#operand(command.source, "source", { cols });
        demandTable(command.indexes, "indexes", rows, -1, source.rows - 1);
        demandAlpha(command.alpha);
        break;
      }
      case "copyRowsMulti":
      case "addRowsMulti":
        this.#checkLocations(command.sources, "sources", this.#operand(command.target, "target"));
        demandAlpha(command.alpha);
        break;
      case "copyToRowsMulti":
      case "addToRowsMulti":
        this.#checkLocations(command.targets, "targets", this.#operand(command.source, "source"));
        if (command.kind === "copyToRowsMulti") demandDistinct(command.targets);
        demandAlpha(command.alpha);
        break;
      case "addRowRanges": {
        const { rows, cols } = this.#operand(command.target, "target");
        const source = this.#operand(command.source, "source", { cols });
        demandObject(command.ranges, "ranges");
        const { starts, ends } = command.ranges;
        demandTable(starts, "ranges.starts", rows, -1, source.rows);
        demandTable(ends, "ranges.ends", rows, -1, source.rows);
        const wrong = starts.findIndex((start, row) => start !== ends[row] && (start < 0 || start > ends[row]));
        demand(wrong < 0, `range ${wrong} runs from ${starts[wrong]} to ${ends[wrong]}`);
        demandAlpha(command.alpha);
        break;
      }
      case "acceptInput":
      case "provideOutput":
        demandType(command.node, "node", "string");
        demandType(command.derivative, "derivative", "boolean");
        if (command.kind === "acceptInput") this.#operand(command.target, "target");
        else this.#operand(command.source, "source");
        break;
      case "label":
      case "goto":
        demandType(command.label, "label", "string");
        break;
      case "noOperation":
      case "noOperationPermanent":
      case "noOperationMarker":
        break;
      default:
        throw new Fault(`there is no kind of command called ${describe((command satisfies never as Command).kind)}`);
    }
  }

  #checkPropagate({ component, rows, input, output, memo }: PropagateCommand): void {
    demandComponent(component);
    const outputRows = this.#operand(output, "output", { cols: component.outputDim }).rows;
    if (input !== undefined) this.#operand(input, "input", { cols: component.inputDim });
    demandComponentRows(component, rows, outputRows, input?.rows ?? 0);
    if (memo !== undefined) demandInteger(memo, "memo", 0, MAX_EXTENT);
  }

  #checkBackprop({ kind, component, rows, input, output, outputDeriv, inputDeriv, memo }: BackpropCommand): void {
    demandComponent(component);
    this.#operand(outputDeriv, "outputDeriv", { cols: component.outputDim });
    if (output !== undefined) this.#operand(output, "output", outputDeriv);
    if (input !== undefined) this.#operand(input, "input", { cols: component.inputDim });
    if (inputDeriv !== undefined) this.#operand(inputDeriv, "inputDeriv", input ?? { cols: component.inputDim });
    demandComponentRows(component, rows, outputDeriv.rows, (input ?? inputDeriv)?.rows);
    if (memo !== undefined) demandInteger(memo, "memo", 0, MAX_EXTENT);

    const traits = traitsOf(component, this.#mode);
    const needsInput = kind === "backprop" ? traits.backpropNeedsInput : traits.inputDerivNeedsInput;
    demand(input || !needsInput || rows.links?.rows.length === 0, `${describe(component.name)} needs its input`);
    demand(output || !traits.backpropNeedsOutput, `${describe(component.name)} needs its output`);
    demand(memo !== undefined || !traits.usesMemo, `${describe(component.name)} needs a memo from its propagate`);
  }

  /** What a command writes may not overlap what it reads, unless the two are one rectangle and it can work in place. */
  #checkOverlaps(command: Command): void {
    const inPlace = inPlaceOperands(command, this.#mode)?.source;
    const reads: Submatrix[] = [];
    forEachOperand(command, (operand, access) => {
      if (access === "read") reads.push(operand);
      else {
        const clashes = reads.filter((read) => overlap(read, operand));
        const allowed = clashes.length === 1 && clashes[0] === inPlace && sameSubmatrix(inPlace, operand);
        demand(clashes.length === 0 || allowed, `it reads and writes overlapping parts of m${operand.matrix}`);
      }
    });
  }

  #checkLocations(locations: RowLocations, name: string, { rows: count, cols }: Submatrix): void {
    demandObject(locations, name);
    const { submatrices, which, rows } = locations;
    demand(Array.isArray(submatrices), `${name}.submatrices must be an array`);
    for (const [i, submatrix] of submatrices.entries()) this.#operand(submatrix, `${name}.submatrices[${i}]`, { cols });
    demandTable(which, `${name}.which`, count, -1, submatrices.length - 1);
    demandTable(rows, `${name}.rows`, count, -1, MAX_EXTENT);
    const wrong = rows.findIndex((row, i) => (which[i] < 0 ? row >= 0 : row < 0 || row >= submatrices[which[i]].rows));
    demand(wrong < 0, `${name} has no row ${rows[wrong]} in submatrix ${which[wrong]}, for row ${wrong}`);
  }

  #matrix(matrix: number, name: string): MatrixInfo {
    demandInteger(matrix, name, 0, this.#matrices.length - 1);
    return this.#matrices[matrix];
  }

  #operand(operand: Submatrix, name: string, size?: Size): Submatrix {
    demandObject(operand, name);
    const whole = this.#matrix(operand.matrix, `${name}.matrix`);
    demandInteger(operand.rowOffset, `${name}.rowOffset`, 0, whole.rows - 1);
    demandInteger(operand.colOffset, `${name}.colOffset`, 0, whole.cols - 1);
    demandInteger(operand.rows, `${name}.rows`, 1, whole.rows - operand.rowOffset);
    demandInteger(operand.cols, `${name}.cols`, 1, whole.cols - operand.colOffset);
    if (size) demandSize(operand, name, size);
    return operand;
  }
}

interface Size {
  readonly rows?: number;
  readonly cols: number;
}

function demandSize(actual: Size, name: string, { rows = actual.rows, cols }: Size): void {
  demand(actual.rows === rows && actual.cols === cols, `${name} is ${actual.rows}×${actual.cols}, not ${rows}×${cols}`);
}

export function isComponent(component: Component): boolean {
  const hasMethods = typeof component?.forward === "function" && typeof component.backward === "function";
  return hasMethods && typeof component.name === "string";
}

function demandComponent(component: Component): void {
  demand(isComponent(component), "component must be one of a network's components");
}

/** `inputRows` is absent for a backprop that names no input. */
function demandComponentRows(component: Component, rows: ComponentRows, outputRows: number, inputRows?: number): void {
  demandObject(rows, "rows");
  demandIndexes(rows.indexes, "rows.indexes", outputRows);
  if (component.visitInputs) {
    demand(rows.links, `${describe(component.name)} needs rows.links`);
    demandLinks(component, rows.indexes, rows.links, inputRows ?? MAX_EXTENT);
  } else {
    demand(rows.links === undefined, `${describe(component.name)} works row by row, and takes no rows.links`);
    demand((inputRows ?? outputRows) === outputRows, `it has ${inputRows} input rows for ${outputRows} output rows`);
  }
}

/** Each row's links must be some of the inputs that the component names, in order, with all that it requires. */
function demandLinks(component: Component, { t, x }: RowIndexes, links: RowLinks, inputRows: number): void {
  const { starts, rows, slots } = links;
  demandTable(starts, "rows.links.starts", t.length + 1, 0, MAX_EXTENT);
  demand(starts[0] === 0, "rows.links.starts must begin with 0");
  demandTable(rows, "rows.links.rows", starts[t.length], 0, inputRows - 1);
  demandTable(slots, "rows.links.slots", starts[t.length], 0, MAX_EXTENT);
  for (let row = 0; row < t.length; row++) {
    let entry = starts[row];
    let slot = 0;
    component.visitInputs?.(t[row], x[row], (_t, _x, required) => {
      if (entry < starts[row + 1] && slots[entry] === slot) entry++;
      else if (required) throw new Fault(`rows.links lacks input ${slot} of row ${row}, which is required`);
      slot++;
    });
    if (entry !== starts[row + 1])
      throw new Fault(`rows.links has inputs for row ${row} that are unknown or out of order`);
    if (slot > 0 && entry === starts[row]) throw new Fault(`rows.links has no inputs for row ${row}`);
  }
}

function demandDistinct({ submatrices, which, rows }: RowLocations): void {
  const written = new Map<string, Submatrix[]>();
  which.forEach((target, i) => {
    if (target < 0) return;
    const row = rowRange(submatrices[target], rows[i], 1);
    const key = `row ${row.rowOffset} of m${row.matrix}`;
    const earlier = written.get(key) ?? [];
    demand(!earlier.some((other) => overlap(other, row)), `it copies to ${key} twice`);
    written.set(key, [...earlier, row]);
  });
}

function demandIndexes(indexes: RowIndexes, name: string, rows: number): void {
  demandObject(indexes, name);
  for (const column of ["n", "t", "x"] as const) {
    demandTable(indexes[column], `${name}.${column}`, rows, column === "n" ? 0 : -MAX_EXTENT, MAX_EXTENT);
  }
}

function demandTable(table: Int32Array, name: string, length: number, least: number, greatest: number): void {
  demand(table instanceof Int32Array, `${name} must be an Int32Array`);
  demand(table.length === length, `${name} has ${table.length} entries, not ${length}`);
  for (let i = 0; i < length; i++) {
    if (table[i] < least || table[i] > greatest) demandInteger(table[i], `${name}[${i}]`, least, greatest);
  }
}

function demandInteger(value: number, name: string, least: number, greatest: number): void {
  if (Number.isInteger(value) && value >= least && value <= greatest) return;
  throw new Fault(`${name} must be an integer from ${least} to ${greatest}, not ${describe(value)}`);
}

function demandAlpha(alpha: number): void {
  if (!Number.isFinite(alpha)) throw new Fault(`alpha must be a finite number, not ${describe(alpha)}`);
}

function demandObject(value: unknown, name: string): void {
  if (typeof value !== "object" || value === null) throw new Fault(`${name} must be an object, not ${describe(value)}`);
}

function demandType(value: unknown, name: string, type: "string" | "number" | "boolean"): void {
  if (typeof value !== type) throw new Fault(`${name} must be a ${type}, not ${describe(value)}`);
}
