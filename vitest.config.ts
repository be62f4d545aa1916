import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    // These need a browser, Kaldi, Vosk, the outside corpus, bundlers, bash or WebGPU, and have scripts of their own.
    exclude: ["test/{browser,guides,kaldi,outside,package,vosk,webgpu/full}/**"],
    // The library keeps no global state, so files can share a process and its compiled code.
    isolate: false,
    maxWorkers: "100%",
    testTimeout: 60_000,
  },
});
