import { expect, test } from "vitest";
import { embed, extract } from "../../src/base/embedded.js";

test("any bytes are embedded as ASCII, and come back", () => {
  const every = Uint8Array.from({ length: 2000 }, (_, i) => (i < 256 ? i : i * i));
  for (const bytes of [every, Uint8Array.of(), Uint8Array.of(255)]) {
    expect(embed(bytes)).toMatch(/^[#-~]+$/);
    expect(extract(embed(bytes))).toEqual(bytes);
  }
});
