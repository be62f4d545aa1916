// TensorFlow.js, on its SIMD wasm build with one thread, or on WebGPU. Its wasm product packs `b` once and keeps it.

import { setWasmPaths } from "@tensorflow/tfjs-backend-wasm";
import * as tf from "@tensorflow/tfjs-core";

const inBrowser = typeof window === "object";

// Production mode turns off the checks of arguments.
tf.enableProdMode();
tf.env().set("WASM_HAS_MULTITHREAD_SUPPORT", false);
if (inBrowser) setWasmPaths("/bench/node_modules/@tensorflow/tfjs-backend-wasm/dist/");

async function finished(out) {
  const corner = tf.slice(out, [0, 0], [1, 1]);
  await corner.data();
  corner.dispose();
  return out;
}

/** The backend is global to TensorFlow.js, so this is called again by each row. */
export async function tensorflow(backend = "wasm") {
  if (backend === "webgpu") await import("@tensorflow/tfjs-backend-webgpu");
  if (!(await tf.setBackend(backend))) throw new Error(`TensorFlow.js did not start on ${backend}`);
  if (backend === "wasm" && !tf.env().getBool("WASM_HAS_SIMD_SUPPORT")) throw new Error("TensorFlow.js found no SIMD");

  const settle = backend === "webgpu" ? finished : (out) => out;
  const contestant = (inputs, compute) => {
    const [a, b] = inputs.map(({ rows, cols, data }) => tf.tensor2d(data, [rows, cols]));
    return {
      name: "TensorFlow.js",
      run: () => settle(compute(a, b)),
      release: (out) => out.dispose(),
      read: (out) => out.data(),
      dispose: () => tf.dispose([a, b]),
    };
  };
  return {
    add: (...inputs) => contestant(inputs, (a, b) => tf.add(a, b)),
    matmul: (...inputs) => contestant(inputs, (a, b) => tf.matMul(a, b)),
    softmax: (input) => contestant([input], (x) => tf.softmax(x)),
    logSoftmax: (input) => contestant([input], (x) => tf.logSoftmax(x)),
  };
}
