import { expect, test } from "vitest";
import { ArgumentError, FormatError, UnsupportedError, WrongFormatError } from "../../src/base/errors.js";
import { writeModelFile } from "../../src/entries/nnet.js";
import { cosineDecay, readCheckpoint, Trainer, writeCheckpoint } from "../../src/entries/train.js";
import { crc32 } from "../../src/io/bytes/crc32.js";
import { testMutations } from "../support/mutate.js";
import { networkOf, statefulNetwork, testEngine, tokenBatch } from "../support/training.js";

test.each([{ kind: "sgd", momentum: 0.9 }, { kind: "adam" }])(
  "a run with %j that is resumed on another engine ends in the same bytes",
  async (optimizer) => {
    const options = { tokens: true, carryState: true, optimizer, learningRate: cosineDecay({ rate: 0.1, steps: 9 }) };
    const runTo = async (steps, start) => {
      using trainer = new Trainer(await testEngine(), start, options);
      await trainer.run(tokenBatch, { steps });
      return Buffer.from(writeCheckpoint(await trainer.checkpoint()));
    };
    const unbroken = await runTo(8, statefulNetwork());
    const stopped = readCheckpoint(await runTo(3, statefulNetwork()));
    expect((await runTo(8, stopped)).equals(unbroken)).toBe(true);
    for (const name of stopped.slots.keys()) {
      if (!/^(random|state|\w+ of embedding)/.test(name)) continue;
      const slots = new Map([...stopped.slots].filter(([other]) => other !== name));
      expect((await runTo(8, { ...stopped, slots })).equals(unbroken), `without ${name}`).toBe(false);
    }
  },
);

const network = networkOf(2, (net, input) => net.affine(input, { dim: 2 }));
const slots = new Map([
  ["__proto__", Float32Array.of(0, 1.5, 2).subarray(1)],
  ["random", Int32Array.of(-7, 0)],
]);
const SAMPLE = writeCheckpoint({ network, steps: 12, slots, metadata: { note: "naïve" } });

test("a checkpoint reads back, wherever its bytes lie", () => {
  const read = readCheckpoint(Uint8Array.of(0, ...SAMPLE).subarray(1));
  expect(read).toMatchObject({ steps: 12, slots, metadata: { note: "naïve" } });
  expect(writeModelFile(read)).toEqual(writeModelFile({ network }));
});

test("every cut and every changed byte is refused", () => {
  for (let at = 0; at < SAMPLE.length; at++) {
    const isVersion = at >= 16 && at < 20;
    expect(() => readCheckpoint(SAMPLE.subarray(0, at))).toThrow(FormatError);
    expect(() => readCheckpoint(SAMPLE.with(at, SAMPLE[at] ^ 2))).toThrow(isVersion ? UnsupportedError : FormatError);
  }
});

test.each([{ steps: 0.5 }, { slots: new Map([["wide", new Float64Array(1)]]) }, { metadata: 1n }])(
  "what could not be read back is not written: %o",
  (fault) => expect(() => writeCheckpoint({ network, steps: 0, slots, ...fault })).toThrow(ArgumentError),
);

test("a model is not taken for a checkpoint", () => {
  expect(() => readCheckpoint(writeModelFile({ network }))).toThrow(WrongFormatError);
});

testMutations("a checkpoint whose checksum is mended", [SAMPLE], (bytes) => {
  const end = bytes.length - 4;
  if (end > 0) new DataView(bytes.buffer, bytes.byteOffset).setUint32(end, crc32(bytes.subarray(0, end)), true);
  return readCheckpoint(bytes);
});
