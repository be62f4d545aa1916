/** Sequences of transition ids as a trie, so that extending one copies nothing and equal ones are one object. */
export class Alignment {
  readonly frames: number;
  readonly #previous: Alignment;
  readonly #transitionId: number;
  readonly #sibling: Alignment | undefined;
  #child: Alignment | undefined;

  /** With no arguments, the empty sequence of a new trie. */
  constructor(previous?: Alignment, transitionId = 0) {
    this.frames = previous ? previous.frames + 1 : 0;
    this.#previous = previous ?? this;
    this.#transitionId = transitionId;
    this.#sibling = previous ? previous.#child : undefined;
  }

  /** Transition id 0 adds nothing. */
  extended(transitionId: number): Alignment {
    if (transitionId === 0) return this;
    for (let child = this.#child; child; child = child.#sibling) {
      if (child.#transitionId === transitionId) return child;
    }
    this.#child = new Alignment(this, transitionId);
    return this.#child;
  }

  commonPrefix(other: Alignment): Alignment {
    let one: Alignment = this;
    while (one !== other) {
      if (one.frames > other.frames) one = one.#previous;
      else other = other.#previous;
    }
    return one;
  }

  /** Whether the two, which have one length, agree from this frame on. */
  agreesFrom(frame: number, other: Alignment): boolean {
    for (let one: Alignment = this; one.frames > frame; one = one.#previous, other = other.#previous) {
      if (one.#transitionId !== other.#transitionId) return false;
    }
    return true;
  }

  transitionIdsFrom(frame: number): number[] {
    const ids: number[] = [];
    for (let at: Alignment = this; at.frames > frame; at = at.#previous) ids.push(at.#transitionId);
    return ids.reverse();
  }
}
