import { checkFinite, checkInteger, checkOptions } from "../../base/checks.js";
import { describe } from "../../base/describe.js";
import { ARRAY_TYPES, type DType, isInteger, type TypedArray } from "../../base/dtype.js";
import { ArgumentError, ShapeError } from "../../base/errors.js";
import { formatShape, type Shape, sameNumbers, select } from "../../base/layout.js";
import { overlaps } from "../../ops/overlap.js";
import type { View } from "../../ops/view.js";
import type { Engine } from "../../tensor/engine.js";
import { deviceOf, viewOf } from "../../tensor/internal.js";
import { Call } from "../../tensor/methods/call.js";
import type { TensorData } from "../../tensor/methods/host-data.js";
import { Tensor } from "../../tensor/tensor.js";
import { Flattened } from "../../tensor/trace/tree.js";
import { rateAt, type Schedule, toSchedule } from "./schedule.js";
import { DivergenceError } from "./update/divergence.js";
import { type OptimizerOptions, UpdateRule } from "./update/rule.js";

/** A tensor, or arrays, plain objects and maps of them, to any depth. */
export type TensorTree = Tensor | object;

/** The options of an `Optimizer` that do not depend on its kind. */
export interface UpdateOptions {
  /** A constant rate, or a function of the steps taken, such as `stepDecay` and `cosineDecay` give. */
  readonly learningRate: number | Schedule;
  /** A longer gradient, taken over all parameters together, is scaled down to this length. */
  readonly maxGradientNorm?: number;
  /** The update is as if the loss gained this times the sum of the squared parameters. 0 by default. */
  readonly l2Regularize?: number;
}

/** The options of an `Optimizer`. */
export type TensorOptimizerOptions = OptimizerOptions & UpdateOptions;

const OPTIONS = ["kind", "momentum", "beta1", "beta2", "epsilon", "learningRate", "maxGradientNorm", "l2Regularize"];

/**
 * Updates plain tensors in place, as a `Trainer` updates a network. It belongs to no scope.
 *
 * ```ts
 * using optimizer = new Optimizer(engine, parameters, { kind: "adam", learningRate: 0.01 });
 * using step = engine.compile((batch) => optimizer.step(engine.valueAndGrad(loss)(parameters, batch).grad));
 * ```
 */
export class Optimizer implements Disposable {
  /** The length of the last step's gradient, over all parameters together and before clipping. */
  readonly gradientNorm: Tensor;
  readonly #engine: Engine;
  readonly #tree: TensorTree;
  readonly #parameters: ReadonlyMap<string, Tensor>;
  readonly #averages = new Map<string, Tensor>();
  readonly #rule: UpdateRule;
  readonly #l2Regularize: number;
  /** How many steps each trace has recorded. */
  readonly #traced = new WeakMap<object, number>();
  #learningRate: number | Schedule;
  #steps = 0;

