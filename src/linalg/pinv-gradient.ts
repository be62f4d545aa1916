/**
 * A pseudo-inverse is computed from singular vectors, which have no derivative where two singular values are equal. It has
 * one there, so its gradient goes straight to the matrix.
 */

import { broadcastTo, sizeOf, transpose } from "../base/layout.js";
import type { Backward } from "../ops/backward.js";
import { product } from "../ops/defs/linalg/derivatives.js";
import type { GradientRule } from "../ops/defs/map.js";
import { apply } from "../ops/expression.js";
import type { View } from "../ops/view.js";
import { FloatCall } from "../tensor/float-call.js";
import type { Tensor } from "../tensor/tensor.js";

/** In a trace, a copy of the matrices `result` whose derivative is `rule`. That gets each operand as a stack. */
function withRule(result: Tensor, rule: GradientRule, inputs: () => Tensor[]): Tensor {
  const call = new FloatCall("pinv", [result]);
  if (!call.device.recording) return result;
  const batch = result.shape.slice(0, -2);
  const stack = (view: View) => {
    const sides = view.shape.slice(-2);
    return call.reshaped(broadcastTo(view, [...batch, ...sides]), [sizeOf(batch), ...sides]);
  };
  const [value, ...ruleInputs] = [result, ...inputs()].map((tensor) => stack(call.read(tensor)));
  return call.returning(result.shape, (out) =>
    call.emit({ kind: "map", fn: "copy", out: stack(out), inputs: [value], rule, ruleInputs }),
  );
}

/** `result`, with the gradient of another way to compute it. That way is dead code otherwise. */
export function withGradientOf(result: Tensor, equivalent: () => Tensor): Tensor {
  const passOn: GradientRule = (back, g, other) => back.add(other, g);
  return withRule(result, passOn, () => [equivalent()]);
}

/** `inputs` are those of `pinvRule`. */
export function withPinvGradient(inverse: Tensor, inputs: Tensor[]): Tensor {
  return withRule(inverse, pinvRule, () => inputs);
}

/**
 * `s` and `counts` are rows. Let f be 1/s where that counts, and otherwise 0. With c = uᵀ·gᵀ·v, a
 * pair of values that both count gives the derivative of an inverse, −fᵢ·fⱼ·cⱼᵢ. If only one counts, its vectors turn
 * towards the other's, which gives f²·(cᵢⱼ + r·cⱼᵢ) / (1 − r²). Here r, the smaller value over the larger, is below 1.
 */
function pinvRule(back: Backward, g: View, a: View, u: View, s: View, vt: View, counts: View): void {
  const f = back.like(s, apply("div", counts, apply("where", counts, s, 1)));
  const [gu, vtg] = [product(back, g, u), product(back, vt, g)];
  const ct = product(back, vt, gu);
  const c = transpose(ct);

  const isMixed = back.like(c, apply("notEqual", counts, transpose(counts)));
  const [larger, smaller] = [apply("max", s, transpose(s)), apply("min", s, transpose(s))];
  const ratio = back.like(c, apply("div", smaller, apply("where", isMixed, larger, Infinity)));
  const scale = apply("add", f, transpose(f));
  const turns = apply("div", apply("mulAdd", ratio, ct, c), apply("sub", 1, apply("mul", ratio, ratio)));
  const mixed = apply("mul", apply("mul", turns, scale), scale);
  const both = apply("neg", apply("mul", apply("mul", ct, f), transpose(f)));
  back.add(a, product(back, u, back.like(c, apply("where", isMixed, mixed, both)), vt));

  // The longer vectors can also turn out of their span.
  const outside = (long: View, all: View, inside: View) =>
    back.like(long, apply("mul", apply("mul", apply("sub", all, product(back, long, inside)), f), f));
  const [, m, n] = a.shape;
  if (m > n) back.add(a, product(back, outside(u, transpose(vtg), c), vt));
  if (n > m) back.add(a, product(back, u, transpose(outside(transpose(vt), gu, ct))));
}
