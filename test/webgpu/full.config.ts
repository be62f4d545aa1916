import { defineConfig } from "vitest/config";

/** All that WebGPU must pass, with the tensor suite pointed at it. Without an adapter this fails. */
export default defineConfig({
  test: {
    include: [
      "test/webgpu/**/*.test.ts",
      "test/numpy/*.test.ts",
      "test/grad/*.test.ts",
      "test/tensor/{chains,compile,examples,indexing,integers,long-sums,reading,tensor-indexes,topk,uint8}.test.ts",
    ],
    setupFiles: ["test/webgpu/full/setup.ts"],
    env: { STRIDEWISE_TEST_WEBGPU: "1" },
    isolate: false,
    maxWorkers: 2,
    testTimeout: 120_000,
  },
});
