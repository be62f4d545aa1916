// Runs in the page: a few steps with every kind of state, and a run that only a repaint can stop.

import { createEngine } from "stridewise";
import { NetworkBuilder, readCheckpoint, Trainer, writeCheckpoint } from "stridewise/train";

const OPTIONS = { tokens: true, carryState: true, optimizer: { kind: "adam" }, learningRate: 0.02, maxGradientNorm: 1 };

function network() {
  const net = new NetworkBuilder();
  const dropped = net.dropout(net.embedding(net.input(7), { dim: 8 }), { proportion: 0.1 });
  net.output(net.logSoftmax(net.affine(net.batchNorm(net.lstm(dropped, { dim: 8 })), { dim: 7 })));
  return net.build();
}

function batchAt(step) {
  const input = Int32Array.from({ length: 12 }, (_, i) => (i * i + step) % 7);
  return { sequences: 3, input, target: input.map((token) => (token + 1) % 7) };
}

/** Six steps, with a checkpoint half way. */
export async function losses(backend) {
  const engine = await createEngine({ backend });
  const results = [];
  let start = network();
  for (const steps of [3, 6]) {
    const trainer = new Trainer(engine, start, OPTIONS);
    await trainer.run(batchAt, { steps, onProgress: ({ loss }) => results.push(loss) });
    start = readCheckpoint(writeCheckpoint(await trainer.checkpoint()));
  }
  engine.dispose();
  return results;
}

export async function stopOnRepaint() {
  const trainer = new Trainer(await createEngine(), network(), OPTIONS);
  const controller = new AbortController();
  const onProgress = ({ steps }) => steps === 1 && requestAnimationFrame(() => controller.abort("painted"));
  const endless = { steps: Number.MAX_SAFE_INTEGER, signal: controller.signal, onProgress };
  return trainer.run(batchAt, endless).catch((reason) => reason);
}
