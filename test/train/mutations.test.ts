import { gzipSync } from "node:zlib";
import { afterAll, expect } from "vitest";
import { createEngine } from "../../src/entries/index-node.js";
import { LanguageModel, readCheckpoint, trainLanguageModel, writeCheckpoint } from "../../src/entries/train.js";
import { crc32 } from "../../src/io/bytes/crc32.js";
import { TEXT_UNITS, tokenize, Vocabulary } from "../../src/nnet/train/lm/vocabulary.js";
import { testMutations } from "../support/mutate.js";

const engine = await createEngine({ maxMemoryBytes: 2 ** 24 });
afterAll(() => engine.dispose());

const TEXT = "the café __proto__\r\n\n話者 <unk> 😀\tend\n";

testMutations("a corpus", [TEXT, Buffer.from(`\uFEFF${TEXT}`, "utf16le"), gzipSync(TEXT)], (bytes) => {
  for (const unit of TEXT_UNITS) {
    const tokens = [...tokenize(bytes, unit)];
    const vocabulary = new Vocabulary(unit, tokens);
    expect(Array.from(vocabulary.encode(bytes), (number) => vocabulary.tokens[number])).toEqual(tokens);
  }
});

const checkpoint = await trainLanguageModel(engine, TEXT.repeat(4), {
  dim: 2,
  layers: 1,
  batchSize: 2,
  frames: 3,
  epochs: 1,
});

testMutations(
  "running a language model",
  [writeCheckpoint(checkpoint)],
  async (bytes) => {
    const end = bytes.length - 4;
    if (end > 0) new DataView(bytes.buffer, bytes.byteOffset).setUint32(end, crc32(bytes.subarray(0, end)), true);
    const idle = engine.memory().liveBytes;
    try {
      const model = new LanguageModel(engine, readCheckpoint(bytes));
      await model.evaluate(TEXT);
      await model.sample({ length: 2 });
    } finally {
      expect(engine.memory().liveBytes).toBe(idle);
    }
  },
  { rounds: 150 },
);
