import { View } from "./launch";
import { gateSigmoid, sigmoidGradient, tanh, tanhGradient } from "./math/exp";
import { madd } from "./common/simd";
import { storeUpTo } from "./common/tails";
import { Lstm, LstmGradient } from "./structs.generated";

/** 2⁻¹⁰⁰ */
const SMALLEST_STATE: f32 = 7.888609052210118e-31;

@inline
function flush(x: v128): v128 {
  return v128.andnot(x, f32x4.lt(f32x4.abs(x), f32x4.splat(SMALLEST_STATE)));
}

@inline
function peephole(weights: View, gate: i32, at: isize): v128 {
  return weights.address == 0 ? f32x4.splat(0) : v128.load(weights.at(gate, 0) + at);
}

@inline
function mask(masks: View, gate: i32, row: i32): v128 {
  return masks.address == 0 ? f32x4.splat(1) : v128.load32_splat(masks.at(row, 0) + 4 * gate);
}

/** The cell, or its gradient, which needs all the same values. `P` is `Lstm` or `LstmGradient`. */
export function lstmRow<P>(p: P, row: i32): void {
  const block = <isize>p.previous.columns * 4;
  const mask0 = mask(p.masks, 0, row), mask1 = mask(p.masks, 1, row), mask2 = mask(p.masks, 2, row);
  for (let at: isize = 0; at < block; at += 16) {
    const gates = p.gates.at(row, 0) + at, out = p.out.at(row, 0) + at, left = block - at;
    const previous = v128.load(p.previous.at(row, 0) + at);
    const w0 = peephole(p.peepholes, 0, at), w1 = peephole(p.peepholes, 1, at), w2 = peephole(p.peepholes, 2, at);

    const i = gateSigmoid(madd<f32>(w0, previous, v128.load(gates)));
    const f = gateSigmoid(madd<f32>(w1, previous, v128.load(gates + block)));
    const g = tanh<f32>(v128.load(gates + 2 * block));
    const c = flush(madd<f32>(f32x4.mul(f, mask1), previous, f32x4.mul(f32x4.mul(i, mask0), g)));
    const o = gateSigmoid(madd<f32>(w2, c, v128.load(gates + 3 * block)));
    const h = tanh<f32>(c);
    if (p instanceof Lstm) {
      storeUpTo(out, c, left);
      storeUpTo(out + block, flush(f32x4.mul(f32x4.mul(o, mask2), h)), left);
      continue;
    }

    const outputDeriv = changetype<LstmGradient>(p).outputDeriv.at(row, 0) + at;
    const mDeriv = f32x4.mul(v128.load(outputDeriv + block), mask2);
    const oDeriv = sigmoidGradient<f32>(o, f32x4.mul(mDeriv, h));
    const cDeriv = madd<f32>(oDeriv, w2, f32x4.add(v128.load(outputDeriv), tanhGradient<f32>(h, f32x4.mul(mDeriv, o))));
    const admitted = f32x4.mul(cDeriv, mask0), retained = f32x4.mul(cDeriv, mask1);
    const iDeriv = sigmoidGradient<f32>(i, f32x4.mul(admitted, g));
    const fDeriv = sigmoidGradient<f32>(f, f32x4.mul(retained, previous));
    storeUpTo(out, iDeriv, left);
    storeUpTo(out + block, fDeriv, left);
    storeUpTo(out + 2 * block, tanhGradient<f32>(g, f32x4.mul(admitted, i)), left);
    storeUpTo(out + 3 * block, oDeriv, left);
    storeUpTo(out + 4 * block, madd<f32>(fDeriv, w1, madd<f32>(iDeriv, w0, f32x4.mul(retained, f))), left);
  }
}

/** An item is one row. */
export function lstm(p: Lstm, start: i32, end: i32, workspace: usize): void {
  for (let row = start; row < end; row++) lstmRow<Lstm>(p, row);
}
