/** Resizing, one axis at a time. Each new row is a weighted sum of a few old ones, which are gathered. */

import { checkChoice, checkFlag, checkOptions, checkRange } from "../base/checks.js";
import { ArgumentError } from "../base/errors.js";
import { permute, reshape, select, sizeOf } from "../base/layout.js";
import { apply, type Expression } from "../ops/expression.js";
import type { View } from "../ops/view.js";
import { FloatCall } from "../tensor/float-call.js";
import type { OutOptions, Tensor } from "../tensor/tensor.js";
import { checkExtent, type Extent, perAxis, readImages, shapeError } from "./checks.js";

/** The options of `interpolate`, which needs either `size` or `scaleFactor`. */
export interface InterpolateOptions extends OutOptions {
  /** The new length, or height and width. */
  readonly size?: Extent;
  /** The new size as a multiple of the old one. It is rounded down. */
  readonly scaleFactor?: Extent;
  /** "nearest", the default, rounds positions down, and "nearest-exact" goes by the pixels' centres. "linear" is for signals. */
  readonly mode?: "nearest" | "nearest-exact" | "linear" | "bilinear" | "bicubic";
  /** Whether the centres of the corner pixels stay in place. By default their outer corners do. */
  readonly alignCorners?: boolean;
  /** Whether to widen the filter when shrinking, as Pillow does, so that every pixel counts. By default it is not. */
  readonly antialias?: boolean;
}

/** The old positions that make up each new one, and their weights, as [width, count]. Position −1 gathers zeros. */
interface Terms {
  readonly count: number;
  readonly width: number;
  readonly positions: Int32Array;
  readonly weights?: Float64Array;
}

function triangle(distance: number): number {
  return Math.max(0, 1 - distance);
}

/** Keys's cubic, whose slope at a distance of 1 is `a`. */
function cubic(a: number): (distance: number) => number {
  return (x) => (x < 1 ? ((a + 2) * x - (a + 3)) * x * x + 1 : x < 2 ? a * (((x - 5) * x + 8) * x - 4) : 0);
}

function termsOf(options: InterpolateOptions, length: number, count: number, factor: number | undefined): Terms {
  const { mode = "nearest", alignCorners, antialias } = options;
  const step = alignCorners ? (length - 1) / Math.max(count - 1, 1) : factor ? 1 / factor : length / count;
  const inside = (position: number) => Math.max(0, Math.min(position, length - 1));
  if (mode.startsWith("nearest")) {
    const shift = mode === "nearest" ? 0 : 0.5;
    // PyTorch finds the position in float32, which decides the ties.
    const nearest = (_: number, i: number) => inside(Math.floor(Math.fround((i + shift) * Math.fround(step))));
    return { count, width: 1, positions: new Int32Array(count).map(nearest) };
  }
  const filter = mode === "bicubic" ? cubic(antialias ? -0.5 : -0.75) : triangle;
  const spread = antialias ? Math.max(step, 1) : 1;
  const radius = (mode === "bicubic" ? 2 : 1) * spread;
  const width = Math.ceil(2 * radius);
  const [positions, weights] = [new Int32Array(width * count).fill(-1), new Float64Array(width * count)];
  for (let i = 0; i < count; i++) {
    const centre = alignCorners ? i * step : (i + 0.5) * step - 0.5;
    let total = 0;
    for (let j = 0, at = Math.floor(centre - radius) + 1; j < width && at < centre + radius; j++, at++) {
      if (antialias && at !== inside(at)) continue;
      positions[j * count + i] = inside(at);
      weights[j * count + i] = filter(Math.abs(at - centre) / spread);
      total += weights[j * count + i];
    }
    for (let j = 0; j < width; j++) weights[j * count + i] /= total;
  }
  return { count, width, positions, weights };
}

function resizeAxis(call: FloatCall, images: View, axis: number, { count, width, positions, weights }: Terms): View {
  const order = [axis, ...[0, 1, 2, 3].toSpliced(axis, 1)];
  const turned = permute(images, order);
  const shape = [count, sizeOf(turned.shape.slice(1))];
  const rows = call.reshaped(turned, [turned.shape[0], shape[1]]);
  const gather = (j: number) => call.copyRows(call.temporary(shape), rows, positions.slice(j * count, (j + 1) * count));
  let resized = gather(0);
  if (weights) {
    const table = call.table(weights, [width, count, 1]);
    let sum: Expression = apply("mul", resized, select(table, 0, 0));
    for (let j = 1; j < width; j++)
      sum = apply("mulAdd", gather(j), select(table, 0, j), j % 2 ? sum : call.evaluate(shape, sum));
    resized = call.evaluate(shape, sum);
  }
  const restored = [0, 1, 2, 3].map((each) => order.indexOf(each));
  return permute(reshape(resized, turned.shape.with(0, count)) as View, restored);
}

/** Resizes [batch, channels, length] or [batch, channels, height, width]. */
export function interpolate(input: Tensor, options: InterpolateOptions): Tensor {
  const name = "interpolate";
  const checked = checkOptions(name, options, ["size", "scaleFactor", "mode", "alignCorners", "antialias", "out"]);
  const { size, scaleFactor, mode = "nearest" } = checked;
  const call = new FloatCall(name, [input], checked.out);
  const rank = input.rank - 2;
  if (rank !== 1 && rank !== 2) {
    throw shapeError(call, "the input", input, "[batch, channels, length] or [batch, channels, height, width]");
  }
  const smooth = rank === 1 ? ["linear"] : ["bilinear", "bicubic"];
  checkChoice<string>(`${name}: the mode for ${input.rank} axes`, mode, ["nearest", "nearest-exact", ...smooth]);
  for (const flag of ["alignCorners", "antialias"] as const) {
    if (checkFlag(`${name}: ${flag}`, checked[flag]) && !smooth.includes(mode)) {
      throw new ArgumentError(`${name}: ${flag} does not apply to the mode "${mode}"`);
    }
  }
  if (checked.alignCorners && checked.antialias)
    throw new ArgumentError(`${name} takes alignCorners or antialias, not both`);
  if ((size === undefined) === (scaleFactor === undefined))
    throw new ArgumentError(`${name} needs either size or scaleFactor`);
  const { images, returning } = readImages(call, input, rank);
  const factors = scaleFactor === undefined ? [] : perAxis(`${name}: scaleFactor`, scaleFactor, rank);
  const scaled = factors.map((factor, i) =>
    Math.floor(checkRange(`${name}: scaleFactor`, factor, 0) * images.shape[i + 2]),
  );
  const counts = checkExtent(`${name}: the new size`, size ?? scaled, rank, 1);
  return returning([...images.shape.slice(0, 2), ...counts], (out) => {
    let resized = images;
    // The height comes last, since its rows are copied out without a transposition.
    for (let i = rank - 1; i >= 0; i--) {
      // As in PyTorch, these modes leave an axis alone if a factor is too near 1 to change its length.
      if (counts[i] === images.shape[i + 2] && (mode.endsWith("linear") || checked.antialias)) continue;
      resized = resizeAxis(call, resized, i + 2, termsOf(checked, images.shape[i + 2], counts[i], factors[i]));
    }
    call.map("copy", out, resized);
  });
}
