import type { TransitionModel } from "../../nnet/model/transition-model.js";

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

export function transitionsOf({ topology, states, logProbs: { length } }: TransitionModel): Transitions {
  const hmms = new Map(topology.flatMap((entry) => entry.phones.map((phone) => [phone, entry.states])));
  const [pdf, phone] = [new Int32Array(length), new Int32Array(length)];
  const [isSelfLoop, isFinal] = [new Uint8Array(length), new Uint8Array(length)];
  let id = 1;
  for (const from of states) {
    const hmm = hmms.get(from.phone) ?? [];
    for (const { state } of hmm[from.hmmState].transitions) {
      isSelfLoop[id] = Number(state === from.hmmState);
      isFinal[id] = Number(state === hmm.length - 1);
      pdf[id] = isSelfLoop[id] ? from.selfLoopPdf : from.forwardPdf;
      phone[id++] = from.phone;
    }
  }
  return { pdf, phone, isSelfLoop, isFinal };
}
