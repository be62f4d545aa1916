/** How far above the best a token may cost and still go on: Kaldi's beam, max-active and min-active. */

import { staticList } from "./memory";

/** Kaldi's slack on a beam that max-active or min-active has set. */
const BEAM_DELTA: f32 = 0.5;

export let beam: f32 = 0;
export let latticeBeam: f32 = 0;
let maxActive: u32 = 0;
let minActive: u32 = 0;

const costs = staticList();

export function setPruning(searchBeam: f32, most: u32, least: u32, linkBeam: f32): void {
  beam = searchBeam;
  maxActive = most;
  minActive = least;
  latticeBeam = linkBeam;
}

/** Where to write a frame's costs, less the best of them, for `findCutoff`. */
export function roomForCosts(count: u32): usize {
  costs.length = 0;
  costs.reserve(count + 8, 4);
  costs.length = count;
  // They are counted eight at a time.
  for (let i = count; i < count + 8; i++) store<i32>(costs.data + (i << 2), i32.MAX_VALUE);
  return costs.data;
}

export function findCutoff(): f32 {
  const inBeam = countUpTo(reinterpret<i32>(beam));
  if (inBeam > maxActive) return costOfRank(maxActive, 0, beam);
  if (inBeam > minActive) return beam;
  return costs.length > minActive ? costOfRank(minActive, beam, Infinity) : Infinity;
}

/** The beam for the frame after one with this cutoff. */
@inline
export function adaptedBeam(cutoff: f32): f32 {
  return cutoff == beam ? beam : cutoff + BEAM_DELTA;
}

/** How many of the costs are at most this. Floats that are not negative are ordered as their bits. */
function countUpTo(bits: i32): u32 {
  const bound = i32x4.splat(bits);
  let above = i32x4.splat(0), count: u32 = 0;
  for (let at = costs.data; count < costs.length; at += 32, count += 8) {
    above = i32x4.sub(above, i32x4.add(i32x4.gt_s(v128.load(at), bound), i32x4.gt_s(v128.load(at, 16), bound)));
  }
  above = i32x4.add(above, i32x4.shuffle(above, above, 2, 3, 0, 1));
  return count - i32x4.extract_lane(above, 0) - i32x4.extract_lane(above, 1);
}

/** The cost that has `rank` others before it. Bisection has no branch for each token to mispredict. */
function costOfRank(rank: u32, atLeast: f32, atMost: f32): f32 {
  let low = reinterpret<i32>(atLeast), high = reinterpret<i32>(atMost);
  while (low < high) {
    const middle = low + ((high - low) >> 1);
    if (countUpTo(middle) > rank) high = middle;
    else low = middle + 1;
  }
  return reinterpret<f32>(low);
}
