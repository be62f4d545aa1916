import { ArgumentError, LimitError } from "../../../base/errors.js";
import { MAX_REQUEST_ROWS, type RowIndexes } from "../../base/indexes.js";
import type { Mode } from "../../components/core/component.js";
import type { Network } from "../../model/network.js";
import { isMode, TEST_MODE } from "../computation/computation.js";
import { checkNetwork } from "../graph/check-network.js";

/** The rows of one node that the caller supplies or wants, in the order of the caller's matrix. */
export interface NodeRows {
  /** The node's name. */
  readonly node: string;
  /** Which sequence and frame each row is, as `frameIndexes` gives them. */
  readonly indexes: RowIndexes;
  /** For an input, that its derivative is wanted. For an output, that its derivative will be supplied. */
  readonly derivative?: boolean;
  /** @internal Skips the check of rows times fan-in, for a segment of a request that has passed it. */
  readonly withinLimit?: boolean;
}

/** What to compute. `frameRequest` makes the usual kind. */
export interface ComputationRequest {
  /** The rows that will be supplied, of any nodes but dim-range and output nodes. */
  readonly inputs: readonly NodeRows[];
  /** The rows that are wanted, of any nodes. There must be at least one. */
  readonly outputs: readonly NodeRows[];
  /** Whether backward adds to the gradients of the parameters: of all components, or of those named. */
  readonly modelDerivative?: boolean | readonly string[];
  /** Whether batch-norm and dropout behave as in training. By default, neither does. */
  readonly mode?: Mode;
}

/** Keeps times, with any context added, inside 32 bits. */
export const MAX_TIME = 2 ** 30;

/** A column with more runs than this is too irregular for run-length coding to pay. */
const MOST_RUNS = 4096;

/** Far fewer arguments than would overflow the stack. */
const CODES_PER_CALL = 4096;

export function checkRequest(network: Network, request: ComputationRequest): void {
  checkNetwork(network);
  const { inputs, outputs, modelDerivative, mode } = request ?? {};
  if (!Array.isArray(inputs) || !Array.isArray(outputs) || outputs.length === 0) {
    throw new ArgumentError("A request needs an array of inputs and an array of at least one output");
  }
  for (const ports of [inputs, outputs]) {
    const names = new Set<string>();
    for (const port of ports) {
      if (typeof port?.node !== "string") throw new ArgumentError("Each input and output of a request needs a `node`");
      if (names.has(port.node)) throw new ArgumentError(`The request lists node "${port.node}" twice`);
      names.add(port.node);
      checkIndexes(port);
    }
  }
  if (modelDerivative && typeof modelDerivative !== "boolean") {
    if (!Array.isArray(modelDerivative)) throw new ArgumentError("modelDerivative is a boolean or an array of names");
    const unknown = modelDerivative.find((name) => !network.components.has(name));
    if (unknown !== undefined) throw new ArgumentError(`modelDerivative names "${unknown}", which is not a component`);
  }
  if (modelDerivative && !outputs.some(({ derivative }) => derivative)) {
    throw new ArgumentError("modelDerivative needs an output with `derivative: true` to start from");
  }
  if (mode && !isMode(mode)) {
    throw new ArgumentError('A mode needs both `batchNorm` and `dropout`, each "test" or "train"');
  }
}

/** Equal for equal requests, and only for them. */
export function requestKey({ inputs, outputs, modelDerivative = false, mode = TEST_MODE }: ComputationRequest): string {
  const describe = ({ node, derivative = false, indexes: { n, t, x } }: NodeRows) => {
    const lag = Math.max(1, n.indexOf(n[0], 1));
    return `${JSON.stringify(node)} ${derivative} ${lag} ${runLengths(n, lag)} ${runLengths(t, lag)} ${runLengths(x, lag)}`;
  };
  return [mode.batchNorm, mode.dropout, JSON.stringify(modelDerivative), inputs.length]
    .concat([...inputs, ...outputs].map(describe))
    .join(" ");
}

/**
 * Run-length codes the differences between entries `lag` rows apart, which is the distance between two frames of one
 * sequence. That loses nothing, and a regular batch comes to a few runs.
 */
function runLengths(column: Int32Array, lag: number): string {
  const differenceAt = (row: number) => (row < lag ? column[row] : column[row] - column[row - lag]);
  const found: (number | string)[] = [];
  for (let start = 0, end = 1; start < column.length; start = end++) {
    if (found.length === MOST_RUNS) return verbatim(column);
    const difference = differenceAt(start);
    while (end < column.length && differenceAt(end) === difference) end++;
    found.push(end - start > 1 ? `${difference}*${end - start}` : difference);
  }
  return found.join();
}

/** A column's bytes as a string, which is far quicker to make than digits. */
function verbatim({ buffer, byteOffset, length }: Int32Array): string {
  const codes = new Uint16Array(buffer, byteOffset, 2 * length);
  let text = `${length}:`;
  for (let start = 0; start < codes.length; start += CODES_PER_CALL) {
    text += Reflect.apply(String.fromCharCode, undefined, codes.subarray(start, start + CODES_PER_CALL));
  }
  return text;
}

function checkIndexes({ node, indexes }: NodeRows): void {
  const columns = [indexes?.n, indexes?.t, indexes?.x];
  if (
    !columns.every((column) => column instanceof Int32Array && column.length > 0 && column.length === indexes.t.length)
  ) {
    throw new ArgumentError(`The indexes of "${node}" must be Int32Arrays n, t and x of one length, and not empty`);
  }
  if (indexes.t.length > MAX_REQUEST_ROWS) {
    throw new LimitError(`The request has ${indexes.t.length} rows of "${node}"; the limit is ${MAX_REQUEST_ROWS}`);
  }
  const { n, t } = indexes;
  for (let row = 0; row < t.length; row++) {
    if (n[row] < 0) throw new ArgumentError(`Row ${row} of "${node}" has n=${n[row]}, but sequences count from 0`);
    if (Math.abs(t[row]) > MAX_TIME) {
      throw new LimitError(`The times of "${node}" must lie within ±${MAX_TIME}`);
    }
  }
}
