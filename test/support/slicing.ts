import { expect } from "vitest";
import { Model, parseConfig, Stream } from "../../src/entries/nnet.js";
import { firstDifference } from "./bits.js";

const FRAMES = 200;

/** The output whole, streamed in three ways, and as the last of a batch of different utterances. */
export async function everyWay(engine, config, options) {
  using model = new Model(engine, { network: parseConfig(config, { seed: 1 }) });
  const outputs = engine.scope(() => {
    const utterance = (seed) => {
      const values = Float32Array.from({ length: FRAMES * model.inputDim }, (_, i) => Math.sin(seed * i * i));
      return engine.tensor(values, { shape: [FRAMES, model.inputDim] });
    };
    const streamed = (length, seeds) => {
      const [streams, inputs] = [seeds.map(() => model.stream(options)), seeds.map(utterance)];
      const pushed = [];
      for (let start = 0; start < FRAMES; start += length) {
        const pieces = inputs.map((input) => input.narrow(0, start, Math.min(length, FRAMES - start)));
        pushed.push(Stream.pushAll(streams, pieces).at(-1));
      }
      return engine.concat([...pushed, streams.at(-1).end()]);
    };
    const whole = model.compute(utterance(1), { ...options, framesPerChunk: FRAMES });
    return [whole, streamed(5, [1]), streamed(77, [1]), streamed(FRAMES, [1]), streamed(30, [3, 2, 1])];
  });
  const values = await Promise.all(outputs.map((output) => output.read()));
  for (const output of outputs) output.dispose();
  return values;
}

export function expectSameBits([first, ...others]) {
  for (const other of others) expect(firstDifference(other, first)).toBeUndefined();
}

export const node = (name, type, settings, input) => `
  component name=${name} type=${type}Component ${settings}
  component-node name=${name} component=${name} input=${input}`;
