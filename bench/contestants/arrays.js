// The array libraries, on any work. An input is `{ shape, data }` or `{ rows, cols, data }`, and keeps its data's type.

const shapeOf = ({ shape, rows, cols }) => shape ?? [rows, cols];

/** A result is an array of the library's, or several in a list or an object, of which the first is compared. */
const partsOf = (out) => (Array.isArray(out) || out.constructor === Object ? Object.values(out) : [out]);

function disposeAll(out) {
  for (const part of partsOf(out)) part.dispose?.();
}

let numpyLoaded;

/**
 * Its memory does not grow, and its temporaries wait for the garbage collector. With the default 256 MiB, later rows
 * would fail, or fall back to plain JavaScript.
 */
async function loadNumpy() {
  const np = await import("numpy-ts");
  np.configureWasm({ maxMemory: 2 ** 31 - 2 ** 16 });
  return np;
}

const LIBRARIES = {
  async tensorflow(inputs, compute) {
    await (await import("./tensorflow.js")).tensorflow();
    const tf = await import("@tensorflow/tfjs-core");
    const arrays = inputs.map((input) => tf.tensor(input.data, shapeOf(input)));
    return {
      name: "TensorFlow.js",
      run: () => compute(tf, ...arrays),
      release: disposeAll,
      read: (out) => partsOf(out)[0].data(),
      dispose: () => disposeAll(arrays),
    };
  },

  async numpy(inputs, compute) {
    numpyLoaded ??= loadNumpy();
    const np = await numpyLoaded;
    const dtypeOf = ({ data }) => data.constructor.name.replace("Array", "").toLowerCase();
    const arrays = inputs.map((input) => np.array(input.data, dtypeOf(input)).reshape(...shapeOf(input)));
    return {
      name: "numpy-ts",
      run: () => compute(np, ...arrays),
      release: disposeAll,
      read: (out) => Float64Array.from(np.ravel(partsOf(out)[0]).data, Number),
      dispose: () => disposeAll(arrays),
    };
  },

  /** Its arrays are lazy, and a call consumes its arguments unless they are passed by `ref`. */
  async jax(inputs, compute, { jit = true }) {
    await (await import("./jax.js")).jax();
    const jax = await import("@jax-js/jax");
    const arrays = inputs.map((input) => jax.numpy.array(input.data, { shape: shapeOf(input), device: "wasm" }));
    const plain = (...args) => compute(jax, ...args);
    const compiled = jit ? jax.jit(plain) : plain;
    return {
      name: "jax-js",
      async run() {
        const out = compiled(...arrays.map((array) => array.ref));
        for (const part of partsOf(out)) await part.blockUntilReady?.();
        return out;
      },
      release: disposeAll,
      read: (out) => partsOf(out)[0].ref.data(),
      dispose: () => disposeAll([compiled, ...arrays]),
    };
  },
};

/**
 * A contestant for each library that `work` names and that runs here. Each function of `work` gets the library's module,
 * and then the inputs as its arrays: `{ tensorflow: (tf, x) => tf.exp(x), numpy: (np, x) => np.exp(x) }`.
 */
export async function arrayPeers({ runtime }, inputs, work, options = {}) {
  const peers = [];
  for (const [library, compute] of Object.entries(work)) {
    if (library !== "jax" || runtime === "chromium") peers.push(await LIBRARIES[library](inputs, compute, options));
  }
  return peers;
}
