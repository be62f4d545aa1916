import { createEngine } from "stridewise";
import { LanguageModel, trainLanguageModel } from "stridewise/train";
import { THREADS } from "../worker/engine.js";
import type { Report } from "../worker/protocol.js";

/** The learning rate does not decay, since an epoch of a short text is only a few steps. */
const SETTINGS = { unit: "character", layers: 1, dim: 128, batchSize: 16, frames: 25, decay: 1 } as const;
const STEPS_PER_REPORT = 10;
const SAMPLE_INTERVAL_MS = 1000;

export interface TextProgress {
  readonly steps: number;
  /** The mean since the last report, on the training text. */
  readonly loss: number;
  readonly charactersPerSecond: number;
  readonly sample?: string;
}

export async function trainText(run: { text: string; steps: number }, report: Report<TextProgress>) {
  using engine = await createEngine({ threads: THREADS });
  const start = performance.now();
  let [lossSum, recent, total, loss, lastSampled] = [0, 0, 0, 0, -Infinity];
  await trainLanguageModel(engine, run.text, {
    ...SETTINGS,
    steps: run.steps,
    async onProgress({ steps, tokens, loss: stepLoss, checkpoint }) {
      lossSum += tokens * stepLoss;
      recent += tokens;
      total += tokens;
      if (steps % STEPS_PER_REPORT !== 0) return;
      [loss, lossSum, recent] = [lossSum / recent, 0, 0];
      const charactersPerSecond = (1000 * total) / (performance.now() - start);
      let sample: string | undefined;
      if (steps === run.steps || performance.now() - lastSampled > SAMPLE_INTERVAL_MS) {
        const model = new LanguageModel(engine, await checkpoint());
        sample = await model.sample({ length: 600, temperature: 0.7, seed: steps });
        lastSampled = performance.now();
      }
      report({ steps, loss, charactersPerSecond, sample }, steps / run.steps);
    },
  });
  return { loss, ms: performance.now() - start };
}
