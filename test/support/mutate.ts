/**
 * Mutation testing of parsers: damaged input must give a result or a typed error, and nothing else.
 * The tests are seeded and quick. scripts/fuzz.mjs sets FUZZ_SECONDS and FUZZ_SEED, and each then runs that long,
 * in processor time, so that a busy machine does not shorten it.
 */

import { expect, test } from "vitest";
import { StridewiseError } from "../../src/base/errors.js";
import { Random } from "../../src/base/random.js";
import { Watchdog } from "./watchdog.js";

const SECONDS = Number(process.env.FUZZ_SECONDS ?? 0);
const SEED = Number(process.env.FUZZ_SEED ?? 1);

const COUNTS = [0, 1, 3, -1, 255, 4096, 65536, 1254238158, 2 ** 31 - 1, -(2 ** 31)];
const SETTINGS = [0, 1, 2, 3, 4, 6, 7, 12, 100, 1999, 4096, 65536, 100_000, 2 ** 20, 2 ** 22, 2 ** 31 - 1];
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

const SETTING_MARKS = [...Buffer.from(">=,")];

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

/** A copy in which one setting, in text or in binary, has another number. Unlike most mutants, it often still reads. */
export function changeSetting(bytes: Uint8Array, random: Random): Uint8Array {
  const text = Buffer.from(bytes).toString("latin1");
  // biome-ignore lint/suspicious/noControlCharactersInRegex: the byte 4 precedes a binary number
  const { 0: found, index } = pick(random, [...text.matchAll(/(?<=[=,(]|, |> +(?:\[ )?)-?\d[\d.]*|(?<=> \x04).{4}/gs)]);
  const value = pick(random, SETTINGS) * pick(random, [1, 1, 1, -1]);
  const other = bytes[index - 1] === 4 ? Buffer.from(Int32Array.of(value).buffer) : Buffer.from(`${value}`);
  return splice(bytes, index, index + found.length, other);
}

/** A copy with one to three faults: a cut, a changed byte, a lost or repeated stretch, an extreme count. */
function mutate(original: Uint8Array, random: Random): Uint8Array {
  let bytes = original;
  for (let faults = pick(random, [1, 1, 2, 3]); faults > 0; faults--) {
    // Headers are at the front, and settings follow a tag or "=", so two thirds of the faults go there.
    const anywhere = random.integer(bytes.length);
    const setting = bytes.indexOf(pick(random, SETTING_MARKS), anywhere) + 1 || anywhere;
    const at = pick(random, [anywhere, anywhere % 64, setting]);
    bytes = pick(random, MUTATIONS)(bytes, at, random);
  }
  return bytes;
}

/** Declares a test that feeds `parse` damaged copies of the samples. `parse` may be async, and may assert more. */
export function testMutations(
  name: string,
  samples: readonly (Uint8Array | string)[],
  parse: (bytes: Uint8Array) => unknown,
  { rounds = 300, damage = mutate } = {},
): void {
  test(`${name} survives mutation`, { timeout: SECONDS > 0 ? 0 : 60_000 }, async () => {
    const originals = samples.map((sample) => new Uint8Array(Buffer.from(sample)));
    for (const original of originals) await parse(original.slice());
    await using watchdog = SECONDS > 0 ? new Watchdog(name, SEED) : undefined;
    const random = new Random(SEED);
    let refused = 0;
    let round = 0;
    for (; round < rounds || (watchdog && watchdog.seconds < SECONDS); round++) {
      const bytes = damage(originals[round % originals.length], random);
      await watchdog?.startRound(bytes);
      try {
        await parse(bytes);
      } catch (cause) {
        if (!(cause instanceof StridewiseError)) {
          throw new Error(`Seed ${SEED}, round ${round}: ${cause} ${watchdog?.saveInput() ?? ""}`, { cause });
        }
        refused++;
      }
    }
    watchdog?.report(`${round} rounds, ${refused} refused`);
    expect(refused, "mutations that were refused").toBeGreaterThan(0);
  });
}
