import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { ALIGNMENT, Allocator } from "../../src/backend/wasm/allocator.js";

const START = 1024;
const limitedTo = (bytes) => new Allocator(START, (end) => end <= START + bytes);
const sizeOf = ({ bytes }) => Math.max(1, Math.ceil(bytes / ALIGNMENT)) * ALIGNMENT;

describe("the allocator", () => {
  it("never overlaps blocks, refuses only when no gap fits, and ends as one free range", () => {
    const LIMIT = 1 << 14;
    const step = fc.oneof(fc.record({ bytes: fc.nat(300) }), fc.record({ bytes: fc.nat(4000) }), fc.nat());
    const property = fc.property(fc.array(step, { maxLength: 200, size: "max" }), (steps) => {
      const allocator = limitedTo(LIMIT);
      const live = [];
      for (const next of steps) {
        if (typeof next === "number") {
          if (live.length > 0 && !allocator.free(live.splice(next % live.length, 1)[0])) return false;
          continue;
        }
        const block = allocator.allocate(next.bytes);
        if (block && (block.address % ALIGNMENT !== 0 || block.bytes !== next.bytes)) return false;
        if (block) live.push(block);
        live.sort((x, y) => x.address - y.address);
        const ends = [START, ...live.map((each) => each.address + sizeOf(each))];
        const gaps = ends.map((end, i) => (live[i]?.address ?? START + LIMIT) - end);
        if (Math.min(...gaps) < 0 || (!block && Math.max(...gaps) >= sizeOf(next))) return false;
      }
      for (const block of live) allocator.free(block);
      return allocator.allocate(LIMIT)?.address === START;
    });
    fc.assert(property, { seed: 1, numRuns: 150 });
  });

  it("joins a freed block to the gaps on both sides", () => {
    const allocator = limitedTo(Infinity);
    const [a, b, c] = [64, 128, 64, 1].map((bytes) => allocator.allocate(bytes));
    for (const block of [a, c, b]) allocator.free(block);
    expect(allocator.allocate(256).address).toBe(START);
  });

  it("ignores a second free, even after the address is in use again", () => {
    const allocator = limitedTo(128);
    const [first] = [allocator.allocate(64), allocator.allocate(64)];
    expect(allocator.free(first)).toBe(true);
    expect(allocator.allocate(64).address).toBe(START);
    expect(allocator.free(first)).toBe(false);
    expect(allocator.allocate(1)).toBeUndefined();
  });

  it("handles sizes and addresses past 2 GiB, and refuses more than there is", () => {
    const allocator = limitedTo(2 ** 32 - 2 * START);
    const huge = allocator.allocate(2 ** 31 + 64);
    expect(allocator.allocate(1).address).toBe(START + 2 ** 31 + 64);
    allocator.free(huge);
    expect(allocator.allocate(2 ** 32 + 64)).toBeUndefined();
    expect(allocator.allocate(100).address).toBe(START);
    expect(allocator.allocate(2 ** 31 - 64).address).toBe(START + 128);
  });
});
