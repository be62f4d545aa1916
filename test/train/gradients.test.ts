import { expect, test } from "vitest";
import { parseConfig } from "../../src/entries/nnet.js";
import { Evaluator, languageModelNetwork, Trainer } from "../../src/entries/train.js";
import {
  integers,
  networkOf,
  normals,
  parameters,
  statefulNetwork,
  testEngine,
  tokenBatch,
} from "../support/training.js";

const frames = (inputFrames, dim, target) => ({ sequences: 3, input: normals(3 * inputFrames * dim, 1), target });

const CASES = {
  "an embedding and two LSTMs": {
    network: () => languageModelNetwork(7, { dim: 4, initRange: 0.8 }),
    options: { tokens: true, carryState: true },
    batch: tokenBatch(1),
  },
  "a TDNN with batch-norm and pooling": {
    network: () =>
      networkOf(2, (net, input) => {
        const hidden = net.batchNorm(net.tanh(net.tdnn(input, { dim: 4, offsets: [-1, 0, 2] })));
        return net.logSoftmax(net.affine(net.statisticsPooling(hidden), { dim: 5 }));
      }),
    batch: frames(9, 2, integers(3, 5, 2)),
  },
  "squared error, subsampled": {
    network: () =>
      networkOf(2, (net, input) => net.tdnn(net.sigmoid(net.affine(input, { dim: 3 })), { dim: 2, offsets: [-1, 1] }), {
        loss: "squared-error",
      }),
    options: { frameSubsamplingFactor: 3 },
    batch: frames(6, 2, normals(12, 2)),
    outputFrames: 2,
  },
  "an i-vector, and an output that is a column range": {
    network: () =>
      parseConfig(`input-node name=input dim=2
        input-node name=ivector dim=3
        component name=a type=AffineComponent input-dim=5 output-dim=6
        component-node name=a component=a input=Append(input, ReplaceIndex(ivector, t, 0))
        dim-range-node name=part input-node=a dim-offset=1 dim=4
        output-node name=output input=part`),
    batch: { ...frames(4, 2, integers(12, 4, 2)), ivector: normals(9, 3) },
  },
};

test.each(Object.keys(CASES))("a step follows the finite differences of %s", async (name) => {
  const { options, batch, outputFrames = batch.target.length / 3 } = CASES[name];
  const engine = await testEngine();
  const network = CASES[name].network();
  const step = async () => {
    using trainer = new Trainer(engine, network, { ...options, learningRate: 1 });
    return { ...(await trainer.step(batch)), after: parameters(await trainer.network()) };
  };
  const { after, gradientNorm } = await step();

  // Each parameter moves by itself, along its gradient and in a random direction at once.
  let squares = 0;
  for (const [key, values] of parameters(network)) {
    const original = values.slice();
    const gradient = original.map((value, i) => value - after.get(key)[i]);
    const length = Math.hypot(...gradient);
    squares += length ** 2;
    if (key.endsWith(".cell.weights")) continue;
    const noise = normals(values.length, 7);
    const direction = gradient.map((value, i) => value / length + noise[i] / Math.hypot(...noise));
    const lossAt = async (distance) => {
      values.set(original.map((value, i) => value + distance * direction[i]));
      return (await step()).loss * outputFrames;
    };
    const slope = ((await lossAt(0.01)) - (await lossAt(-0.01))) / 0.02;
    values.set(original);
    const expected = gradient.reduce((sum, value, i) => sum + value * direction[i], 0);
    expect(Math.abs(slope - expected), key).toBeLessThan(2e-4 + 2e-3 * length);
    expect(length, key).toBeGreaterThan(2e-3);
  }
  expect(gradientNorm).toBeCloseTo(Math.sqrt(squares), 4);
});

test.each([{ kind: "sgd" }, { kind: "sgd", momentum: 0.9 }, { kind: "adam" }])(
  "an embedding learns as the one-hot product does, with %j",
  async (optimizer) => {
    const engine = await testEngine();
    const network = languageModelNetwork(7, { dim: 4, layers: 1, initRange: 0.8 });
    const options = { optimizer, learningRate: 0.1, maxGradientNorm: 0.3, carryState: true };
    using gathering = new Trainer(engine, network, { ...options, tokens: true });
    using multiplying = new Trainer(engine, network, options);
    for (let step = 0; step < 4; step++) {
      const batch = tokenBatch(step);
      const input = Float32Array.from({ length: 12 * 7 }, (_, i) => batch.input[Math.floor(i / 7)] === i % 7);
      const { gradientNorm } = await gathering.step(batch);
      expect((await multiplying.step({ ...batch, input })).gradientNorm).toBeCloseTo(gradientNorm, 5);
    }
    const expected = parameters(await multiplying.network());
    for (const [key, values] of parameters(await gathering.network())) {
      expect([...values], key).toEqual(Array.from(expected.get(key), (value) => expect.closeTo(value, 4)));
    }
  },
);

test("carried state joins batches into one sequence, until it is reset", async () => {
  const engine = await testEngine();
  const network = networkOf(7, (net, input) => {
    const wide = net.tdnn(net.embedding(input, { dim: 3 }), { dim: 4, offsets: [-2, 0] });
    return net.affine(net.lstm(wide, { dim: 4 }), { dim: 7 });
  });
  const options = { tokens: true, carryState: true };
  const [a, b] = [tokenBatch(1), tokenBatch(2)];
  const joined = {
    ...a,
    input: Int32Array.of(...a.input, ...b.input),
    target: Int32Array.of(...a.target, ...b.target),
  };
  using evaluator = new Evaluator(engine, network, options);
  using trainer = new Trainer(engine, network, { ...options, learningRate: () => 0 });
  const whole = await evaluator.loss(joined);
  const first = (await trainer.step(a)).loss;
  const second = (await trainer.step(b)).loss;
  expect((first + second) / 2).toBeCloseTo(whole, 5);
  for (const runner of [trainer, evaluator]) runner.resetState();
  const alone = await evaluator.loss(b);
  expect((await trainer.step(b)).loss).toBeCloseTo(alone, 5);
  expect(alone).not.toBeCloseTo(second, 3);
});

test("cross-entropy is exact where the label's probability underflows", async () => {
  const network = networkOf(2, (net, input) => net.logSoftmax(input));
  using evaluator = new Evaluator(await testEngine(), network);
  const batch = { sequences: 1, input: Float32Array.of(-781.1664, 890.2518), target: Int32Array.of(0) };
  expect(await evaluator.loss(batch)).toBeCloseTo(1671.4182, 2);
});

test("the js backend takes the same steps", async () => {
  const results = [];
  for (const backend of ["wasm", "js"]) {
    const options = { tokens: true, carryState: true, learningRate: 0.1, optimizer: { kind: "sgd", momentum: 0.5 } };
    using trainer = new Trainer(await testEngine({ backend }), statefulNetwork(), options);
    await trainer.run(tokenBatch, { steps: 4 });
    results.push(await trainer.step(tokenBatch(4)));
  }
  const [{ loss, gradientNorm }, js] = results;
  expect(js).toMatchObject({ loss: expect.closeTo(loss, 4), gradientNorm: expect.closeTo(gradientNorm, 4) });
});
