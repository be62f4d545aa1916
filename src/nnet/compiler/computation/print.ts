import type { RowIndexes } from "../../base/indexes.js";
import type { BackpropCommand, Command, Computation, MatrixInfo, RowLocations, Submatrix } from "./computation.js";

/** Longer lists are cut short. */
const MAX_LISTED = 6;

/**
 * A listing of the matrices and then the commands, one to a line, each after its number. Ranges exclude their end, and
 * long lists are cut short. It is for people to read, and the wording may change.
 */
export function formatComputation({ matrices, commands }: Computation): string {
  return [
    ...matrices.map((matrix, m) => `m${m}: ${formatMatrix(matrix)}`),
    ...commands.map((command, c) => `c${c}: ${formatCommand(command, matrices)}`),
  ].join("\n");
}

/** One matrix as `formatComputation` lists it, without its number: its size, and which rows of which node it holds. */
export function formatMatrix({ rows, cols, label }: MatrixInfo): string {
  if (!label) return `${rows}×${cols}`;
  return `${rows}×${cols} ${formatName(label.name, label.derivative)}${formatIndexes(label.indexes)}`;
}

/** A prime marks a derivative. Names come from files, so an unusual one is quoted and escaped. */
function formatName(name: string, derivative = false): string {
  const spellOut = (character: string) => `\\u{${character.codePointAt(0)?.toString(16)}}`;
  const plain = /^[\p{L}\p{N}_.-]+$/u.test(name) ? name : JSON.stringify(name).replace(/\p{C}/gu, spellOut);
  return derivative ? `${plain}'` : plain;
}

function formatIndexes(indexes: RowIndexes): string {
  let text = "";
  for (const name of ["n", "t", "x"] as const) {
    const values = Int32Array.from(new Set(indexes[name])).sort();
    if (name !== "x" || values.some((x) => x !== 0)) text += ` ${name}=${formatSet(values)}`;
  }
  return text;
}

/** Ascending values, as start:end or start:end:step where they are evenly spaced. */
function formatSet(values: Int32Array): string {
  if (values.length === 1) return `${values[0]}`;
  const step = values[1] - values[0];
  if (values.every((value, i) => value === values[0] + i * step)) {
    return `${values[0]}:${values[values.length - 1] + 1}${step === 1 ? "" : `:${step}`}`;
  }
  return `{${formatList(values.length, (i) => `${values[i]}`)}}`;
}

function formatList(length: number, item: (i: number) => string): string {
  if (length <= MAX_LISTED) return Array.from({ length }, (_, i) => item(i)).join(" ");
  return `${formatList(MAX_LISTED - 1, item)} … ${item(length - 1)}`;
}

function formatMemo(memo?: number): string {
  return memo === undefined ? "" : ` memo ${memo}`;
}

/** One command as `formatComputation` lists it, without its number. `matrices` are those of its computation. */
export function formatCommand(command: Command, matrices: readonly MatrixInfo[]): string {
  const operand = (submatrix: Submatrix) => formatOperand(submatrix, matrices);
  const locations = ({ submatrices, which, rows }: RowLocations) =>
    `rows (${formatList(which.length, (i) => (which[i] < 0 ? "-" : `${operand(submatrices[which[i]])}@${rows[i]}`))})`;
  switch (command.kind) {
    case "allocate":
    case "deallocate":
    case "decompress":
      return `${command.kind} m${command.matrix}`;
    case "swap":
      return `swap m${command.matrix} m${command.other}`;
    case "compress":
      return `compress m${command.matrix} to ${command.format}, range ${command.range}`;
    case "setConstant":
      return `${operand(command.target)} = ${command.value}`;
    case "propagate": {
      const input = command.input ? operand(command.input) : "";
      const call = `${formatName(command.component.name)}(${input})`;
      return `${operand(command.output)} = ${call}${formatMemo(command.memo)}`;
    }
    case "backprop":
    case "backpropNoModelUpdate":
      return formatBackprop(command, operand);
    case "matrixCopy":
    case "matrixAdd":
      return assignment(command, operand(command.target), operand(command.source));
    case "copyRows":
    case "addRows": {
      const { indexes } = command;
      const rows = formatList(indexes.length, (i) => (indexes[i] < 0 ? "-" : `${indexes[i]}`));
      return assignment(command, operand(command.target), `${operand(command.source)} rows (${rows})`);
    }
    case "copyRowsMulti":
    case "addRowsMulti":
      return assignment(command, operand(command.target), locations(command.sources));
    case "copyToRowsMulti":
    case "addToRowsMulti":
      return assignment(command, locations(command.targets), operand(command.source));
    case "addRowRanges": {
      const { starts, ends } = command.ranges;
      const ranges = formatList(starts.length, (i) => (starts[i] === ends[i] ? "-" : `${starts[i]}:${ends[i]}`));
      return assignment(command, operand(command.target), `${operand(command.source)} sums (${ranges})`);
    }
    case "acceptInput":
      return `${operand(command.target)} = accept ${formatName(command.node, command.derivative)}`;
    case "provideOutput":
      return `provide ${formatName(command.node, command.derivative)} = ${operand(command.source)}`;
    case "noOperation":
      return "no-op";
    case "noOperationPermanent":
      return "no-op, permanent";
    case "noOperationMarker":
      return "marker";
    case "label":
    case "goto":
      return `${command.kind} ${formatName(command.label)}`;
  }
}

function formatBackprop(command: BackpropCommand, operand: (submatrix: Submatrix) => string): string {
  const { kind, component, input, output, outputDeriv, inputDeriv, memo } = command;
  const results = [inputDeriv && operand(inputDeriv), kind === "backprop" && "gradient"].filter(Boolean);
  const operands = [
    operand(outputDeriv),
    input && `input ${operand(input)}`,
    output && `output ${operand(output)}`,
  ].filter(Boolean);
  const call = `${formatName(component.name, true)}(${operands.join(", ")})${formatMemo(memo)}`;
  return results.length > 0 ? `${results.join(", ")} = ${call}` : call;
}

function formatOperand(
  { matrix, rowOffset, rows, colOffset, cols }: Submatrix,
  matrices: readonly MatrixInfo[],
): string {
  const whole = matrices[matrix];
  const rowPart = rows === whole.rows ? ":" : `${rowOffset}:${rowOffset + rows}`;
  if (cols !== whole.cols) return `m${matrix}[${rowPart}, ${colOffset}:${colOffset + cols}]`;
  return rows === whole.rows ? `m${matrix}` : `m${matrix}[${rowPart}]`;
}

function assignment({ kind, alpha }: { kind: string; alpha: number }, target: string, source: string): string {
  return `${target} ${/add/i.test(kind) ? "+=" : "="} ${alpha === 1 ? "" : `${alpha}·`}${source}`;
}
