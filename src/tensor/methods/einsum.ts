/**
 * Einstein summation. Operands are multiplied two at a time, cheapest result first. In each product the labels fall into
 * batch, rows, columns and summed, which makes it one batched gemm.
 */

import { checkArray, checkInteger, checkOptions, checkString } from "../../base/checks.js";
import { ArgumentError, LimitError, ShapeError } from "../../base/errors.js";
import { formatShape, sizeOf } from "../../base/layout.js";
import type { View } from "../../ops/view.js";
import { type Device, MAX_ELEMENTS } from "../memory/device.js";
import { Call, OUT, type Out } from "./call.js";
import { checkAxes, checkRank } from "./checks.js";
import { writeReshaped } from "./indexing/staging.js";
import type { TensordotOptions } from "./options.js";
import { resultDType, sumDType } from "./promotion.js";
import { emitSum } from "./sums.js";

/** A letter; or, for an axis without one, a number. Those under an ellipsis count from its end. */
type Label = string | number;

interface Labelled {
  readonly view: View;
  /** One for each axis. */
  readonly labels: readonly Label[];
}

/** Choosing the order takes the fourth power of this. */
export const MAX_OPERANDS = 64;

const countdown = (count: number) => Array.from({ length: count }, (_, i) => count - i);

export function einsum(device: Device, subscripts: string, args: readonly unknown[]): [result: View, options?: Out] {
  const last = args.at(-1);
  const hasOptions = args.length > 1 && (last === undefined || Object.getPrototypeOf(last ?? 0) === Object.prototype);
  const options = checkOptions("einsum", hasOptions ? (last as Out) : undefined, OUT);
  const call = new Call(device, "einsum");
  const views = (hasOptions ? args.slice(0, -1) : args).map((tensor) => call.viewOf(tensor));
  if (views.length > MAX_OPERANDS) throw new LimitError(`einsum takes at most ${MAX_OPERANDS} operands`);

  const text = checkString("einsum: the subscripts", subscripts).replaceAll(" ", "");
  const [left, right, ...extra] = text.split("->");
  const terms = left.split(",");
  const fault = (reason: string) => new ArgumentError(`einsum: "${subscripts}" ${reason}`);
  if (extra.length > 0 || ![...terms, right ?? ""].every((term) => /^[a-z]*(\.{3}[a-z]*)?$/i.test(term))) {
    throw fault('is not like "ij,jk->ik": each term has letters, and at most one "..."');
  }
  if (terms.length !== views.length) throw fault(`is for ${terms.length} operands, not ${views.length}`);
  const labelsOf = (term: string, unnamed: number): Label[] => {
    const [before, after] = term.split("...");
    return after === undefined ? [...before] : [...before, ...countdown(unnamed), ...after];
  };
  let mostUnnamed = 0;
  const operands = views.map((view, i) => {
    const unnamed = Math.max(0, view.shape.length - terms[i].replace("...", "").length);
    const labels = labelsOf(terms[i], unnamed);
    mostUnnamed = Math.max(mostUnnamed, unnamed);
    if (labels.length === view.shape.length) return { view, labels };
    throw new ShapeError(`einsum: "${terms[i]}" does not name the axes of shape ${formatShape(view.shape)}`);
  });

  const letters = left.match(/[a-z]/gi) ?? ([] as string[]);
  const once = letters.filter((letter) => letters.indexOf(letter) === letters.lastIndexOf(letter));
  if (right !== undefined && mostUnnamed > 0 && !right.includes("...")) throw fault('needs "..." in its result');
  const wanted = labelsOf(right ?? `...${once.sort().join("")}`, mostUnnamed);
  for (const [i, label] of wanted.entries()) {
    if (wanted.indexOf(label) < i) throw fault(`has ${label} twice in its result`);
    if (typeof label === "string" && !letters.includes(label))
      throw fault(`has ${label} in its result, but in no operand`);
  }
  return [contract(call, operands, wanted, options.out), options];
}

export function tensordot(device: Device, a: View, other: unknown, options?: TensordotOptions & Out): View {
  const call = new Call(device, "tensordot");
  const { axes = 2, out } = checkOptions(call.name, options, ["axes", "out"]);
  const b = call.viewOf(other);
  const rank = a.shape.length;
  let pair = axes as readonly (readonly number[])[];
  if (typeof axes === "number") {
    const last = countdown(checkInteger("tensordot: axes", axes, 0, Math.min(rank, b.shape.length)));
    pair = [last.map((i) => -i), [...last.keys()]];
  }
  checkArray("tensordot: axes", pair);
  const [ofA, ofB] = [a, b].map(({ shape }, i) => checkAxes(call.name, pair[i], shape));
  if (pair.length !== 2 || ofA.length !== ofB.length || ofA.some((axis, i) => a.shape[axis] !== b.shape[ofB[i]])) {
    const [first, second] = [a, b].map(({ shape }, i) => `axes ${formatShape(pair[i])} of ${formatShape(shape)}`);
    throw new ShapeError(`tensordot: ${first} do not pair up with ${second}`);
  }
  const operands = [
    { view: a, labels: [...a.shape.keys()] },
    { view: b, labels: b.shape.map((_, axis) => ofA[ofB.indexOf(axis)] ?? rank + axis) },
  ];
  const wanted = operands.flatMap(({ labels }) => labels).filter((label) => !ofA.includes(label));
  return contract(call, operands, wanted, out);
}

