/** Kaldi's rules for when an utterance has ended. */

/** A rule holds when all its conditions do. Times are in seconds. */
export interface EndpointRule {
  readonly mustContainNonsilence: boolean;
  readonly minTrailingSilence: number;
  readonly maxRelativeCost: number;
  readonly minUtteranceLength: number;
}

/** An utterance so far. */
export interface UtteranceProgress {
  readonly frames: number;
  /** How many of the best path's last frames are in silence phones. */
  readonly trailingSilenceFrames: number;
  readonly finalRelativeCost: number;
}

/** Whether any of the rules holds. `frameSeconds` is the time between two rows of scores. */
export function isEndpoint(rules: readonly EndpointRule[], progress: UtteranceProgress, frameSeconds: number): boolean {
  const { frames, trailingSilenceFrames, finalRelativeCost } = progress;
  // In float32, as Kaldi compares them: a threshold is often a whole number of frames, so rounding decides.
  const lasts = (count: number, seconds: number) =>
    Math.fround(count * Math.fround(frameSeconds)) >= Math.fround(seconds);
  const holds = (rule: EndpointRule) =>
    (frames > trailingSilenceFrames || !rule.mustContainNonsilence) &&
    lasts(trailingSilenceFrames, rule.minTrailingSilence) &&
    finalRelativeCost <= rule.maxRelativeCost &&
    lasts(frames, rule.minUtteranceLength);
  return frames > 0 && rules.some(holds);
}
