/** The backends that are compared, and the workloads. The page and the worker both read this. */

export const CONTESTANTS = {
  js: {
    title: "Plain JS",
    tone: "grey",
    about: "The reference backend: simple loops over typed arrays, not tuned for speed.",
  },
  simd: { title: "Wasm SIMD", tone: "accent", about: "Four floats at a time, on one thread." },
  threads: { title: "Threads", tone: "gold", about: "The same kernels, on several cores." },
  webgpu: { title: "WebGPU", tone: "teal", about: "Compute shaders, if there is an adapter." },
};

/** Each workload's shapes follow from one size. */
export const EVENTS = {
  network: { title: "A whole network", shapes: (size: number) => `5 TDNN layers of ${size}, ${size} frames` },
  speech: { title: "Transcription", shapes: () => "5 s of speech; downloads 10 MB" },
  matmul: { title: "matmul", shapes: (size: number) => `${2 * size}×${2 * size} by ${2 * size}×${2 * size}` },
  int8: { title: "matmul in int8", shapes: (size: number) => `As matmul, with ${2 * size}×${2 * size} packed weights` },
  solve: { title: "solve", shapes: (size: number) => `${size} equations, ${size} right-hand sides` },
  svd: { title: "Singular values", shapes: (size: number) => `${size / 16} matrices of 32×32` },
  softmax: { title: "softmax", shapes: (size: number) => `${size} rows of ${8 * size}` },
  copyRows: { title: "copyRows", shapes: (size: number) => `${8 * size} rows of ${size}` },
  addRowsMulti: { title: "addRowsMulti", shapes: (size: number) => `${8 * size} rows of ${size}, from 4 matrices` },
};

export type ContestantName = keyof typeof CONTESTANTS;
export type WorkloadName = keyof typeof EVENTS;

export const CONTESTANT_NAMES = Object.keys(CONTESTANTS) as ContestantName[];
export const WORKLOAD_NAMES = Object.keys(EVENTS) as WorkloadName[];
