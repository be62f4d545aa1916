// The limit of 128-bit arithmetic: multiply-adds that touch no memory, in a module assembled by hand.

/** Enough independent chains to hide the latency of a multiply and an add. With two operands they fill the registers. */
const MOST_CHAINS = 12;
const UNROLL = 4;
const STEPS = 50_000;

const [I32, F32, V128] = [0x7f, 0x7d, 0x7b];
const get = (local) => [0x20, local];
const set = (local) => [0x21, local];
const SPLAT = [0xfd, 0x13];
const FIRST_LANE = [0xfd, 0x1f, 0];
const ADD = [0xfd, 0xe4, 0x01];
const MUL = [0xfd, 0xe6, 0x01];
const RELAXED_MADD = [0xfd, 0x85, 0x02];

const sized = (bytes) => [(bytes.length & 127) | 128, bytes.length >> 7, ...bytes];
const section = (id, ...bytes) => [id, ...sized(bytes)];

/** spin(steps, x, y): chain i starts at (i + 1)·y, each step is chain = chain·x + y, and the result is their sum. */
function assemble(fused, count) {
  const [steps, x, y] = [0, 3, 4];
  const chains = Array.from({ length: count }, (_, i) => 5 + i);
  const multiplyAdd = fused ? [get(x), get(y), RELAXED_MADD] : [get(x), MUL, get(y), ADD];
  const body = [
    [1, 2 + count, V128],
    [get(1), SPLAT, set(x), get(2), SPLAT, set(y)],
    // Chains that started equal would be merged by the compiler.
    chains.map((chain, i) => [get(y), i > 0 ? [get(chain - 1), ADD] : [], set(chain)]),
    [0x03, 0x40], // loop
    Array(UNROLL).fill(chains.map((chain) => [get(chain), multiplyAdd, set(chain)])),
    [get(steps), 0x41, UNROLL, 0x6b, 0x22, steps, 0x0d, 0, 0x0b], // while ((steps -= UNROLL) != 0)
    chains.map((chain, i) => [get(chain), i > 0 ? ADD : []]),
    [FIRST_LANE, 0x0b],
  ].flat(Number.POSITIVE_INFINITY);
  return Uint8Array.of(
    ...[0, 0x61, 0x73, 0x6d, 1, 0, 0, 0],
    ...section(1, 1, 0x60, 3, I32, F32, F32, 1, F32), // One type,
    ...section(3, 1, 0), // one function of it,
    ...section(7, 1, ...sized(new TextEncoder().encode("spin")), 0, 0), // its export,
    ...section(10, 1, ...sized(body)), // and its code.
  );
}

/** Its `work` is in GFLOP. */
export async function registerLoop({ fused, chains = MOST_CHAINS }) {
  const { spin } = (await WebAssembly.instantiate(assemble(fused, chains))).instance.exports;
  const expected = chains * STEPS + (chains * (chains + 1)) / 2;
  return {
    name: `register loop of ${chains} sums${fused ? ", fused" : ""}`,
    work: (2 * 4 * chains * STEPS) / 1e9,
    run() {
      if (spin(STEPS, 1, 1) !== expected) throw new Error("The register loop did not do all its steps");
    },
  };
}
