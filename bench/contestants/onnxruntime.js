// onnxruntime-web, on its SIMD wasm build with one thread. Each contestant is a session with fixed shapes.

import * as ort from "onnxruntime-web/wasm";
import { graphModel, MICROSOFT, oneNodeModel } from "./onnx-model.js";

ort.env.wasm.numThreads = 1;
if (typeof window === "object") ort.env.wasm.wasmPaths = "/bench/node_modules/onnxruntime-web/dist/";

const contestant = (operator, input, constant) =>
  running(oneNodeModel(operator, input, constant), { shape: [input.rows, input.cols], data: input.data });

/** Any model from "x" to "y". */
export async function running(model, { shape, data }) {
  const session = await ort.InferenceSession.create(model, {
    executionProviders: ["wasm"],
    graphOptimizationLevel: "all",
  });
  const feeds = { x: new ort.Tensor(data, shape) };
  return {
    name: "onnxruntime-web",
    run: () => session.run(feeds),
    read: ({ y }) => y.data,
    dispose: () => session.release(),
  };
}

export const onnxruntime = {
  /** As a constant of the model, `b` is packed once. */
  matmul: (a, b) => contestant("MatMul", a, b),
  /** What its dynamic quantisation makes of a product: `b` has a scale for each column, and `a` is rounded in each run. */
  int8Matmul(a, b) {
    const scales = new Float32Array(b.cols);
    b.data.forEach((value, i) => {
      scales[i % b.cols] = Math.max(scales[i % b.cols], Math.abs(value) / 127);
    });
    const data = Int8Array.from(b.data, (value, i) => Math.round(value / scales[i % b.cols]));
    const node = { operator: "DynamicQuantizeMatMul", domain: MICROSOFT, inputs: ["x", "b", "scales"], output: "y" };
    const constants = { b: { shape: [b.rows, b.cols], data }, scales: { shape: [b.cols], data: scales } };
    const shape = [a.rows, a.cols];
    return running(graphModel([node], constants, shape, [a.rows, b.cols]), { shape, data: a.data });
  },
  softmax: (x) => contestant("Softmax", x),
  logSoftmax: (x) => contestant("LogSoftmax", x),
};
