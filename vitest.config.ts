import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    // These need a browser, Kaldi or the outside corpus, and have scripts of their own.
    exclude: ["test/{browser,kaldi,outside}/**"],
    // The library keeps no global state, so files can share a process and its compiled code.
    isolate: false,
    testTimeout: 60_000,
  },
});
