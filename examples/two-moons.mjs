// Trains a small network to tell two interlocking half circles apart, and draws what it has learnt.

import { createEngine } from "stridewise";
import { Model } from "stridewise/nnet";
import { NetworkBuilder, Trainer } from "stridewise/train";

/** Points spread along each moon and across it by irrational steps, so that every run is the same. */
function moons(first, count) {
  const labels = Int32Array.from({ length: count }, (_, i) => i % 2);
  const points = Array.from(labels, (label, i) => {
    const angle = Math.PI * (((first + i) * 0.754877666) % 1);
    const radius = 0.8 + 0.4 * (((first + i) * 0.569840291) % 1);
    const [x, y] = [radius * Math.cos(angle) - 0.5, radius * Math.sin(angle) - 0.25];
    return label === 0 ? [x, y] : [-x, -y];
  });
  return { points, labels };
}

const net = new NetworkBuilder();
let layer = net.input(2);
for (let i = 0; i < 2; i++) layer = net.tanh(net.affine(layer, { dim: 16 }));
net.output(net.logSoftmax(net.affine(layer, { dim: 2 })));

const engine = await createEngine();
const trainer = new Trainer(engine, net.build(), { optimizer: { kind: "adam" }, learningRate: 0.02 });
const [size, steps] = [64, 400];
await trainer.run(
  (step) => {
    const { points, labels } = moons(step * size, size);
    return { sequences: size, input: Float32Array.from(points.flat()), target: labels };
  },
  {
    steps,
    onProgress: ({ steps, loss }) => steps % 100 === 0 && console.log(`Step ${steps}: loss ${loss.toFixed(4)}`),
  },
);

const model = new Model(engine, { network: await trainer.network() });
const classify = (points) => engine.scope(() => model.compute(engine.tensor(points)).argmax({ axis: 1 }).toArray());
for (let y = 1.2; y > -1.3; y -= 0.2) {
  const row = Array.from({ length: 64 }, (_, column) => [(column - 32) / 16, y]);
  console.log(
    classify(row)
      .map((label) => ".#"[label])
      .join(""),
  );
}

const unseen = moons(steps * size, 1000);
const right = classify(unseen.points).filter((label, i) => label === unseen.labels[i]).length;
console.log(`Accuracy on new points: ${right / 10}%`);
if (right < 990) process.exitCode = 1;
