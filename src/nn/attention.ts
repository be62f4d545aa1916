import { checkChoice, checkFinite, checkOptions } from "../base/checks.js";
import { ShapeError } from "../base/errors.js";
import {
  broadcastTo,
  formatShape,
  joinLeadingAxes,
  moveAxisLast,
  type Shape,
  select,
  splitAxis,
  unsqueeze,
} from "../base/layout.js";
import { apply, type Expression } from "../ops/expression.js";
import type { View } from "../ops/view.js";
import { FloatCall } from "../tensor/float-call.js";
import { nonzeroMask } from "../tensor/methods/elementwise.js";
import { broadcastShape, broadcastTo as checkBroadcast, commonShape } from "../tensor/methods/views.js";
import type { OutOptions, Tensor } from "../tensor/tensor.js";

/** The options of `attention`. A mask, a bias and `causal` may be combined. */
export interface AttentionOptions extends OutOptions {
  /** Not 0 where a query may see a key. It broadcasts to [..., heads, queries, keys]. */
  readonly mask?: Tensor;
  /** Is added to the scaled scores, and broadcasts as `mask` does. −Infinity hides a key. */
  readonly bias?: Tensor;
  /**
   * Whether to hide later keys. With `true` the first query stands at the first key, as in PyTorch. With "lowerRight"
   * the last query stands at the last key, as a key-value cache needs.
   */
  readonly causal?: boolean | "lowerRight";
  /** The factor on the scores; by default 1 / √width. */
  readonly scale?: number;
}

/** out = alpha·a·b + residual, for any batch axes. Those that cannot be joined into one are looped over. */
function multiply(call: FloatCall, alpha: number, out: View, ...operands: View[]): void {
  const batch = out.shape.slice(0, -2);
  const views = [out, ...operands].map((view) => broadcastTo(view, [...batch, ...view.shape.slice(-2)]));
  const joined = views.flatMap((view) => joinLeadingAxes(view, 2) ?? []);
  if (joined.length === views.length) {
    call.gemm(joined[0], [joined[1]], [joined[2]], { alpha, residual: joined[3] });
    return;
  }
  const axis = batch.indexOf(Math.min(...batch));
  for (let i = 0; i < batch[axis]; i++) {
    const [part, ...parts] = views.map((view) => select(view, axis, i));
    multiply(call, alpha, part, ...parts);
  }
}

/** 0 where a key is at most `lead` after its query, and otherwise −∞. Each row is the one above, shifted, so one vector serves. */
function causalBias(call: FloatCall, queries: number, keys: number, lead: number): View {
  const values = call.table(new Float32Array(queries + keys - 1).fill(-Infinity, queries + lead));
  return { ...values, offset: queries - 1, shape: [queries, keys], strides: [-1, 1] };
}

/** What to add to scores of `shape`, and, unless all do, which queries see a key. */
function biasOf(call: FloatCall, shape: Shape, { mask, bias, causal }: AttentionOptions): (View | undefined)[] {
  const [queries, keys] = shape.slice(-2);
  const lead = causal === "lowerRight" ? keys - queries : 0;
  const order = causal && lead < keys - 1 ? causalBias(call, queries, keys, lead) : undefined;
  if (mask === undefined && bias === undefined && lead >= 0) return [order];

  const allowed = mask === undefined ? undefined : nonzeroMask(call, call.viewOf(mask), call.dtype);
  const terms = [bias === undefined ? undefined : call.read(bias), order].filter((term) => term !== undefined);
  const shapes = [...terms, ...(allowed ? [allowed] : [])].map((view) => {
    checkBroadcast(`${call.name}: the mask or bias`, view, shape);
    return view.shape;
  });
  const common = broadcastShape(call.name, [...shapes, [1, keys]]);
  const sum: Expression = terms.length > 1 ? apply("add", ...terms) : (terms[0] ?? 0);
  const total = call.evaluate(common, allowed ? apply("where", allowed, sum, -Infinity) : sum);
  const greatest = unsqueeze(call.reduce("max", call.temporary(common.slice(0, -1)), [total]), common.length - 1);
  const sees = call.evaluate(greatest.shape, apply("notEqual", greatest, -Infinity));
  // A query that sees nothing is left unmasked, so that neither the softmax nor its gradient is NaN.
  return [call.evaluate(common, apply("where", sees, total, 0)), sees];
}

/**
 * softmax(query·keyᵀ·scale + bias)·value. `query` is [..., heads, queries, width], and the others are
 * [..., heads, keys, width]. They may have fewer heads, each of which then serves a run of the query's.
 * A query that may see no key gives zeros.
 */
export function attention(query: Tensor, key: Tensor, value: Tensor, options?: AttentionOptions): Tensor {
  const checked = checkOptions("attention", options, ["mask", "bias", "causal", "scale", "out"]);
  const call = new FloatCall("attention", [query, key, value, checked.bias], checked.out);
  checkChoice("attention: causal", checked.causal ?? false, [false, true, "lowerRight"]);
  const views = [query, key, value].map((tensor) => call.read(tensor));
  const [q, k, v] = views;
  const [[queries, width], [keys, keyWidth], [values, valueWidth]] = views.map(({ shape }) => shape.slice(-2));
  const [heads, keyHeads, valueHeads] = views.map(({ shape }) => shape.at(-3) ?? 1);
  const isGrouped = keyHeads > 1 && keyHeads === valueHeads && heads > keyHeads && heads % keyHeads === 0;
  const batch = commonShape(views.map(({ shape }) => (isGrouped ? shape.with(-3, heads) : shape).slice(0, -2)));
  if (!batch || views.some(({ shape }) => shape.length < 2) || width !== keyWidth || keys !== values) {
    throw new ShapeError(
      "attention needs a query of [..., heads, queries, width], and a key and value of [..., heads, keys, width] " +
        `whose heads divide the query's, not ${views.map(({ shape }) => formatShape(shape)).join(", ")}`,
    );
  }
  const scale = checkFinite("attention: scale", checked.scale ?? 1 / Math.sqrt(width || 1));

  return call.returning([...batch, queries, valueWidth], (out) => {
    if (keys === 0) return void call.map("copy", out, 0);
    const byGroup = (view: View) =>
      isGrouped ? splitAxis(view, view.shape.length - 3, [keyHeads, heads / keyHeads]) : view;
    const shared = (view: View) => (isGrouped ? unsqueeze(view, view.shape.length - 2) : view);
    const shape = [...batch, queries, keys];
    const [scores, weights] = [call.temporary(shape), call.temporary(shape)];
    const [bias, sees] = biasOf(call, shape, checked);
    const residual = bias ? [byGroup(broadcastTo(bias, shape))] : [];
    multiply(call, scale, byGroup(scores), byGroup(q), shared(moveAxisLast(k, k.shape.length - 2)), ...residual);
    const [from, to] = [scores, weights].map((view) => joinLeadingAxes(view) as View);
    call.emit({ kind: "softmax", out: to, input: from, log: false });
    const mixed = sees ? call.temporary(out.shape) : out;
    multiply(call, 1, byGroup(mixed), byGroup(weights), shared(v));
    if (sees) call.map("where", out, sees, mixed, 0);
  });
}
