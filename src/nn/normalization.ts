import { checkFlag, checkInteger, checkOptions, checkRange } from "../base/checks.js";
import { isInteger } from "../base/dtype.js";
import { ArgumentError } from "../base/errors.js";
import { permute, type Shape, sizeOf, splitAxis, withRank } from "../base/layout.js";
import { apply, type Expression } from "../ops/expression.js";
import type { View } from "../ops/view.js";
import { FloatCall } from "../tensor/float-call.js";
import { checkAxis } from "../tensor/methods/checks.js";
import type { OutOptions, Tensor } from "../tensor/tensor.js";
import { readParameter, shapeError } from "./checks.js";

/** What the options of the normalisations have in common. */
export interface NormalizationOptions extends OutOptions {
  /** Multiplies the normalised values. */
  readonly weight?: Tensor;
  /** Is added last. */
  readonly bias?: Tensor;
  /** Is added to the variance; 1e-5 by default, but for `rmsNorm` the dtype's machine epsilon. */
  readonly eps?: number;
}

/** The options of `layerNorm` and `rmsNorm`. */
export interface LayerNormOptions extends NormalizationOptions {
  /** The first of the axes that are normalised together. By default they are those of the weight or bias, or else the last. */
  readonly axis?: number;
}

/** The options of `batchNorm`. */
export interface BatchNormOptions extends NormalizationOptions {
  /** The mean of each channel. It is needed unless `training`. */
  readonly runningMean?: Tensor;
  /** The variance of each channel. It is needed unless `training`. */
  readonly runningVar?: Tensor;
  /** Whether to use the batch's own statistics, and move the running ones towards them in place. By default not. */
  readonly training?: boolean;
  /** The share of the batch in the new running statistics; 0.1 by default. */
  readonly momentum?: number;
}

/** The weight and the bias, either of which may be absent. */
type Affine = readonly (View | undefined)[];

const OPTIONS = ["weight", "bias", "eps", "out"] as const;

/** The mean and the variance over all axes but the first `kept`. Two passes lose nothing to a large mean. */
function momentsOf(call: FloatCall, input: View, kept: number): View[] {
  const shape = input.shape.slice(0, kept);
  const count = sizeOf(input.shape.slice(kept));
  // Divides, where a reciprocal would round, so that equal values become exactly zero.
  const mean = call.evaluate(shape, apply("div", call.reduce("sum", call.temporary(shape), [input]), count));
  const terms = [input, withRank(mean, input.shape.length)];
  return [mean, call.reduce("squaredDistance", call.temporary(shape), terms, { alpha: 1 / count })];
}

/** `centred`, over the deviation, and then weighted. The leading axes of `out` are those of `variance`. */
function normalize(
  call: FloatCall,
  out: View,
  centred: Expression,
  variance: View,
  eps: number,
  [weight, bias]: Affine,
) {
  const scale = call.evaluate(variance.shape, apply("div", 1, apply("sqrt", apply("add", variance, eps))));
  const unit = apply("mul", centred, withRank(scale, out.shape.length));
  if (weight && bias) call.assign(out, apply("mulAdd", unit, weight, bias));
  else call.assign(out, weight ? apply("mul", unit, weight) : bias ? apply("add", unit, bias) : unit);
}

function readAffine(call: FloatCall, { weight, bias }: NormalizationOptions, shape: Shape): Affine {
  return [readParameter(call, "the weight", weight, shape), readParameter(call, "the bias", bias, shape)];
}

function begin(name: string, input: Tensor, options: NormalizationOptions, ...others: unknown[]) {
  const call = new FloatCall(name, [input, options.weight, options.bias, ...others], options.out);
  const usual = name !== "rmsNorm" ? 1e-5 : call.dtype === "float64" ? 2 ** -52 : 2 ** -23;
  return { call, eps: checkRange(`${name}: eps`, options.eps ?? usual, 0) };
}

function normalizeLayer(name: "layerNorm" | "rmsNorm", input: Tensor, given?: LayerNormOptions): Tensor {
  const options = checkOptions(name, given, ["axis", ...OPTIONS]);
  const { call, eps } = begin(name, input, options);
  const x = call.read(input);
  const rank = x.shape.length;
  const { axis = -Math.min((options.weight ?? options.bias)?.rank || 1, rank || 1) } = options;
  const kept = checkAxis(name, axis, x.shape);
  const affine = readAffine(call, options, x.shape.slice(kept));
  return call.returning(x.shape, (out) => {
    if (name === "layerNorm") {
      const [mean, variance] = momentsOf(call, x, kept);
      normalize(call, out, apply("sub", x, withRank(mean, rank)), variance, eps, affine);
    } else {
      const alpha = 1 / sizeOf(x.shape.slice(kept));
      const meanSquare = call.reduce("dot", call.temporary(x.shape.slice(0, kept)), [x, x], { alpha });
      normalize(call, out, x, meanSquare, eps, affine);
    }
  });
}

