/**
 * Kaldi's resampling: a sinc under a Hann window of six zero crossings a side, cut off at 0.99 of the lower Nyquist
 * frequency. The weights repeat after a cycle of so many input and output samples: 441 and 160 from 44.1 to 16 kHz.
 * So a frame is one cycle of input plus the filter's reach, and its outputs are its product with a fixed banded matrix.
 */

import { LimitError } from "../../base/errors.js";
import { gcd } from "../../base/gcd.js";
import { panelWidth } from "../../ops/packed.js";
import type { Carry } from "./carry.js";
import { FrameProgram, Framer } from "./framing.js";
import { MAX_RESAMPLING_CYCLE, MAX_RESAMPLING_RATIO } from "./limits.js";
import type { Samples } from "./samples.js";
import type { Stage } from "./stream.js";
import type { Filter, Workspace } from "./workspace.js";

const ZERO_CROSSINGS = 6;
const CUTOFF = 0.99;

/** Builds the filter, and returns a function that makes a stage for one signal. */
export function resampler(workspace: Workspace, from: number, to: number): (carry: Carry) => Stage<Samples> {
  if (from === to) return () => (samples) => samples;
  const divisor = gcd(from, to);
  const refusal = `Resampling from ${from} to ${to} Hz is past the limit`;
  if (Math.max(from / to, to / from) > MAX_RESAMPLING_RATIO) {
    throw new LimitError(`${refusal} of ${MAX_RESAMPLING_RATIO} on their ratio`);
  }
  if (Math.max(from, to) / divisor > MAX_RESAMPLING_CYCLE) {
    throw new LimitError(`${refusal}: their ratio in lowest terms has a term above ${MAX_RESAMPLING_CYCLE}`);
  }
  // Short cycles are joined, so that the outputs fill a panel of the gemm kernel.
  const cycles = Math.ceil(panelWidth("float32") / (to / divisor));
  const inputs = (cycles * from) / divisor;
  const outputs = (cycles * to) / divisor;

  const filters = Array.from({ length: outputs }, (_, i) => interpolator((i * from) / to, Math.min(1, to / from)));
  const start = filters[0].start;
  const length = filters[outputs - 1].start + filters[outputs - 1].weights.length - start;
  const grid = { start, shift: inputs, length, edges: "silence", count: (n: number) => Math.ceil(n / inputs) } as const;
  const bank = workspace.filterBank(filters.map((filter) => ({ ...filter, start: filter.start - start })));
  const program = new FrameProgram(workspace, grid, outputs, bank);

  return (carry) => {
    const framer = new Framer(program, carry);
    const counts = carry.keep({ received: 0, given: 0 });
    return (samples, last) => {
      const { data } = framer.advance(samples, last);
      counts.received += samples.length;
      // The last cycle runs past the end of the signal.
      if (last) return data.subarray(0, Math.ceil((counts.received * outputs) / inputs) - counts.given);
      counts.given += data.length;
      return data;
    };
  };
}

/** The weights that give the signal at a fractional `position`, keeping `bandwidth` of its spectrum. */
function interpolator(position: number, bandwidth: number): Filter {
  const crossingsPerSample = CUTOFF * bandwidth;
  const reach = ZERO_CROSSINGS / crossingsPerSample;
  const start = Math.ceil(position - reach);
  const weights = new Float32Array(Math.floor(position + reach) + 1 - start).map((_, i) => {
    const angle = Math.PI * crossingsPerSample * (start + i - position);
    const sinc = angle === 0 ? 1 : Math.sin(angle) / angle;
    return (crossingsPerSample * sinc * (1 + Math.cos(angle / ZERO_CROSSINGS))) / 2;
  });
  return { start, weights };
}
