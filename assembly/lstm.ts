import { gateSigmoid, sigmoidGradient, tanh, tanhGradient } from "./math/exp";
import { madd } from "./simd";
import { storeUpTo } from "./tails";

/** 2⁻¹⁰⁰ */
const SMALLEST_STATE: f32 = 7.888609052210118e-31;

@inline
function flush(x: v128): v128 {
  return v128.andnot(x, f32x4.lt(f32x4.abs(x), f32x4.splat(SMALLEST_STATE)));
}

/** Each matrix is an address, which is 0 if it is absent, and a row stride. */
@unmanaged
class LstmParameters {
  out: usize;
  outStride: isize;
  gates: usize;
  gatesStride: isize;
  previous: usize;
  previousStride: isize;
  peepholes: usize;
  peepholesStride: isize;
  masks: usize;
  masksStride: isize;
  /** Present for the gradient. */
  outputDeriv: usize;
  outputDerivStride: isize;
  cells: i32;

  @inline peephole(gate: i32, at: isize): v128 {
    return this.peepholes == 0 ? f32x4.splat(0) : v128.load(this.peepholes + gate * this.peepholesStride + at);
  }

  @inline mask(gate: i32, row: i32): v128 {
    return this.masks == 0 ? f32x4.splat(1) : v128.load32_splat(this.masks + row * this.masksStride + 4 * gate);
  }
}

function lstmRow(p: LstmParameters, row: i32): void {
  const block = <isize>p.cells * 4;
  const mask0 = p.mask(0, row), mask1 = p.mask(1, row), mask2 = p.mask(2, row);
  for (let at: isize = 0; at < block; at += 16) {
    const gates = p.gates + row * p.gatesStride + at, out = p.out + row * p.outStride + at, left = block - at;
    const previous = v128.load(p.previous + row * p.previousStride + at);
    const w0 = p.peephole(0, at), w1 = p.peephole(1, at), w2 = p.peephole(2, at);

    const i = gateSigmoid(madd<f32>(w0, previous, v128.load(gates)));
    const f = gateSigmoid(madd<f32>(w1, previous, v128.load(gates + block)));
    const g = tanh<f32>(v128.load(gates + 2 * block));
    const c = flush(madd<f32>(f32x4.mul(f, mask1), previous, f32x4.mul(f32x4.mul(i, mask0), g)));
    const o = gateSigmoid(madd<f32>(w2, c, v128.load(gates + 3 * block)));
    const h = tanh<f32>(c);
    if (p.outputDeriv == 0) {
      storeUpTo(out, c, left);
      storeUpTo(out + block, flush(f32x4.mul(f32x4.mul(o, mask2), h)), left);
      continue;
    }

    const outputDeriv = p.outputDeriv + row * p.outputDerivStride + at;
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

/** The cell, or its gradient, which needs all the same values. An item is one row. */
export function lstm(parameters: usize, start: i32, end: i32): void {
  for (let row = start; row < end; row++) lstmRow(changetype<LstmParameters>(parameters), row);
}
