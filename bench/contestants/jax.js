// jax-js, whose wasm backend starts only in a browser. It has one thread wherever the page is not cross-origin isolated.

import { init, jit, nn, numpy as np } from "@jax-js/jax";

export async function jax(device = "wasm") {
  if (!(await init(device)).includes(device)) throw new Error(`jax-js did not start on ${device}`);

  // Its arrays are lazy, and a call consumes its arguments unless they are passed by `ref`.
  const finish = device === "webgpu" ? (out) => out.ref.slice(0, 0).data() : (out) => out.blockUntilReady();
  const contestant = (inputs, compute) => {
    const arrays = inputs.map(({ rows, cols, data }) => np.array(data, { shape: [rows, cols], device }));
    const compiled = jit(compute);
    return {
      name: "jax-js",
      async run() {
        const out = compiled(...arrays.map((array) => array.ref));
        await finish(out);
        return out;
      },
      release: (out) => out.dispose(),
      read: (out) => out.ref.data(),
      dispose() {
        for (const held of [compiled, ...arrays]) held.dispose();
      },
    };
  };
  return {
    matmul: (...inputs) => contestant(inputs, (a, b) => np.matmul(a, b)),
    softmax: (input) => contestant([input], (x) => nn.softmax(x)),
    logSoftmax: (input) => contestant([input], (x) => nn.logSoftmax(x)),
  };
}
