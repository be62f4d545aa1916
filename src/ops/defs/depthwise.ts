import { narrow, permute, select, splitAxis } from "../../base/layout.js";
import { type ExtensionDefinition, FLOATS } from "../definition.js";
import { apply } from "../expression.js";
import { elementsOf, rowOf } from "../reference/host-block.js";
import type { View } from "../view.js";

/**
 * The cross-correlation of each plane with a small kernel, without padding. A row of `out`, `input` or `weights` is one
 * row-major plane or kernel, with unit stride. Plane i takes row i modulo their count of `weights` and of `bias`.
 */
export interface DepthwiseOp {
  readonly kind: "depthwise";
  readonly out: View;
  readonly input: View;
  readonly weights: View;
  /** One column. */
  readonly bias?: View;
  readonly outWidth: number;
  readonly inputWidth: number;
  readonly kernelWidth: number;
  readonly strideY: number;
  readonly strideX: number;
  readonly dilationY: number;
  readonly dilationX: number;
}

const SETTINGS = ["outWidth", "inputWidth", "kernelWidth", "strideY", "strideX", "dilationY", "dilationX"] as const;

/** Where each element of a kernel lies in a plane, from the first. */
function tapsOf({ weights, kernelWidth, inputWidth, dilationY, dilationX }: DepthwiseOp): number[] {
  const tapAt = (i: number) => Math.floor(i / kernelWidth) * dilationY * inputWidth + (i % kernelWidth) * dilationX;
  return [...Array(weights.shape[1]).keys()].map(tapAt);
}

export const depthwise: ExtensionDefinition<DepthwiseOp> = {
  operands: { out: "write", input: "read", weights: "read", bias: "read" },
  settings: SETTINGS,
  dtypes: FLOATS,

  check(op, check) {
    const { out, input, weights, bias, outWidth, inputWidth } = op;
    const [planes, size] = check.shapeOf(out, "out", 2);
    const [channels, area] = check.shapeOf(weights, "weights", 2);
    check.view(input, "input", [planes, check.shapeOf(input, "input", 2)[1]]);
    check.view(weights, "weights", weights.shape);
    if (bias) check.view(bias, "bias", [channels, 1]);
    if ([out, input, weights].some(({ shape, strides }) => shape[1] > 1 && strides[1] !== 1)) {
      check.fail("planes and kernels need unit stride");
    }
    const last = (size / outWidth - 1) * op.strideY * inputWidth + (outWidth - 1) * op.strideX + tapsOf(op)[area - 1];
    const isWhole = size % outWidth === 0 && area % op.kernelWidth === 0 && planes % channels === 0;
    if (!(isWhole && last < input.shape[1] && SETTINGS.every((name) => op[name] >= 1))) {
      check.fail("its windows do not fit its planes");
    }
  },

  work: ({ out, weights, outWidth }) => ({
    items: out.shape[0] * (out.shape[1] / outWidth),
    cost: outWidth * weights.shape[1],
  }),

  reference(op) {
    const { out, input, weights, bias, outWidth } = op;
    const taps = tapsOf(op);
    for (let plane = 0; plane < out.shape[0]; plane++) {
      const channel = plane % weights.shape[0];
      const [to, from, kernel] = [rowOf(out, plane), rowOf(input, plane), rowOf(weights, channel)];
      for (let i = 0; i < to.length; i++) {
        const first = Math.floor(i / outWidth) * op.strideY * op.inputWidth + (i % outWidth) * op.strideX;
        let sum = bias ? elementsOf(bias)[bias.offset + channel * bias.strides[0]] : 0;
        for (let tap = 0; tap < taps.length; tap++) sum += kernel[tap] * from[first + taps[tap]];
        to[i] = sum;
      }
    }
  },

  /** The result is a sum over the kernel's elements, each of which multiplies one view of the input. */
  derivative(op, back) {
    const { out, input, weights, bias, outWidth } = op;
    const [channels, height] = [weights.shape[0], out.shape[1] / outWidth];
    // As [channel, image, row, column].
    const windows = (planes: View, first: number, down: number, across: number) => {
      const [planeStride, step] = planes.strides;
      const shape = [planes.shape[0], height, outWidth];
      const view = {
        ...planes,
        offset: planes.offset + first * step,
        shape,
        strides: [planeStride, down * step, across * step],
      };
      return permute(splitAxis(view, 0, [shape[0] / channels, channels]), [1, 0, 2, 3]);
    };
    const g = windows(back.of(out), 0, outWidth, 1);
    const sums = () => back.scratch([channels], out.dtype);
    for (const [i, first] of tapsOf(op).entries()) {
      const x = windows(input, first, op.strideY * op.inputWidth, op.strideX);
      back.add(x, apply("mul", g, splitAxis(narrow(weights, 1, i, 1), 1, [1, 1, 1])));
      back.add(select(weights, 1, i), back.reduce("dot", sums(), [g, x]));
    }
    if (bias) back.add(select(bias, 1, 0), back.reduce("sum", sums(), [g]));
  },
};
