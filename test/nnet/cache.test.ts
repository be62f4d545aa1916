import { expect, it } from "vitest";
import { Cache } from "../../src/base/cache.js";

it("drops the value that was used least recently, and keeps nothing of a failure", () => {
  const dropped = [];
  const cache = new Cache(2, (value) => dropped.push(value));
  const values = ["a", "b", "a", "c", "a", "b"].map((key, i) => cache.get(key, () => key + i));
  expect(values).toEqual(["a0", "b1", "a0", "c3", "a0", "b5"]);
  expect(() => cache.get("d", () => JSON.parse("{"))).toThrow(SyntaxError);
  expect(dropped).toEqual(["b1", "c3"]);
  cache.clear();
  expect(dropped).toEqual(["b1", "c3", "a0", "b5"]);
});
