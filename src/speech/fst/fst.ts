/** Weighted transducers in the tropical semiring, as flat arrays that the search can take as they are. */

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
      readonly grammar: Fst;
    };

/** The same words as floats, for reading the weights of `Fst.arcs`. */
export function floatsOf({ buffer, byteOffset, length }: Int32Array): Float32Array {
  return new Float32Array(buffer, byteOffset, length);
}
