// onnxruntime-web, on its SIMD wasm build with one thread. Each contestant is a session with fixed shapes.

import * as ort from "onnxruntime-web/wasm";
import { oneNodeModel } from "./onnx-model.js";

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
  softmax: (x) => contestant("Softmax", x),
  logSoftmax: (x) => contestant("LogSoftmax", x),
};
