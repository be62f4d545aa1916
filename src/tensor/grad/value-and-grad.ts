/** `engine.valueAndGrad`: traces a function, adds the ops of its gradient to the trace, and runs that once. */

import { describe } from "../../base/describe.js";
import { isInteger } from "../../base/dtype.js";
import { ArgumentError, ShapeError } from "../../base/errors.js";
import { formatShape, rowMajorStrides } from "../../base/layout.js";
import { forEachView } from "../../ops/operands.js";
import { repeatsElements } from "../../ops/overlap.js";
import type { View } from "../../ops/view.js";
import type { Device } from "../memory/device.js";
import { OwnedMemory } from "../memory/owned.js";
import { runScope } from "../memory/scope.js";
import { checkTensor, REF } from "../memory/storage-ref.js";
import { resultOf, Tensor } from "../tensor.js";
import type { Recorder } from "../trace/recorder.js";
import { liveView, type Trace, trace } from "../trace/trace.js";
import { TracedPlan } from "../trace/traced-plan.js";
import { builderOf, Flattened } from "../trace/tree.js";
import { reverse } from "./reverse.js";

/** A function from `engine.valueAndGrad`. */
export type GradientFunction<Args extends unknown[], Result> = (
  ...args: Args
) => (Result extends Tensor ? { value: Tensor } : Result) & { grad: Args[0] };

export function valueAndGrad<Args extends unknown[], Result>(
  device: Device,
  fn: (...args: Args) => Result,
): GradientFunction<Args, Result> {
  if (typeof fn !== "function") throw new ArgumentError(`valueAndGrad needs a function, not ${describe(fn)}`);

  const withGradient = (first: unknown, ...rest: unknown[]) => {
    const views = new Flattened(first, "arguments").tensors.map((parameter) => parameter[REF].view);
    const returned = fn(...([first, ...rest] as Args));
    if (returned instanceof Promise) return returned;
    const results = (returned instanceof Tensor ? { value: returned } : returned) as { value?: Tensor } | undefined;
    const value = results?.value;
    if (!isFloat(value)) {
      throw new ArgumentError(
        `valueAndGrad: the function must return a float tensor or { value }, not ${describe(returned)}`,
      );
    }
    if (value.size !== 1) {
      throw new ShapeError(`valueAndGrad: the value has shape ${formatShape(value.shape)}, not one element. Sum it`);
    }
    const view = checkTensor(device, "valueAndGrad", value);
    const { program } = (device.recording as Recorder).builder;
    const [ops, gradients] = reverse(program.splice(0), view, views);
    for (const op of ops) program.push(op);
    const grad = builderOf(first)(gradients.map((g) => resultOf(device, { ...g, strides: rowMajorStrides(g.shape) })));
    return { ...results, grad };
  };

  const run = (first: unknown, rest: unknown[]) => {
    const { tensors, values } = new Flattened(first, "arguments");
    if (tensors.length === 0 || !tensors.every(isFloat) || values.some((value) => typeof value === "number")) {
      throw new ArgumentError(
        "valueAndGrad: the first argument must be a float tensor, or hold some. Pass numbers and other tensors after it",
      );
    }
    // Each element needs a gradient of its own, even where several share their memory.
    const args = [builderOf(first)(tensors.map((it) => (repeatsElements(it[REF].view) ? it.clone() : it))), ...rest];
    const inputs = new Flattened(args, "arguments").tensors;
    const traced = trace(device, withGradient, args);
    checkUsed(tensors, traced);
    const memory = new OwnedMemory(device, "gradient");
    try {
      const plan = new TracedPlan(device, memory, traced);
      return plan.run(inputs, plan.bind(inputs.map((tensor) => liveView(device, tensor))) as View[]);
    } finally {
      memory.dispose();
    }
  };
  return (...[first, ...rest]) => runScope(device, () => run(first, rest)) as never;
}

/** A function that reaches a parameter only by closing over it, as one would in PyTorch, would get zeros. */
function checkUsed(parameters: readonly Tensor[], { program, inputs, results }: Trace): void {
  const captured = new Set(inputs.map((input) => input.captured));
  const used = new Set(results.map(({ view }) => view.block));
  for (const op of program) forEachView(op, ({ block }) => used.add(block));
  if (parameters.some((tensor, i) => captured.has(tensor[REF]) && !used.has(inputs[i].view.block))) {
    throw new ArgumentError(
      "valueAndGrad: the function closes over a tensor of its first argument, and so makes it a constant. Use the argument",
    );
  }
}

function isFloat(value: unknown): value is Tensor {
  return value instanceof Tensor && !isInteger(value.dtype);
}

export function stopGradient(device: Device, view: View): View {
  return device.allocateWith(view.shape, view.dtype, (out) => {
    if (!view.shape.includes(0))
      device.backend.run({ kind: "map", fn: "copy", out, inputs: [view], stopsGradient: true });
  });
}
