import type { SoftmaxOp } from "../../ops/op.js";
import { elementsOf } from "./block.js";
import { CompensatedSum } from "./sum.js";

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
