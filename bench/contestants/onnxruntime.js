// onnxruntime-web, on its SIMD wasm build with one thread. Each contestant is a session of one node, with fixed shapes.

import * as ort from "onnxruntime-web/wasm";
import { oneNodeModel } from "./onnx-model.js";

ort.env.wasm.numThreads = 1;
if (typeof window === "object") ort.env.wasm.wasmPaths = "/bench/node_modules/onnxruntime-web/dist/";

async function contestant(operator, input, constant) {
  const session = await ort.InferenceSession.create(oneNodeModel(operator, input, constant), {
    executionProviders: ["wasm"],
    graphOptimizationLevel: "all",
  });
  const feeds = { x: new ort.Tensor(input.data, [input.rows, input.cols]) };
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
