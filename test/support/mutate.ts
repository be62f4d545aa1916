/**
 * Mutation testing of parsers: damaged input must give a result or a typed error, and nothing else.
 * The tests are seeded and quick. `npm run fuzz` sets FUZZ_SECONDS, and each then runs that long on a new seed.
 */

import { expect, test } from "vitest";
import { StridewiseError } from "../../src/base/errors.js";
import { Random } from "../../src/base/random.js";

const SECONDS = Number(process.env.FUZZ_SECONDS ?? 0);
const SEED = Number(process.env.FUZZ_SEED ?? (SECONDS > 0 ? Date.now() % 2 ** 31 : 1));

const COUNTS = [0, 1, -1, 255, 65536, 1254238158, 2 ** 31 - 1, -(2 ** 31)];
const WORDS = [
  "0",
  "-1",
  "2147483647",
  "99999999999999999999",
  "1e999",
  "nan",
  "1,5",
  "[",
  "]",
  "(",
  "\n",
  "__proto__",
];

const pick = <T>(random: Random, items: readonly T[]) => items[random.integer(items.length)];
const isDigit = (byte: number) => byte >= 0x30 && byte <= 0x39;

function splice(bytes: Uint8Array, start: number, end: number, insert: ArrayLike<number> = []): Uint8Array {
  return new Uint8Array(Buffer.concat([bytes.subarray(0, start), Uint8Array.from(insert), bytes.subarray(end)]));
}

const MUTATIONS: ((bytes: Uint8Array, at: number, random: Random) => Uint8Array)[] = [
  (bytes, at) => bytes.slice(0, at),
  (bytes, at, random) => splice(bytes, at, at + 1, [bytes[at] ^ (1 << random.integer(8))]),
  (bytes, at, random) => splice(bytes, at, at + 1, [random.integer(256)]),
  (bytes, at, random) => splice(bytes, at, at + 1 + random.integer(16)),
  (bytes, at, random) => splice(bytes, at, at, bytes.subarray(random.integer(bytes.length)).subarray(0, 32)),
  // A binary count: anywhere, or just after the byte 4 that precedes Kaldi's integers.
  (bytes, at, random) => {
    const start = random.integer(2) === 0 ? at : bytes.indexOf(4, at) + 1;
    return splice(bytes, start, start + 4, new Uint8Array(Int32Array.of(pick(random, COUNTS)).buffer));
  },
  // The next number in text.
  (bytes, at, random) => {
    let start = at;
    while (start < bytes.length && !isDigit(bytes[start])) start++;
    let end = start;
    while (isDigit(bytes[end])) end++;
    return splice(bytes, start, end, Buffer.from(pick(random, WORDS)));
  },
];

/** A copy with one to three faults: a cut, a changed byte, a lost or repeated stretch, an extreme count. */
export function mutate(original: Uint8Array, random: Random): Uint8Array {
  let bytes = original;
  for (let faults = 1 + random.integer(3); faults > 0; faults--) {
    // Headers are at the front, so half of the faults go there.
    const reach = random.integer(2) === 0 ? bytes.length : Math.min(bytes.length, 64);
    bytes = pick(random, MUTATIONS)(bytes, random.integer(reach), random);
  }
  return bytes;
}

/** Declares a test that feeds `parse` damaged copies of the samples. `parse` may be async, and may assert more. */
export function testMutations(
  name: string,
  samples: readonly (Uint8Array | string)[],
  parse: (bytes: Uint8Array) => unknown,
  { rounds = 300 } = {},
): void {
  test(`${name} survives mutation`, { timeout: 60_000 + 2000 * SECONDS }, async () => {
    const originals = samples.map((sample) => new Uint8Array(Buffer.from(sample)));
    for (const original of originals) await parse(original.slice());
    const random = new Random(SEED);
    const deadline = performance.now() + 1000 * SECONDS;
    let refused = 0;
    for (let round = 0; round < rounds || performance.now() < deadline; round++) {
      const bytes = mutate(originals[round % originals.length], random);
      try {
        await parse(bytes);
      } catch (cause) {
        if (!(cause instanceof StridewiseError))
          throw new Error(`FUZZ_SEED=${SEED}, round ${round}: ${cause}`, { cause });
        refused++;
      }
    }
    expect(refused, "mutations that were refused").toBeGreaterThan(0);
  });
}
