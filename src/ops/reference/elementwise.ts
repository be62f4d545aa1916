import { saturate, type TypedArray } from "../../base/dtype.js";
import type { MapFunction } from "../elementwise.js";
import * as math from "./math.js";

type Loop = (n: number, out: TypedArray, a: TypedArray, b: TypedArray, c: TypedArray) => void;

/** The loop of a function that costs much more than a call does, or is seldom used. */
function each(fn: (a: number, b: number) => number): Loop {
  return (n, out, a, b = a) => {
    for (let i = 0; i < n; i++) out[i] = fn(a[i], b[i]);
  };
}

/** A common function has a loop of its own, since a shared one would make a call for every element. */
// biome-ignore format: a table
export const LOOPS: Readonly<Record<MapFunction, Loop>> = {
  copy:        (n, out, a) => { for (let i = 0; i < n; i++) out[i] = a[i]; },
  neg:         (n, out, a) => { for (let i = 0; i < n; i++) out[i] = -a[i]; },
  abs:         (n, out, a) => { for (let i = 0; i < n; i++) out[i] = Math.abs(a[i]); },
  relu:        (n, out, a) => { for (let i = 0; i < n; i++) out[i] = Math.max(a[i], 0); },
  floor:       (n, out, a) => { for (let i = 0; i < n; i++) out[i] = Math.floor(a[i]); },
  sqrt:        (n, out, a) => { for (let i = 0; i < n; i++) out[i] = Math.sqrt(a[i]); },
  exp:         (n, out, a) => { for (let i = 0; i < n; i++) out[i] = Math.exp(a[i]); },
  log:         (n, out, a) => { for (let i = 0; i < n; i++) out[i] = Math.log(a[i]); },
  sin:         (n, out, a) => { for (let i = 0; i < n; i++) out[i] = Math.sin(a[i]); },
  cos:         (n, out, a) => { for (let i = 0; i < n; i++) out[i] = Math.cos(a[i]); },
  tanh:        (n, out, a) => { for (let i = 0; i < n; i++) out[i] = Math.tanh(a[i]); },
  sigmoid:     (n, out, a) => { for (let i = 0; i < n; i++) out[i] = math.sigmoid(a[i]); },
  erf:         (n, out, a) => { for (let i = 0; i < n; i++) out[i] = math.erf(a[i]); },
  add:         (n, out, a, b) => { for (let i = 0; i < n; i++) out[i] = a[i] + b[i]; },
  sub:         (n, out, a, b) => { for (let i = 0; i < n; i++) out[i] = a[i] - b[i]; },
  mul:         (n, out, a, b) => { for (let i = 0; i < n; i++) out[i] = a[i] * b[i]; },
  div:         (n, out, a, b) => { for (let i = 0; i < n; i++) out[i] = a[i] / b[i]; },
  pow:         (n, out, a, b) => { for (let i = 0; i < n; i++) out[i] = math.pow(a[i], b[i]); },
  min:         (n, out, a, b) => { for (let i = 0; i < n; i++) out[i] = Math.min(a[i], b[i]); },
  max:         (n, out, a, b) => { for (let i = 0; i < n; i++) out[i] = Math.max(a[i], b[i]); },
  equal:       (n, out, a, b) => { for (let i = 0; i < n; i++) out[i] = a[i] === b[i] ? 1 : 0; },
  notEqual:    (n, out, a, b) => { for (let i = 0; i < n; i++) out[i] = a[i] !== b[i] ? 1 : 0; },
  less:        (n, out, a, b) => { for (let i = 0; i < n; i++) out[i] = a[i] < b[i] ? 1 : 0; },
  lessEqual:   (n, out, a, b) => { for (let i = 0; i < n; i++) out[i] = a[i] <= b[i] ? 1 : 0; },
  sigmoidGradient: (n, out, a, b) => { for (let i = 0; i < n; i++) out[i] = b[i] * (a[i] * (1 - a[i])); },
  tanhGradient: (n, out, a, b) => { for (let i = 0; i < n; i++) out[i] = b[i] * (1 - a[i] * a[i]); },
  mulAdd:      (n, out, a, b, c) => { for (let i = 0; i < n; i++) out[i] = a[i] * b[i] + c[i]; },
  where:       (n, out, a, b, c) => { for (let i = 0; i < n; i++) out[i] = a[i] !== 0 ? b[i] : c[i]; },
  clamp:       (n, out, a, b, c) => { for (let i = 0; i < n; i++) out[i] = Math.min(Math.max(a[i], b[i]), c[i]); },
  round:       each(math.roundToEven),
  sign:        each((a) => Math.sign(a) + 0),
  copysign:    each(math.copysign),
  nextafter:   (n, out, a, b) => { for (let i = 0; i < n; i++) out[i] = math.nextafter(a[i], b[i], out.BYTES_PER_ELEMENT); },
  floorDivide: each(math.floorDivide),
  remainder:   each(math.remainder),
  expm1:       each(Math.expm1),
  log1p:       each(Math.log1p),
  log2:        each(Math.log2),
  log10:       each(Math.log10),
  logAddExp:   each(math.logAddExp),
  tan:         each(Math.tan),
  asin:        each(Math.asin),
  acos:        each(Math.acos),
  atan2:       each(Math.atan2),
  hypot:       each(Math.hypot),
  sinh:        each(Math.sinh),
  cosh:        each(Math.cosh),
  asinh:       each(Math.asinh),
  acosh:       each(Math.acosh),
  atanh:       each(Math.atanh),
  bitwiseAnd:  each((a, b) => a & b),
  bitwiseOr:   each((a, b) => a | b),
  bitwiseXor:  each((a, b) => a ^ b),
  leftShift:   each((a, b) => (b >>> 5 ? 0 : a << b)),
  rightShift:  each((a, b) => a >> (b >>> 5 ? 31 : b)),
};

/** Where int32 needs another. */
// biome-ignore format: a table
export const INTEGER_LOOPS: Readonly<Partial<Record<MapFunction, Loop>>> = {
  copy:        (n, out, a) => { for (let i = 0; i < n; i++) out[i] = saturate(a[i]); },
  mul:         (n, out, a, b) => { for (let i = 0; i < n; i++) out[i] = Math.imul(a[i], b[i]); },
  mulAdd:      (n, out, a, b, c) => { for (let i = 0; i < n; i++) out[i] = Math.imul(a[i], b[i]) + c[i]; },
};
