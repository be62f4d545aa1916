import { execFileSync } from "node:child_process";
import { expect, it } from "vitest";

it("examples/pca-regression.mjs finds the three substances, and predicts the first", () => {
  const printed = execFileSync(process.execPath, ["examples/pca-regression.mjs"], { encoding: "utf8" });
  expect(printed).toMatch(/^3 of 200 components explain 99\.\d% .*\nR² on 100 unseen samples: 0\.99/);
});
