/** What decoding needs to know of a transition model. Each array is indexed by transition id, and its entry 0 is unused. */
export interface Transitions {
  /** The column of the network's output that scores it. */
  readonly pdf: Int32Array;
  readonly phone: Int32Array;
  /** 1 if it stays in its HMM state. */
  readonly isSelfLoop: Uint8Array;
  /** 1 if it leads to the last state of its phone. */
  readonly isFinal: Uint8Array;
}
