import { checkChoice, checkInteger, checkOptions, checkRange } from "../base/checks.js";
import { isInteger } from "../base/dtype.js";
import { formatShape, moveAxisLast, reshape, sameNumbers, select, sizeOf, unsqueeze } from "../base/layout.js";
import { apply, type Expression } from "../ops/expression.js";
import type { View } from "../ops/view.js";
import { FloatCall } from "../tensor/float-call.js";
import type { OutOptions, Tensor } from "../tensor/tensor.js";
import { readIndexes, readParameter, shapeError } from "./checks.js";

/** The options of `crossEntropy`. */
export interface CrossEntropyOptions extends OutOptions {
  /** A weight for each class. With int32 targets, the mean is then weighted. */
  readonly weight?: Tensor;
  /** The int32 target that adds nothing, and is not counted in the mean; −100 by default. */
  readonly ignoreIndex?: number;
  /** The share of each target that is spread evenly over all classes; 0 by default. */
  readonly labelSmoothing?: number;
  /** "mean" by default. "none" gives the loss of each target. */
  readonly reduction?: "mean" | "sum" | "none";
}

/** Each row's weighted log-probability of its target, whether the row counts, and the weight that it has in a mean. */
interface Scores {
  readonly score: Expression;
  readonly counts?: View;
  readonly share?: View;
}

function scoreClasses(call: FloatCall, logs: View, targets: View, ignored: number, weight: View | undefined): Scores {
  const [rows, classes] = logs.shape;
  const integers = (expression: Expression) => call.assign(call.scratch([rows], "int32"), expression);
  const gather = (values: View, indexes: View) =>
    select(call.copyRows(call.temporary([rows, 1]), unsqueeze(values, 1), indexes), 1, 0);
  const isKept = integers(apply("notEqual", targets, ignored));
  const checked = call.checkIndexes(integers(apply("mul", targets, isKept)), classes, 0);
  const starts = call.constant(new Int32Array(rows).map((_, row) => row * classes));
  const picked = gather(reshape(logs, [rows * classes]) as View, integers(apply("add", starts, checked)));
  const counts = call.input(isKept, call.dtype);
  if (!weight) return { score: picked, counts, share: counts };
  const share = call.evaluate([rows], apply("mul", gather(weight, checked), counts));
  return { score: apply("mul", picked, share), counts, share };
}

/**
 * −log softmax(logits)[target]. The classes are axis 1 of `logits`, or its only axis. `target` is int32 and shaped as the
 * other axes, or else holds probabilities and is shaped as `logits`.
 */
export function crossEntropy(logits: Tensor, target: Tensor, options?: CrossEntropyOptions): Tensor {
  const checked = checkOptions("crossEntropy", options, [
    "weight",
    "ignoreIndex",
    "labelSmoothing",
    "reduction",
    "out",
  ]);
  const call = new FloatCall("crossEntropy", [logits, target, checked.weight], checked.out);
  const ignored = checkInteger("crossEntropy: ignoreIndex", checked.ignoreIndex ?? -100, -(2 ** 31), 2 ** 31 - 1);
  const smoothing = checkRange("crossEntropy: labelSmoothing", checked.labelSmoothing ?? 0, 0, 1);
  const reduction = checkChoice("crossEntropy: reduction", checked.reduction ?? "mean", ["mean", "sum", "none"]);
  const [x, given] = [call.read(logits), call.viewOf(target)];
  const axis = x.shape.length > 1 ? 1 : 0;
  const [classes, shape] = [x.shape[axis], x.shape.toSpliced(axis, 1)];
  if (!classes) throw shapeError(call, "logits", x, "[batch, classes, …] or [classes], with a class");
  const isSoft = !isInteger(given.dtype);
  if (!sameNumbers(given.shape, isSoft ? x.shape : shape)) {
    const wanted = `int32 classes of ${formatShape(shape)}, or probabilities of ${formatShape(x.shape)}`;
    throw shapeError(call, `the ${given.dtype} target`, given, wanted);
  }
  const weight = readParameter(call, "the weight", checked.weight, [classes]);

  return call.returning(reduction === "none" ? shape : [], (out) => {
    const rows = sizeOf(shape);
    const asRows = (view: View) => call.reshaped(moveAxisLast(view, axis), [rows, classes]);
    const logs = call.temporary([rows, classes]);
    call.emit({ kind: "softmax", out: logs, input: asRows(x), log: true });
    const rowSums = (fn: "sum" | "dot", ...factors: View[]) => {
      const weighted = weight ? call.evaluate(logs.shape, apply("mul", logs, weight)) : logs;
      return call.reduce(fn, call.temporary([rows]), [weighted, ...factors]);
    };
    const { score, counts, share }: Scores = isSoft
      ? { score: rowSums("dot", asRows(call.read(target))) }
      : scoreClasses(call, logs, readIndexes(call, "the target", target), ignored, weight);
    const loss = smoothing
      ? apply("mulAdd", score, smoothing - 1, apply("mul", rowSums("sum"), -smoothing / classes))
      : apply("neg", score);
    const losses = reduction === "none" ? (reshape(out, [rows]) as View) : call.temporary([rows]);
    call.assign(losses, counts ? apply("where", counts, loss, 0) : loss);
    const total = (view: View) => call.reduce("sum", call.temporary([]), [view]);
    if (reduction === "sum") call.reduce("sum", out, [losses]);
    if (reduction === "mean") call.map("div", out, total(losses), share ? total(share) : rows);
  });
}