/** The length of each label. Between operands, a length of 1 broadcasts. */
function lengthsOf(operands: readonly Labelled[]): Map<Label, number> {
  const lengths = new Map<Label, number>();
  for (const { view, labels } of operands) {
    for (const [axis, label] of labels.entries()) {
      const [length, known = 1] = [view.shape[axis], lengths.get(label)];
      const own = view.shape[labels.indexOf(label)];
      if (length !== own || (length !== known && length !== 1 && known !== 1)) {
        const what = typeof label === "string" ? label : "an axis under the ellipsis";
        throw new ShapeError(
          `einsum: ${what} has length ${length === own ? known : own}, but ${length} in shape ${formatShape(view.shape)}`,
        );
      }
      lengths.set(label, length === 1 ? known : length);
    }
  }
  return lengths;
}

function contract(call: Call, given: readonly Labelled[], wanted: readonly Label[], target: unknown): View {
  checkRank(call.name, wanted.length);
  const lengths = lengthsOf(given);
  const shapeOf = (labels: readonly Label[]) => labels.map((label) => lengths.get(label) as number);
  const sizeOfAll = (labels: readonly Label[]) => sizeOf(shapeOf(labels));
  /** The view with an axis for each of `order`. A label that it has twice gives a diagonal, and one that it lacks repeats. */
  const arrange = ({ view, labels }: Labelled, order: readonly Label[]): View => ({
    ...view,
    shape: shapeOf(order),
    strides: order.map((label) =>
      labels.reduce(
        (sum: number, own, axis) => (own === label && view.shape[axis] !== 1 ? sum + view.strides[axis] : sum),
        0,
      ),
    ),
  });

  const out = call.optionalTarget(target);
  const views = given.map(({ view }) => view);
  const hasSums = lengths.size > wanted.length;
  const dtype = (hasSums ? sumDType : resultDType)(call, views, out);
  const result = { view: call.result(out, shapeOf(wanted), dtype), labels: wanted };
  const temporary = (labels: readonly Label[]) => ({ view: call.scratch(shapeOf(labels), dtype), labels });

  // Axes of length 1 are dropped, which is all that broadcasting needs.
  let pending: Labelled[] = given.map(({ view, labels }) => {
    const distinct = [...new Set(labels.filter((_, axis) => view.shape[axis] !== 1))];
    return { view: call.input(arrange({ view, labels }, distinct), dtype), labels: distinct };
  });
  /** The labels of `group` that the result or another operand needs. */
  const keptOf = (...group: Labelled[]) =>
    [...new Set(group.flatMap(({ labels }) => labels))].filter(
      (label) =>
        wanted.includes(label) || pending.some((other) => !group.includes(other) && other.labels.includes(label)),
    );
  const sumInto = (to: Labelled, ...factors: Labelled[]): Labelled => {
    const all = [...new Set([to, ...factors].flatMap(({ labels }) => labels))];
    const count = sizeOfAll(all.slice(to.labels.length));
    if (count > MAX_ELEMENTS) throw new LimitError(`${call.name}: ${count} terms for each result are past the limit`);
    const inputs = factors.map((factor) => arrange(factor, all));
    if (all.length === to.labels.length) call.map(inputs.length > 1 ? "mul" : "copy", to.view, ...inputs);
    else emitSum(call, inputs.length > 1 ? "dot" : "sum", to.view, inputs);
    return to;
  };
  const multiply = (a: Labelled, b: Labelled, target?: Labelled): Labelled => {
    const kept = keptOf(a, b);
    const shared = a.labels.filter((label) => b.labels.includes(label));
    const [batch, summed] = [true, false].map((stays) => shared.filter((label) => kept.includes(label) === stays));
    const [rows, columns] = [a, b].map(({ labels }) => labels.filter((label) => !shared.includes(label)));
    const to = target ?? temporary([...batch, ...rows, ...columns]);
    if ([rows, columns, summed].some((labels) => sizeOfAll(labels) <= 1)) return sumInto(to, a, b);
    const matrices = (of: Labelled, ...groups: Label[][]) =>
      [arrange(of, groups.flat()), groups.map(sizeOfAll)] as const;
    const left = call.reshaped(...matrices(a, batch, rows, summed));
    const right = call.reshaped(...matrices(b, batch, summed, columns));
    writeReshaped(call, ...matrices(to, batch, rows, columns), (products) => call.gemm(products, [left], [right]));
    return to;
  };

  if (pending.length === 1) sumInto(result, pending[0]);
  else {
    pending = pending.map((each) =>
      keptOf(each).length < each.labels.length ? sumInto(temporary(keptOf(each)), each) : each,
    );
    while (pending.length > 2) {
      // The product that frees the most memory comes first, except that outer products come last.
      const pairs = pending.flatMap((a, i) =>
        pending.slice(i + 1).map((b) => ({
          a,
          b,
          isOuter: Number(!a.labels.some((label) => b.labels.includes(label))),
          growth: sizeOfAll(keptOf(a, b)) - sizeOfAll(a.labels) - sizeOfAll(b.labels),
        })),
      );
      const [{ a, b }] = pairs.sort((x, y) => x.isOuter - y.isOuter || x.growth - y.growth);
      pending = [...pending.filter((each) => each !== a && each !== b), multiply(a, b)];
    }
    multiply(pending[0], pending[1], result);
  }
  if (out?.dtype === "int32" && hasSums) call.requireInt32(result.view);
  return call.finish(result.view);
}
