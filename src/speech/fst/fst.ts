/** Weighted transducers in the tropical semiring, as flat arrays that the search can take as they are. */

import { FormatError, LimitError } from "../../base/errors.js";
import { MAX_LABEL } from "./limits.js";

/** The words of one arc in `Fst.arcs`. Label 0 is epsilon, and the weight is the bits of a float32 cost. */
export const ARC = { input: 0, output: 1, weight: 2, next: 3, words: 4 } as const;

export interface Fst {
  readonly start: number;
  /** The cost of ending in each state, or Infinity. */
  readonly finals: Float32Array;
  /** The arcs of state s are those from firstArc[s] up to firstArc[s + 1]. */
  readonly firstArc: Int32Array;
  readonly arcs: Int32Array;
}

/**
 * A backoff model, whose states are histories. They form a tree that is numbered breadth first: state 0 is the empty
 * history, and a child adds one older word to its parent, to which it backs off. An arc has only a word and a cost. It
 * leads to the longest history in the tree that the word and the words before it make.
 */
export interface NgramFst extends Pick<Fst, "start" | "finals"> {
  readonly parents: Int32Array;
  readonly backoffCosts: Float32Array;
  /** The children of state s are those from firstChild[s] up to firstChild[s + 1], sorted by `oldestWord`. */
  readonly firstChild: Int32Array;
  readonly oldestWord: Int32Array;
  /** For each word: the history that has it alone, or 0. */
  readonly wordStates: Int32Array;
  /** The `words` and `costs` of state s are those from firstNgram[s] up to firstNgram[s + 1], sorted by word. */
  readonly firstNgram: Int32Array;
  readonly words: Int32Array;
  readonly costs: Float32Array;
}

export function isNgram(fst: Fst | NgramFst): fst is NgramFst {
  return "firstNgram" in fst;
}

/** For each state of a transducer, the output labels that can come next: those reached over arcs that output nothing. */
export interface Lookahead {
  /** The intervals of state s are those from firstInterval[s] up to firstInterval[s + 1], in ascending order. */
  readonly firstInterval: Int32Array;
  /** Two numbers for each: its first label, and the label after its last. */
  readonly intervals: Int32Array;
  /** The label that stands for reaching a final state. */
  readonly finalLabel: number;
}

/** From transition ids to words. It has been checked: states and labels are in range, and no cycle takes no frame. */
export type DecodingGraph =
  | { readonly kind: "static"; readonly hclg: Fst }
  | {
      readonly kind: "composed";
      /** Its output labels are the input labels of `grammar`. Its disambiguation symbols have become epsilons. */
      readonly hcl: Fst;
      readonly lookahead: Lookahead;
      /** Each state's arcs are sorted by input label, so that backoff arcs, whose input is epsilon, come first. */
      readonly grammar: Fst | NgramFst;
    };

/** The same words as floats, for reading the weights of `Fst.arcs`. */
export function floatsOf({ buffer, byteOffset, length }: Int32Array): Float32Array {
  return new Float32Array(buffer, byteOffset, length);
}

/** Real costs are never far below 0. Sums of damaged ones could overflow, and then turn into NaN. */
const LEAST_COST = -1e6;

export function checkCosts(costs: Float32Array, stride = 1): void {
  for (let at = 0; at < costs.length; at += stride) {
    if (!(costs[at] > LEAST_COST)) throw new FormatError(`The FST has a weight of ${costs[at]}`);
  }
}

export function checkLabel(label: number): number {
  if (label < 0) throw new FormatError("An arc of the FST has a negative label");
  if (label > MAX_LABEL) throw new LimitError(`The label ${label} is past the limit of ${MAX_LABEL}`);
  return label;
}
