import type { ScanOp } from "../../../ops/defs/scan.js";
import type { SoftmaxOp } from "../../../ops/defs/softmax.js";
import { elementsOf } from "../../../ops/reference/host-block.js";
import { CompensatedSum } from "../../../ops/reference/sum.js";

export function softmax({ out, input, log }: SoftmaxOp): void {
  const [rows, cols] = out.shape;
  const to = elementsOf(out);
  const from = elementsOf(input);
  const toStep = out.strides[1];
  const fromStep = input.strides[1];
  const exps = new Float64Array(cols);
  for (let i = 0; i < rows; i++) {
    const start = out.offset + i * out.strides[0];
    const origin = input.offset + i * input.strides[0];
    let max = -Infinity;
    for (let j = 0; j < cols; j++) max = Math.max(max, from[origin + j * fromStep]);
    const total = new CompensatedSum();
    for (let j = 0; j < cols; j++) {
      exps[j] = Math.exp(from[origin + j * fromStep] - max);
      total.add(exps[j]);
    }
    const sum = total.value;
    const logSum = Math.log(sum);
    if (log) for (let j = 0; j < cols; j++) to[start + j * toStep] = from[origin + j * fromStep] - max - logSum;
    else for (let j = 0; j < cols; j++) to[start + j * toStep] = exps[j] / sum;
  }
}

export function scan({ out, input, multiplies }: ScanOp): void {
  const [to, from] = [out, input].map(elementsOf);
  for (let i = 0; i < out.shape[0]; i++) {
    let total = multiplies ? 1 : -0;
    for (let j = 0; j < out.shape[1]; j++) {
      const term = from[input.offset + i * input.strides[0] + j * input.strides[1]];
      total = multiplies ? total * term : total + term;
      to[out.offset + i * out.strides[0] + j * out.strides[1]] = total;
    }
  }
}
