import type { Mode } from "../nnet/components/component.js";
import type { RowIndexes } from "../nnet/indexes.js";

/** The rows of one node that the caller supplies or wants, in the order of the caller's matrix. */
export interface NodeRows {
  readonly node: string;
  readonly indexes: RowIndexes;
  /** For an input, that its derivative is wanted. For an output, that its derivative will be supplied. */
  readonly derivative?: boolean;
}

/** What to compute. Any node can be an output, and any but a dim-range or output node can be supplied. */
export interface ComputationRequest {
  readonly inputs: readonly NodeRows[];
  readonly outputs: readonly NodeRows[];
  /** Whether backward adds to the gradients of the parameters: of all components, or of those named. */
  readonly modelDerivative?: boolean | readonly string[];
  /** Test mode throughout if absent. */
  readonly mode?: Mode;
}
