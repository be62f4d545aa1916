/** An utterance's output is computed a piece at a time, so that a long one need never be in memory whole. */

import type { View } from "../../../ops/view.js";
import type { Tensor } from "../../../tensor/tensor.js";
import type { Ivectors } from "../inputs.js";

/** The inputs of one utterance, and how its output is to be divided. */
export interface Utterance {
  readonly features: View;
  readonly ivectors: Ivectors | undefined;
  /** The rows of the whole output. */
  readonly rows: number;
  /** The least rows in a piece, but for the last. Pieces end between runs of a plan, so this never changes a value. */
  readonly pieceRows: number;
}

/** Consecutive rows of the output, not yet computed. Each piece must be filled before the next is asked for. */
export interface Piece {
  readonly rows: number;
  fill(out: View): void;
}

/** A matrix whose shape is known, and whose rows are computed as they are asked for. */
export interface OutputInPieces {
  readonly rows: number;
  readonly cols: number;
  /** New tensors of consecutive rows, which are the caller's to dispose. */
  readonly pieces: Generator<Tensor, void>;
}
