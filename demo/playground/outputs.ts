/** `show`, `plot` and `image`: what a visitor's code calls, and the plain data that each sends to the page. */

import { Tensor } from "stridewise";

export type Output = Text | Table | Lines | Picture;

interface Text {
  readonly kind: "text";
  readonly text: string;
}

export interface Table {
  readonly kind: "table";
  readonly dtype: string;
  readonly shape: readonly number[];
  /** The first rows and columns of the first matrix. */
  readonly rows: readonly (readonly string[])[];
}

export interface Lines {
  readonly kind: "plot";
  readonly title: string;
  readonly names: readonly string[];
  /** Each is an x, and a y for each line. */
  readonly rows: readonly (readonly number[])[];
}

export interface Picture {
  readonly kind: "image";
  readonly title: string;
  readonly pixels: ImageData;
  /** The values that are black and white. */
  readonly range: readonly [number, number];
}

const MOST = { characters: 10_000, rows: 20, cols: 16, lines: 5, points: 100_000, side: 4096 };

/** Tensors become tables, also those in a plain object such as the result of `svd`. The rest is joined into text. */
export function describeValues(values: readonly unknown[]): Output[] {
  const outputs: Output[] = [];
  for (const value of values.flatMap(withNames)) {
    if (value instanceof Tensor && value.shape.length > 0 && value.size > 0) outputs.push(tableOf(value));
    else {
      const before = outputs.at(-1)?.kind === "text" ? `${(outputs.pop() as Text).text} ` : "";
      const text = before + textOf(value);
      outputs.push({ kind: "text", text: text.length > MOST.characters ? `${text.slice(0, MOST.characters)}…` : text });
    }
  }
  return outputs;
}

function withNames(value: unknown): unknown[] {
  const entries = value?.constructor === Object ? Object.entries(value) : [];
  return entries.some(([, each]) => each instanceof Tensor)
    ? entries.flatMap(([name, each]) => [`${name}:`, each])
    : [value];
}

/** `depth` ends any cycle. */
function textOf(value: unknown, depth = 0): string {
  if (value instanceof Tensor && value.shape.length === 0) return formatElement(value.item(), value.dtype);
  if (typeof value === "string" && depth > 0) return JSON.stringify(value);
  if (typeof value !== "object" || value === null || value instanceof Tensor) return String(value);
  if (depth > 3) return "…";
  if (Symbol.iterator in value) {
    const items = Array.from(value as Iterable<unknown>);
    return `[${items
      .slice(0, MOST.characters)
      .map((item) => textOf(item, depth + 1))
      .join(", ")}]`;
  }
  if (value.toString && value.toString !== Object.prototype.toString) return String(value);
  return `{ ${Object.entries(value)
    .map(([name, each]) => `${name}: ${textOf(each, depth + 1)}`)
    .join(", ")} }`;
}

const formatElement = (value: number, dtype: string) =>
  String(
    Number.isInteger(value) && Math.abs(value) < 2 ** 53
      ? value
      : Number(value.toPrecision(dtype === "float64" ? 8 : 5)),
  );

function tableOf(tensor: Tensor): Table {
  let corner = tensor.shape.length === 1 ? tensor.unsqueeze(0) : tensor;
  while (corner.shape.length > 2) corner = corner.select(0, 0);
  const [rows, cols] = corner.shape;
  corner = corner.narrow(0, 0, Math.min(rows, MOST.rows)).narrow(1, 0, Math.min(cols, MOST.cols));
  const { dtype, shape } = tensor;
  const cells = corner.toArray({ rank: 2 }).map((row) => row.map((value) => formatElement(value, dtype)));
  return { kind: "table", dtype, shape, rows: cells };
}

export function describePlot(title: unknown, lines: unknown, x?: unknown): Lines {
  const named = Object.entries(lines?.constructor === Object ? lines : { y: lines });
  if (typeof title !== "string" || named.length === 0 || named.length > MOST.lines) {
    throw new TypeError(`plot takes a title and 1 to ${MOST.lines} lines, as in plot("Waves", { sine, cosine }, x)`);
  }
  const ys = named.map(([name, y]) => vectorOf(name, y));
  const xs = x === undefined ? ys[0].map((_, i) => i) : vectorOf("x", x);
  if (ys.some(({ length }) => length !== xs.length)) throw new RangeError("plot: the vectors differ in length");
  if (xs.some((value, i) => !Number.isFinite(value) || value < xs[i - 1])) throw new RangeError("plot: x must ascend");
  const rows = xs.map((value, i) => [value, ...ys.map((y) => y[i])]);
  return { kind: "plot", title, names: named.map(([name]) => name), rows };
}

function vectorOf(name: string, value: unknown): number[] {
  const vector = value instanceof Tensor && value.shape.length === 1 ? value.toTypedArray() : value;
  if (!Array.isArray(vector) && !ArrayBuffer.isView(vector)) {
    throw new TypeError(`plot: ${name} must be a tensor with one axis, or an array`);
  }
  const numbers = vector as ArrayLike<number>;
  if (numbers.length > MOST.points) throw new RangeError(`plot: ${name} has over ${MOST.points} points`);
  return Array.from(numbers, Number);
}

/** The least value is black and the greatest white. One that is not finite is left clear. */
export function describeImage(title: unknown, tensor: unknown): Picture {
  const [height = 0, width = 0, channels = 1, ...more] = tensor instanceof Tensor ? tensor.shape : [];
  if (typeof title !== "string" || height * width === 0 || more.length > 0 || ![1, 3].includes(channels)) {
    throw new TypeError("image takes a title, and a tensor of [height, width] or [height, width, 3]");
  }
  if (Math.max(height, width) > MOST.side) throw new RangeError(`image: a side has over ${MOST.side} pixels`);
  const values: ArrayLike<number> & Iterable<number> = (tensor as Tensor).toTypedArray();
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) if (Number.isFinite(value)) [low, high] = [Math.min(low, value), Math.max(high, value)];
  const pixels = new ImageData(width, height);
  for (let at = 0; at < width * height; at++) {
    for (let c = 0; c < 3; c++) {
      pixels.data[4 * at + c] = (255 * (values[at * channels + (c % channels)] - low)) / (high - low || 1);
    }
    pixels.data[4 * at + 3] = Number.isFinite(values[at * channels]) ? 255 : 0;
  }
  return { kind: "image", title, pixels, range: [low, high] };
}
