import type { Utterance } from "../recognizer/transcript.js";
import type { Hint } from "../vocabulary/vocabulary.js";

/** An utterance, or the start of one. Each result that is not final replaces the one before, and may have no words. */
export interface Heard extends Utterance {
  /** Whether the utterance has ended, so that its words will not change. */
  readonly isFinal: boolean;
}

/** Live recognition. Loop over it once, with `for await`. Leaving the loop releases the microphone. */
export interface Listening extends AsyncIterable<Heard> {
  /** Replaces the hints, from the next utterance on. If they are refused it rejects, and the old ones stay. */
  setHints(hints: readonly Hint[]): Promise<void>;
  /** Releases the microphone. The loop ends after the last words. */
  stop(): void;
}