  /** The parameters must have one float dtype, and share no elements. */
  constructor(engine: Engine, parameters: TensorTree, options: TensorOptimizerOptions) {
    checkOptions("Optimizer", options as object, OPTIONS as never[]);
    const { learningRate, maxGradientNorm, l2Regularize = 0, ...chosen } = options ?? {};
    toSchedule(learningRate);
    if (checkFinite("l2Regularize", l2Regularize) < 0) throw new ArgumentError("l2Regularize must not be negative");
    checkUntraced(engine, "Make an Optimizer");
    this.#engine = engine;
    this.#learningRate = learningRate;
    this.#l2Regularize = l2Regularize;
    this.#tree = parameters;
    this.#parameters = namedTensors(parameters, "parameters");
    this.#rule = new UpdateRule(chosen, maxGradientNorm, (name) => viewOf(this.#averages.get(name) as Tensor, engine));
    const dtype = checkParameters(engine, this.#parameters);
    [this.gradientNorm] = engine.keep(
      engine.scope(() => {
        for (const [name, parameter] of this.#parameters) {
          for (const kind of this.#rule.averages) this.#averages.set(`${kind} of ${name}`, engine.zerosLike(parameter));
        }
        return [engine.zeros([], { dtype }), ...this.#averages.values()];
      }),
    );
  }

  /** How many steps have been taken, with those before `restore`. */
  get steps(): number {
    return this.#steps;
  }

  /** The rate or its schedule. A change also reaches a step that is already compiled. */
  get learningRate(): number | Schedule {
    return this.#learningRate;
  }

  set learningRate(learningRate: number | Schedule) {
    checkUntraced(this.#engine, "Assign learningRate");
    toSchedule(learningRate);
    this.#learningRate = learningRate;
  }

  /**
   * One update, by gradients that are shaped as the parameters. It may be called inside `engine.compile`. If a gradient
   * is not finite, or the update could overflow, no parameter or average changes and it throws `DivergenceError`. On
   * WebGPU, which cannot wait, such a step is passed over but counted.
   */
  step(gradients: TensorTree): void {
    const device = deviceOf(this.#engine);
    const call = new Call(device, "Optimizer.step");
    const norm = call.target(this.gradientNorm);
    const { dtype } = norm;
    const given = namedTensors(gradients, "gradients");
    checkAlike(call.name, given, this.#parameters);
    const present = namedTensors(this.#tree, "parameters");
    const parameters = Array.from(this.#parameters, ([name, tensor]) => {
      if (present.get(name) !== tensor) {
        throw new ArgumentError(`${call.name}: ${name} has been replaced. Load values into a parameter with copyFrom`);
      }
      const parameter = call.target(tensor);
      const values = call.map("copy", call.scratch(parameter.shape, dtype), call.viewOf(given.get(name)));
      return { name, parameter, values };
    });
    const settings = {
      learningRateFactor: 1,
      maxChange: 0,
      l2Regularize: this.#l2Regularize,
      orthonormalConstraint: 0,
    };
    let ahead = 0;
    const scalars = device.unrepeatable(() => {
      // Each enclosing trace calls this once, and the outermost last.
      if (device.recording) {
        ahead = this.#traced.get(device.recording) ?? 0;
        this.#traced.set(device.recording, ahead + 1);
      }
      return this.#nextScalars(dtype, ahead);
    });
    try {
      const outcome = call.scratch([2], dtype);
      const accepted = call.map("copy", call.scratch([], dtype), 1);
      this.#rule.emit(call, [{ settings, parameters }], scalars, norm, accepted);
      call.map("copy", select(outcome, 0, 0), accepted);
      call.map("copy", select(outcome, 0, 1), norm);
      const computed = call.finish(outcome);
      try {
        if (device.sharesHostMemory) device.verify(computed, (values) => this.#finishStep(values));
      } finally {
        device.backend.free(computed.block);
      }
    } finally {
      device.backend.free(scalars.block);
    }
  }

  /**
   * A compiled function gets the scalars of all its steps before it takes any. So each is for the count that will then
   * have been reached, where `ahead` steps of the same function come before it.
   */
  #nextScalars(dtype: DType, ahead: number): View {
    const device = deviceOf(this.#engine);
    return device.allocateWith([3], dtype, ({ block }) => {
      const steps = this.#steps + (device.sharesHostMemory ? ahead : 0);
      const scalars = this.#rule.scalars(rateAt(toSchedule(this.#learningRate), steps), steps);
      device.backend.write(block, 0, new ARRAY_TYPES[dtype](scalars));
      // A GPU does not report that a step is done, so there it counts from now.
      if (!device.sharesHostMemory && !device.recording) this.#steps++;
    });
  }

  #finishStep([accepted, norm]: TypedArray): void {
    if (!accepted) {
      throw new DivergenceError(
        `Training diverged at step ${this.#steps + 1}, with gradient norm ${norm}. ` +
          "That step changed no parameter. Try a lower learning rate",
      );
    }
    this.#steps++;
  }

  /** The averages and the count of steps at the time of the call, as `restore` and `writeSafetensors` take them. */
  async save(): Promise<Map<string, { shape: Shape; data: TypedArray }>> {
    const steps = { shape: [], data: Float64Array.of(this.#steps) };
    const reads = Array.from(this.#averages, async ([name, tensor]) => [name, await tensor.toHostArray()] as const);
    return new Map<string, { shape: Shape; data: TypedArray }>([["steps", steps], ...(await Promise.all(reads))]);
  }

  /** Takes on what an optimiser of the same kind and parameters saved. A state that does not fit changes nothing. */
  restore(state: ReadonlyMap<string, { readonly shape: Shape; readonly data: TypedArray }>): void {
    checkUntraced(this.#engine, "Call restore");
    if (!(state instanceof Map)) throw new ArgumentError(`restore needs a Map, not ${describe(state)}`);
    checkAlike("restore", state, new Map<string, { shape: Shape }>([["steps", { shape: [] }], ...this.#averages]));
    const steps = checkInteger("restore: steps", state.get("steps").data?.[0], 0);
    const { dtype } = this.gradientNorm;
    this.#engine.scope(() => {
      const tensors = Array.from(this.#averages.keys(), (name) =>
        this.#engine.tensor(state.get(name) as TensorData, { dtype }),
      );
      for (const [i, average] of [...this.#averages.values()].entries()) average.copyFrom(tensors[i]);
    });
    this.#steps = steps;
  }

  /** Frees the averages, but not the parameters. Any later step throws `DisposedError`. */
  dispose(): void {
    for (const tensor of [this.gradientNorm, ...this.#averages.values()]) tensor.dispose();
  }

  /** The same as `dispose`, for `using`. */
  [Symbol.dispose](): void {
    this.dispose();
  }
}

/** A compiled function would not repeat what it does to the optimiser's fields. */
function checkUntraced(engine: Engine, action: string): void {
  if (deviceOf(engine).recording) throw new ArgumentError(`${action} outside the function that is traced`);
}

/** The tensors of a tree by their paths, such as "layers.0.weight". */
function namedTensors(tree: unknown, what: string): Map<string, Tensor> {
  const named = new Map<string, Tensor>();
  const visit = (node: unknown, path: unknown[]) => {
    if (node instanceof Tensor) named.set(path.join(".") || "the tensor", node);
    else if (typeof node === "object" && node !== null) {
      for (const [key, child] of node instanceof Map ? node : Object.entries(node)) visit(child, [...path, key]);
    }
  };
  const { tensors, values } = new Flattened(tree, what);
  if (values.some((value) => typeof value === "number")) {
    throw new ArgumentError(`The ${what} hold a number, which cannot be updated. Make it a tensor, or leave it out`);
  }
  if (tensors.every((tensor) => tensor instanceof Tensor)) visit(tree, []);
  if (named.size > 0 && named.size === tensors.length) return named;
  throw new ArgumentError(`The ${what} must be plain tensors with distinct paths, not ${describe(tree)}`);
}

/** Returns their dtype. */
function checkParameters(engine: Engine, parameters: ReadonlyMap<string, Tensor>): DType {
  const views: View[] = [];
  for (const [name, tensor] of parameters) {
    const view = viewOf(tensor, engine, "Optimizer");
    if (isInteger(view.dtype) || view.dtype !== (views[0] ?? view).dtype) {
      throw new ArgumentError(`Optimizer: the parameters must have one float dtype, but ${name} is ${view.dtype}`);
    }
    if (views.some((other) => overlaps(view, other))) {
      throw new ArgumentError(`Optimizer: ${name} shares elements with another parameter. List a tied weight once`);
    }
    views.push(view);
  }
  return views[0].dtype;
}

type Shapes = ReadonlyMap<string, { readonly shape: Shape }>;

function checkAlike(call: string, given: Shapes, wanted: Shapes): void {
  for (const name of new Set([...wanted.keys(), ...given.keys()])) {
    const [found, needed] = [given, wanted].map((shapes) => shapes.get(name)?.shape);
    if (found && needed && sameNumbers(found, needed)) continue;
    const [is, shouldBe] = [found, needed].map((shape) => (shape ? `of shape ${formatShape(shape)}` : "absent"));
    throw new ShapeError(`${call}: ${name} is ${is}, but should be ${shouldBe}`);
  }
}
