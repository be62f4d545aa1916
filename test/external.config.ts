import { defineConfig } from "vitest/config";

/** The suites that need more than Node. Each npm script picks one by its folder. */
export default defineConfig({
  test: {
    include: ["test/{browser,kaldi,outside,package,vosk}/**/*.test.ts"],
    isolate: false,
    testTimeout: 300_000,
    hookTimeout: 120_000,
  },
});
