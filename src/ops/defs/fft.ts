import { narrow } from "../../base/layout.js";
import { type ExtensionDefinition, FLOATS } from "../definition.js";
import { apply } from "../expression.js";
import { radicesOf } from "../fourier.js";
import { elementsOf } from "../reference/host-block.js";
import type { View } from "../view.js";

/**
 * The forward Fourier transform of each row of n values, unscaled. Exchanging the real and imaginary parts on both
 * sides gives the inverse. The time grows with the prime factors of n.
 */
export interface FftOp {
  readonly kind: "fft";
  /** The real parts of the bins or, without `outIm`, their squared magnitudes. */
  readonly out: View;
  readonly outIm?: View;
  readonly re: View;
  /** Without it, n is even, the values are taken as n/2 points, and the result is only bins 0 to n/2. */
  readonly im?: View;
  /** Contiguous: `rootsOf(n)`, of shape [n, 2], and `orderOf(points)`. */
  readonly roots: View;
  readonly order: View;
}

/** What a thread's workspace holds: the points of a row, and as many again as their largest odd prime factor. */
export const MOST_FFT_POINTS = 2 ** 15;

export const fft: ExtensionDefinition<FftOp, FftOp> = {
  operands: { out: "write", outIm: "write", re: "read", im: "read", roots: "read", order: "read" },
  settings: [],
  dtypes: FLOATS,

  check({ out, outIm, re, im, roots, order }, check) {
    const [rows, n] = check.shapeOf(re, "re", 2);
    const points = im ? n : n / 2;
    if (n === 0 || !Number.isInteger(points)) check.fail(`it cannot transform ${n} ${im ? "complex" : "real"} values`);
    const spare = radicesOf(points).findLast((radix) => radix % 2) ?? 0;
    if (points + spare > MOST_FFT_POINTS) check.fail(`${n} values are too many`);
    for (const input of [re, im]) if (input) check.view(input, "an input", [rows, n]);
    for (const output of [out, outIm]) if (output) check.view(output, "an output", [rows, im ? n : points + 1]);
    check.contiguous(roots, "roots", [n, 2]);
    check.contiguous(order, "order", [points], "int32");
  },

  work: ({ re: { shape } }) => ({ items: Math.ceil(shape[0] / 4), cost: 4 * shape[1] * Math.log2(2 * shape[1]) }),

  reference({ out, outIm, re, im, roots }) {
    const [rows, n] = re.shape;
    const table = Float64Array.from(elementsOf(roots).subarray(roots.offset, roots.offset + 2 * n));
    const radices = radicesOf(n).flatMap((radix) => (radix === 4 ? [2, 2] : radix));
    let [from, to] = [new Float64Array(2 * n), new Float64Array(2 * n)];
    const at = ({ offset, strides }: View, row: number, j: number) => offset + row * strides[0] + j * strides[1];
    const [reals, imaginaries, results, resultsIm] = [re, im ?? re, out, outIm ?? out].map((view) => elementsOf(view));
    for (let row = 0; row < rows; row++) {
      for (let j = 0; j < n; j++) {
        from[2 * j] = reals[at(re, row, j)];
        from[2 * j + 1] = im ? imaginaries[at(im, row, j)] : 0;
      }
      let length = 1;
      for (const radix of radices) {
        length *= radix;
        (radix === 2 ? joinPairs : join)(to, from, table, n / length, radix);
        [from, to] = [to, from];
      }
      for (let k = 0; k < out.shape[1]; k++) {
        results[at(out, row, k)] = outIm ? from[2 * k] : from[2 * k] ** 2 + from[2 * k + 1] ** 2;
        if (outIm) resultsIm[at(outIm, row, k)] = from[2 * k + 1];
      }
    }
  },

  /** The adjoint is the unscaled inverse. For real values it is found as a Hartley transform, which needs the same tables. */
  derivative(op, back) {
    const { out, re, im } = op;
    const [gRe, gIm] = [out, op.outIm ?? back.refuse("A power spectrum")].map((view) => back.of(view));
    const [a, b] = [back.like(out), back.like(out)];
    if (im) {
      back.emit({ ...op, out: b, outIm: a, re: gIm, im: gRe });
      back.add(re, a);
      back.add(im, b);
      return;
    }
    const half = re.shape[1] / 2;
    const ends = (view: View) => narrow(view, 1, 0, 2, half);
    const inner = (view: View) => narrow(view, 1, 1, half - 1);
    const mirrored = (view: View) => narrow(view, 1, 2 * half - 1, half - 1, -1);
    const folded = back.like(re);
    back.assign(ends(folded), ends(gRe));
    back.assign(inner(folded), apply("mul", apply("sub", inner(gRe), inner(gIm)), 0.5));
    back.assign(mirrored(folded), apply("mul", apply("add", inner(gRe), inner(gIm)), 0.5));
    back.emit({ ...op, out: a, outIm: b, re: folded });
    back.add(narrow(re, 1, 0, half + 1), apply("sub", a, b));
    back.add(mirrored(re), apply("add", inner(a), inner(b)));
  },
};

/**
 * One stage of Stockham's algorithm. It leaves `count` interleaved transforms, of every `count`th value, and makes each
 * from `radix` shorter ones.
 */
function join(to: Float64Array, from: Float64Array, roots: Float64Array, count: number, radix: number): void {
  const n = to.length / 2;
  for (let i = 0; i < n; i++) {
    const turn = i - (i % count);
    const first = ((turn * radix) % n) + (i % count);
    let [re, im] = [0, 0];
    for (let t = 0; t < radix; t++) {
      const [term, root] = [2 * (first + t * count), 2 * ((t * turn) % n)];
      re += from[term] * roots[root] - from[term + 1] * roots[root + 1];
      im += from[term] * roots[root + 1] + from[term + 1] * roots[root];
    }
    to[2 * i] = re;
    to[2 * i + 1] = im;
  }
}

/** `join` for a radix of 2, several times as fast. */
function joinPairs(to: Float64Array, from: Float64Array, roots: Float64Array, count: number): void {
  const half = to.length / 2;
  for (let turn = 0; turn < half; turn += 2 * count) {
    const cos = roots[turn];
    const sin = roots[turn + 1];
    for (let i = turn, even = 2 * turn, odd = even + 2 * count; i < turn + 2 * count; i += 2, even += 2, odd += 2) {
      const re = from[odd] * cos - from[odd + 1] * sin;
      const im = from[odd] * sin + from[odd + 1] * cos;
      to[i] = from[even] + re;
      to[i + 1] = from[even + 1] + im;
      to[half + i] = from[even] - re;
      to[half + i + 1] = from[even + 1] - im;
    }
  }
}
