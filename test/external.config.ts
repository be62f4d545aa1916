import { defineConfig } from "vitest/config";

const shared = { isolate: false, maxWorkers: 2, testTimeout: 300_000, hookTimeout: 120_000 };
const DEMO = "test/browser/demo/*.test.ts";

/** The suites that need more than Node. Each npm script picks one by its folder. */
export default defineConfig({
  test: {
    projects: [
      {
        test: {
          ...shared,
          name: "library",
          include: ["test/{browser,guides,kaldi,outside,package,vosk}/**/*.test.ts"],
          exclude: [DEMO, "**/node_modules/**"],
        },
      },
      // The site is built once, and only if one of its tests is picked.
      { test: { ...shared, name: "demo", include: [DEMO], globalSetup: "test/browser/demo/build-site.ts" } },
    ],
  },
});
