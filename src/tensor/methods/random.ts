/** Random tensors. The numbers are drawn on the host, so a seed gives the same ones on every backend. */

import { checkFinite, checkInteger, checkOptions } from "../../base/checks.js";
import { type DType, isInteger } from "../../base/dtype.js";
import { ArgumentError, ShapeError } from "../../base/errors.js";
import { formatShape, type Shape, sizeOf } from "../../base/layout.js";
import { Random } from "../../base/random.js";
import { denseView, type View } from "../../ops/view.js";
import type { Device } from "../memory/device.js";
import { Call } from "./call.js";
import { checkAxis, checkDType, checkShape } from "./checks.js";
import { generate } from "./create.js";
import { emitFormula, IS_FINITE } from "./elementwise.js";
import type {
  AxisOptions,
  IntegersOptions,
  NormalOptions,
  RandomOptions,
  SeedOptions,
  UniformOptions,
} from "./options.js";
import { promote } from "./promotion.js";
import { Reduction } from "./reduce.js";

/** Without a seed, a compiled function must call `make` again at each run. */
export function draw(device: Device, seed: number | undefined, make: () => View): View {
  return seed === undefined ? device.unrepeatable(make) : make();
}

function seeded(call: string, seed: number | undefined): Random {
  return new Random(seed === undefined ? Math.floor(Math.random() * 2 ** 48) : checkInteger(`${call}: seed`, seed));
}

function randomSource(call: string, { seed, dtype = "float32" }: RandomOptions): { random: Random; dtype: DType } {
  if (isInteger(checkDType(call, dtype))) throw new ArgumentError(`${call} makes float32 or float64, not ${dtype}`);
  return { random: seeded(call, seed), dtype };
}

export function uniform(device: Device, shape: Shape, options?: UniformOptions): View {
  const { low = 0, high = 1, ...rest } = checkOptions("uniform", options, ["low", "high", "seed", "dtype"]);
  const { random, dtype } = randomSource("uniform", rest);
  const round = dtype === "float32" ? Math.fround : Number;
  const from = round(checkFinite("uniform: low", low));
  const to = round(checkFinite("uniform: high", high));
  if (!(from < to && Number.isFinite(to - from))) {
    throw new ArgumentError(`uniform: ${low} to ${high} is not a range of ${dtype} values`);
  }
  return generate(device, "uniform", checkShape("uniform", shape), dtype, () => {
    for (;;) {
      const fraction = dtype === "float32" ? random.uniform() : random.uniform() + random.uniform() / 2 ** 24;
      const value = round(from + (to - from) * fraction);
      // Rounding can reach the excluded end.
      if (value < to) return value;
    }
  });
}

export function normal(device: Device, shape: Shape, options?: NormalOptions): View {
  const { mean = 0, std = 1, ...rest } = checkOptions("normal", options, ["mean", "std", "seed", "dtype"]);
  const { random, dtype } = randomSource("normal", rest);
  checkFinite("normal: mean", mean);
  if (checkFinite("normal: std", std) < 0) throw new ArgumentError(`normal: std must not be negative, but is ${std}`);
  const lengths = checkShape("normal", shape);
  const next = () => mean + std * random.normal();
  const { backend } = device;
  const size = sizeOf(lengths);
  // The op takes the low bits of a seed, which `uniformAt` rounds near 2⁵³.
  if (dtype === "float64" || !backend.borrow || size < 256 || random.seed > 2 ** 52)
    return generate(device, "normal", lengths, dtype, next);
  return device.allocateWith(lengths, dtype, ({ block }) => {
    const call = new Call(device, "normal");
    const moments = call.constant(Float64Array.of(mean, std, 4e-12 * std + 1e-15 * Math.abs(mean)));
    call.emit({ kind: "normal", out: denseView(block, [size]), moments, seed: random.sequence | 0 });
    call.run();
    const values = backend.borrow?.(block, dtype) as Float32Array;
    for (let i = nextNaN(values, 0, size); i < size; i = nextNaN(values, i + 1, size)) {
      random.position = 2 * i;
      values[i] = next();
    }
  });
}

function nextNaN(values: Float32Array, start: number, end: number): number {
  let i = start;
  while (i < end && !Number.isNaN(values[i])) i++;
  return i;
}

export function integers(device: Device, shape: Shape, options: IntegersOptions): View {
  const { low = 0, high, seed } = checkOptions("integers", options, ["low", "high", "seed"]);
  checkInteger("integers: low", low, -(2 ** 31), 2 ** 31 - 1);
  const count = checkInteger("integers: high", high, low + 1, 2 ** 31) - low;
  const random = seeded("integers", seed);
  return generate(device, "integers", checkShape("integers", shape), "int32", () => low + random.integer(count));
}

/** Fisher and Yates's shuffle, from the inside out. */
export function permutation(device: Device, count: number, options?: SeedOptions): View {
  const random = seeded("permutation", checkOptions("permutation", options, ["seed"]).seed);
  return device.allocateWith([checkInteger("permutation: count", count, 0)], "int32", ({ block }) => {
    const order = new Int32Array(count);
    for (let i = 0; i < count; i++) {
      const place = random.integer(i + 1);
      order[i] = order[place];
      order[place] = i;
    }
    if (count > 0) device.backend.write(block, 0, order);
  });
}

function gumbel(device: Device, shape: Shape, dtype: DType, seed: number | undefined): View {
  const random = seeded("categorical", seed);
  const noise = () => -Math.log(-Math.log((random.integer(2 ** 48) + 0.5) / 2 ** 48));
  return generate(device, "categorical", shape, dtype, noise);
}

/** The greatest logit after Gumbel's noise is added. Unlike a search among rounded running sums, it never picks a −∞. */
export function categorical(device: Device, logits: View, options?: AxisOptions & SeedOptions): View {
  const { axis = -1, seed } = checkOptions("categorical", options, ["axis", "seed"]);
  const { shape } = logits;
  const call = new Reduction(device, "categorical", shape, { axis: checkAxis("categorical", axis, shape) });
  if (call.count === 0) throw new ShapeError(`categorical: shape ${formatShape(shape)} has nothing to choose from`);
  const dtype = promote([logits], true);
  const values = call.input(logits, dtype);
  const greatest = call.over("max", call.scratch(call.shape, dtype), [values]);
  const isValid = call.input(emitFormula(call, call.scratch(call.shape, dtype), IS_FINITE, greatest), "int32");
  const noisy = call.scratch(shape, dtype);
  const noise = draw(device, seed, () => gumbel(device, shape, dtype, seed));
  try {
    emitFormula(call, noisy, ["add", ["sub", "a", "b"], "c"], values, call.alongside(greatest), noise);
    const drawn = call.over("argmax", call.scratch(call.shape, "int32"), [noisy]);
    // Where there is no distribution the draw becomes −1, which the backend then refuses.
    const marked = call.map("where", call.scratch(call.shape, "int32"), isValid, drawn, -1);
    return call.finish(call.checkIndexes(marked, call.count, 0));
  } catch (error) {
    if (!(error instanceof ArgumentError)) throw error;
    throw new ArgumentError("categorical: each row of logits needs a finite one, and no NaN or +Infinity");
  } finally {
    device.backend.free(noise.block);
  }
}
