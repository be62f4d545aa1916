import { expect, it } from "vitest";
import { startup } from "../../bench/suites/startup.js";

it("has a tensor entry of under 100 KB gzipped, with its wasm", async () => {
  const [{ value }] = await startup.find(({ name }) => name === "startup/size").measure();
  expect(value).toBeLessThan(100);
});