/** (x − mean) / √(variance + eps) · weight + bias, over the last axes. */
export function layerNorm(input: Tensor, options?: LayerNormOptions): Tensor {
  return normalizeLayer("layerNorm", input, options);
}

/** x / √(mean(x²) + eps) · weight + bias, over the last axes. */
export function rmsNorm(input: Tensor, options?: LayerNormOptions): Tensor {
  return normalizeLayer("rmsNorm", input, options);
}

function readChannels(call: FloatCall, input: Tensor): View {
  const x = call.read(input);
  if (x.shape.length < 2) throw shapeError(call, "the input", x, "[batch, channels, …]");
  return x;
}

/** Normalises each of `groups` runs of channels, in each item of [batch, channels, …]. The weight and bias are per channel. */
export function groupNorm(input: Tensor, groups: number, options?: NormalizationOptions): Tensor {
  const checked = checkOptions("groupNorm", options, OPTIONS);
  const { call, eps } = begin("groupNorm", input, checked);
  const x = readChannels(call, input);
  const [channels, rank] = [x.shape[1], x.shape.length];
  if (channels % checkInteger("groupNorm: groups", groups, 1) !== 0) {
    throw shapeError(call, "the input", x, `[batch, a multiple of ${groups} channels, …]`);
  }
  const parts = [groups, channels / groups];
  const affine = readAffine(call, checked, [channels]).map((view) => view && withRank(splitAxis(view, 0, parts), rank));
  return call.returning(x.shape, (out) => {
    const grouped = splitAxis(x, 1, parts);
    const [mean, variance] = momentsOf(call, grouped, 2);
    normalize(call, splitAxis(out, 1, parts), apply("sub", grouped, withRank(mean, rank + 1)), variance, eps, affine);
  });
}

/** Normalises each channel of [batch, channels, …], by running statistics or, in training, by those of the batch. */
export function batchNorm(input: Tensor, options: BatchNormOptions): Tensor {
  const checked = checkOptions("batchNorm", options, ["runningMean", "runningVar", "training", "momentum", ...OPTIONS]);
  const { runningMean, runningVar } = checked;
  const { call, eps } = begin("batchNorm", input, checked, runningMean, runningVar);
  const training = checkFlag("batchNorm: training", checked.training);
  const momentum = checkRange("batchNorm: momentum", checked.momentum ?? 0.1, 0, 1);
  if (!runningMean !== !runningVar || !(runningMean || training)) {
    throw new ArgumentError("batchNorm needs both runningMean and runningVar, or in training neither");
  }
  const targets = training && runningMean ? [call.target(runningMean), call.target(runningVar)] : [];
  if (targets.some(({ dtype }) => isInteger(dtype)))
    throw new ArgumentError("batchNorm cannot update int32 or uint8 statistics");
  const x = readChannels(call, input);
  const [channels, rank] = [x.shape[1], x.shape.length];
  const count = sizeOf(x.shape.toSpliced(1, 1));
  if (training && count === 1)
    throw shapeError(call, "the input", x, "more than one value for each channel, in training");
  const running = (["runningMean", "runningVar"] as const).flatMap(
    (name) => readParameter(call, name, checked[name], [channels]) ?? [],
  );
  const affine = readAffine(call, checked, [channels]).map((view) => view && withRank(view, rank));
  const byChannel = (view: View) => permute(view, [1, 0, ...[...x.shape.keys()].slice(2)]);
  return call.returning(x.shape, (out) => {
    const moments = training ? momentsOf(call, byChannel(x), 1) : running;
    normalize(call, byChannel(out), apply("sub", byChannel(x), withRank(moments[0], rank)), moments[1], eps, affine);
    // The running variance is the unbiased one.
    const shares = [momentum, (momentum * count) / (count - 1)];
    for (const [i, target] of targets.entries()) {
      const moved = apply("mulAdd", moments[i], shares[i], apply("mul", running[i], 1 - momentum));
      call.map("copy", target, call.evaluate([channels], moved));
    }
  });
}
