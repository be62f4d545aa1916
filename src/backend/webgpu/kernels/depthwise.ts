import type { DepthwiseOp } from "../../../ops/defs/depthwise.js";
import { type Dispatcher, within } from "../dispatcher.js";
import { launch } from "../kernel.js";
import { EACH_ELEMENT, groupsFor } from "./threads.js";

/** A thread for each element of the result. The four steps are in elements of a plane. */
const DEPTHWISE = {
  name: "depthwise",
  header: {
    count: "u32",
    firstPlane: "u32",
    size: "u32",
    outWidth: "u32",
    channels: "u32",
    area: "u32",
    kernelWidth: "u32",
    windowDown: "u32",
    windowAcross: "u32",
    tapDown: "u32",
    tapAcross: "u32",
    out: "Operand",
    input: "Operand",
    weights: "Operand",
    bias: "Operand",
  },
  code: () => /* wgsl */ `
    ${EACH_ELEMENT}
    fn element(index: u32) {
      let plane = index / p.size;
      let i = index % p.size;
      let channel = (p.firstPlane + plane) % p.channels;
      let first = i / p.outWidth * p.windowDown + i % p.outWidth * p.windowAcross;
      var sum = getFloat(p.bias, channel, 0);
      for (var tap = 0u; tap < p.area; tap++) {
        let position = first + tap / p.kernelWidth * p.tapDown + tap % p.kernelWidth * p.tapAcross;
        sum += getFloat(p.weights, channel, tap) * getFloat(p.input, plane, position);
      }
      setFloat(p.out, plane, i, sum);
    }`,
} as const;

export function depthwise(op: DepthwiseOp, dispatcher: Dispatcher): void {
  const { out, weights, outWidth, kernelWidth, inputWidth } = op;
  const [[height, size], [channels, area]] = [out.shape, weights.shape];
  dispatcher.cover([height], ([planes]) =>
    launch(DEPTHWISE, groupsFor(planes.length * size), {
      count: planes.length * size,
      firstPlane: planes.start,
      size,
      outWidth,
      channels,
      area,
      kernelWidth,
      windowDown: op.strideY * inputWidth,
      windowAcross: op.strideX,
      tapDown: op.dilationY * inputWidth,
      tapAcross: op.dilationX,
      out: within(out, planes),
      input: within(op.input, planes),
      weights,
      bias: op.bias ?? 0,
    }),
  );
}
