/** Transforms of any length along the last axis, made of the `fft` op, which takes short rows with small factors. */

import { Cache } from "../base/cache.js";
import { broadcastTo, joinLeadingAxes, moveAxisLast, narrow, select, splitAxis } from "../base/layout.js";
import { useFft } from "../extensions/fft.js";
import { MOST_FFT_POINTS } from "../ops/defs/fft.js";
import { apply } from "../ops/expression.js";
import { orderOf, radicesOf, rootsOf } from "../ops/fourier.js";
import type { View } from "../ops/view.js";
import type { FloatCall } from "../tensor/float-call.js";

/** The real parts, and the imaginary ones unless those are zero. */
export type Parts = readonly View[];

/** With a larger prime factor, Bluestein's algorithm is faster than the op. */
const LARGEST_RADIX = 100;

/** Making a table takes longer than transforming a few rows. Long ones are not kept, so that they hold no memory. */
const tables = new Cache<Float64Array>(8);
const LONGEST_KEPT_TABLE = 2 ** 18;

function rootTable(call: FloatCall, name: string, n: number, count: number, turns?: (i: number) => number): View {
  call.device.checkRoom([count, 2], call.dtype);
  const make = () => rootsOf(n, count, turns);
  return call.table(count > LONGEST_KEPT_TABLE ? make() : tables.get(`${name} ${n}`, make), [count, 2]);
}

function lengthOf({ shape }: View): number {
  return shape[shape.length - 1];
}

function part(view: View, start: number, length: number, step = 1): View {
  return narrow(view, view.shape.length - 1, start, length, step);
}

function pair(call: FloatCall, like: View, length = lengthOf(like)): Parts {
  return [0, 1].map(() => call.temporary(like.shape.with(-1, length)));
}

function partsOf(table: View): Parts {
  return [0, 1].map((i) => select(table, 1, i));
}

function multiply(call: FloatCall, out: Parts, [aRe, aIm]: Parts, [bRe, bIm]: Parts): Parts {
  call.assign(out[0], apply("sub", apply("mul", aRe, bRe), apply("mul", aIm, bIm)));
  call.assign(out[1], apply("mulAdd", aRe, bIm, apply("mul", aIm, bRe)));
  return out;
}

/** `view` cut to `length` along its last axis, or padded with zeros. */
export function fitted(call: FloatCall, view: View, length: number): View {
  const given = lengthOf(view);
  if (length <= given) return part(view, 0, length);
  const padded = call.temporary(view.shape.with(-1, length));
  call.map("copy", part(padded, 0, given), view);
  call.map("copy", part(padded, given, length - given), 0);
  return padded;
}

function byOp(call: FloatCall, out: Parts, input: Parts): void {
  const n = lengthOf(input[0]);
  const staged = out.map((view) => (joinLeadingAxes(view) ? view : call.temporary(view.shape)));
  const [outRe, outIm] = staged.map((view) => joinLeadingAxes(view) as View);
  const [re, im] = input.map((view) => call.reshaped(view, [outRe.shape[0], n]));
  const [roots, order] = [rootTable(call, "roots", n, n), call.constant(orderOf(im ? n : n / 2))];
  useFft();
  call.emit({ kind: "fft", out: outRe, outIm, re, im, roots, order });
  for (const [i, view] of out.entries()) call.map("copy", view, staged[i]);
}

/** The four-step algorithm: the values are a matrix, whose columns are transformed, then turned, and then its rows. */
function byFourSteps(call: FloatCall, out: Parts, input: Parts): void {
  const [n, axis] = [lengthOf(input[0]), input[0].shape.length - 1];
  let height = Math.floor(Math.sqrt(n));
  while (n % height !== 0) height--;
  const width = n / height;
  const swap = (view: View) => moveAxisLast(view, axis);
  const columns = input.map((view) => swap(splitAxis(view, axis, [height, width])));
  const spectra = transform(call, pair(call, columns[0]), columns);
  const roots = rootTable(call, "four steps", n, n, (i) => Math.floor(i / height) * (i % height));
  const twiddles = partsOf(roots).map((view) => splitAxis(view, 0, [width, height]));
  const turned = multiply(call, pair(call, columns[0]), spectra, twiddles);
  const bins = out.map((view) => swap(splitAxis(view, axis, [width, height])));
  transform(call, bins, turned.map(swap));
}

