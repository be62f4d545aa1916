import { expect, it } from "vitest";
import { entrySizes } from "../../bench/harness/size.js";

it("has a tensor entry of under 100 KB gzipped, with its wasm", async () => {
  expect((await entrySizes()).loaded).toBeLessThan(100);
});
