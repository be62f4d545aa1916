import { CHAIN } from "../../../ops/summation.js";

/**
 * Compensated summation. Terms are added to `low`, and after each chain of them `carry` moves that into `high`, leaving
 * in `low` what the addition rounded off. The sum is high + low.
 */
export const CARRY = /* wgsl */ `
  const CHAIN = ${CHAIN}u;

  struct Carried { high: vec4f, low: vec4f }

  fn carry(high: vec4f, low: vec4f) -> Carried {
    let sum = fencedFour(high + low);
    let isFinite = (bitcast<vec4u>(sum) & vec4(0x7f800000u)) != vec4(0x7f800000u);
    return Carried(sum, select(vec4f(), fencedFour(low - fencedFour(sum - high)), isFinite));
  }
`;