/** Since 2jk = j² + k² − (k − j)², the transform is a convolution with a chirp, which may be padded to an easy length. */
function byBluestein(call: FloatCall, out: Parts, input: Parts): void {
  const n = lengthOf(input[0]);
  const length = Math.min(...[1, 3, 5].map((odd) => odd * 2 ** Math.ceil(Math.log2((2 * n - 1) / odd))));
  // k² in two parts, since it may pass 2⁵³.
  const square = (k: number) => (((k * (k >> 16)) % (2 * n)) * 65536 + k * (k & 65535)) % (2 * n);
  const chirp = partsOf(rootTable(call, "chirp", 2 * n, n, square));
  const filter = chirp.map((view, i) => {
    const taps = call.temporary([length]);
    const factor = (i === 0 ? 1 : -1) / length;
    call.map("mul", part(taps, 0, n), view, factor);
    call.map("copy", part(taps, n, length - 2 * n + 1), 0);
    call.map("mul", part(taps, length - 1, n - 1, -1), part(view, 1, n - 1), factor);
    return taps;
  });
  const forward = (values: Parts) => transform(call, pair(call, values[0]), values);
  const signal = multiply(call, pair(call, input[0]), input, chirp).map((view) => fitted(call, view, length));
  const product = multiply(call, pair(call, signal[0]), forward(signal), forward(filter));
  const convolved = forward(product.toReversed()).map((view) => part(view, 0, n));
  multiply(call, out, convolved.toReversed(), chirp);
}

/** The forward transform, unscaled. For a real input, `out` may have room for only bins 0 to n/2. Returns `out`. */
export function transform(call: FloatCall, out: Parts, input: Parts): Parts {
  const [re] = input;
  const [n, bins] = [lengthOf(re), lengthOf(out[0])];
  const isSmooth = radicesOf(n).every((radix) => radix <= LARGEST_RADIX);
  if (input.length === 1 && isSmooth && bins === n / 2 + 1 && n <= MOST_FFT_POINTS) byOp(call, out, input);
  else {
    const complex = [re, input[1] ?? broadcastTo(call.table([0]), re.shape)];
    const whole = bins === n ? out : pair(call, re);
    const algorithm = !isSmooth ? byBluestein : n <= MOST_FFT_POINTS / 2 ? byOp : byFourSteps;
    algorithm(call, whole, complex);
    for (const [i, view] of out.entries()) call.map("copy", view, part(whole[i], 0, bins));
  }
  return out;
}

/** Fills `out` with scale·(re − sign·im) of a whole Hermitian sequence, given its first half. */
function unfold(call: FloatCall, out: View, [re, im]: Parts, sign: number, scale: number): View {
  const n = lengthOf(out);
  const pairs = Math.floor((n - 1) / 2);
  // The first value, and for an even length the middle one, are their own conjugates.
  const ends = (view: View) => part(view, 0, 2 - (n % 2), Math.floor(n / 2) || 1);
  call.map("mul", ends(out), ends(re), scale);
  const mixed = (factor: number) =>
    apply("mul", im ? apply("mulAdd", part(im, 1, pairs), factor, part(re, 1, pairs)) : part(re, 1, pairs), scale);
  call.assign(part(out, 1, pairs), mixed(-sign));
  call.assign(part(out, n - 1, pairs, -1), mixed(sign));
  return out;
}

/**
 * The real transform of a Hermitian sequence, given its first half. The difference of its two parts loses nothing, and
 * the Hartley transform of that, which is the same difference of a real forward transform, is the result.
 */
export function transformHermitian(call: FloatCall, out: View, half: Parts, inverse: boolean, scale: number): void {
  const folded = unfold(call, call.temporary(out.shape), half, inverse ? 1 : -1, 1);
  unfold(call, out, transform(call, pair(call, half[0]), [folded]), 1, scale);
}
