/** Voice activity detection by energy, as in Kaldi's speaker recipes. The first column is taken as the log energy. */

import { UnsupportedError } from "../../base/errors.js";
import type { HostMatrix } from "../../base/host-matrix.js";
import type { Carry } from "./carry.js";
import type { VadOptions } from "./options.js";
import { joined } from "./samples.js";
import type { Stage } from "./stream.js";

export function checkVadCanStream({ vadEnergyMeanScale }: Required<VadOptions>): void {
  if (vadEnergyMeanScale === 0) return;
  throw new UnsupportedError(
    "Voice detection cannot stream while its threshold depends on the whole recording's mean energy: set " +
      `vadEnergyMeanScale to 0, and add ${vadEnergyMeanScale} times a typical mean to vadEnergyThreshold`,
  );
}

/** Gives 1 for each voiced frame and 0 for the others. Unless it can stream, the recording must be one piece. */
export function vadStage(options: Required<VadOptions>, carry: Carry): Stage<HostMatrix, Uint8Array> {
  const { vadEnergyThreshold, vadEnergyMeanScale, vadFramesContext: context, vadProportionThreshold } = options;
  // Whether each frame from `base` on is loud.
  const state = carry.keep({ loud: new Float32Array(0), base: 0, next: 0 });

  return ({ rows, cols, data }, last) => {
    const energies = Float32Array.from({ length: rows }, (_, row) => data[row * cols]);
    const rise = vadEnergyMeanScale && (vadEnergyMeanScale * energies.reduce((sum, energy) => sum + energy, 0)) / rows;
    const threshold = Math.fround(vadEnergyThreshold + rise);
    const { base, next } = state;
    const loud = joined(
      state.loud,
      energies.map((energy) => (energy > threshold ? 1 : 0)),
    );
    const loudBefore = new Uint32Array(loud.length + 1);
    for (let i = 0; i < loud.length; i++) loudBefore[i + 1] = loudBefore[i] + loud[i];

    const undecided = base + loud.length - next;
    const voiced = new Uint8Array(last ? undecided : Math.max(0, undecided - context)).map((_, i) => {
      const from = Math.max(0, next + i - context - base);
      const to = Math.min(loud.length, next + i + context + 1 - base);
      // In float32, so that a tie goes as in Kaldi.
      const needed = Math.fround((to - from) * Math.fround(vadProportionThreshold));
      return loudBefore[to] - loudBefore[from] >= needed ? 1 : 0;
    });

    state.next += voiced.length;
    state.base = Math.max(base, state.next - context);
    state.loud = loud.slice(state.base - base);
    return voiced;
  };
}

/** The rows, among the first `voiced.length`, where `voiced` is not 0. */
export function voicedRows({ cols, data }: HostMatrix, voiced: ArrayLike<number>): HostMatrix {
  const kept = new Float32Array(voiced.length * cols);
  let rows = 0;
  for (let row = 0; row < voiced.length; row++) {
    if (voiced[row]) kept.set(data.subarray(row * cols, (row + 1) * cols), rows++ * cols);
  }
  return { rows, cols, data: kept.subarray(0, rows * cols) };
}

/** Keeps the voiced frames, buffering frames or decisions, whichever arrive first. */
export function voicedFrameQueue(cols: number, carry: Carry): (frames: HostMatrix, voiced: Uint8Array) => HostMatrix {
  const waiting = carry.keep({ frames: new Float32Array(0), decisions: new Float32Array(0) });
  return (frames, voiced) => {
    const data = joined(waiting.frames, frames.data);
    const decisions = joined(waiting.decisions, new Float32Array(voiced));
    const rows = Math.min(data.length / cols, decisions.length);
    waiting.frames = data.slice(rows * cols);
    waiting.decisions = decisions.slice(rows);
    return voicedRows({ rows, cols, data }, decisions.subarray(0, rows));
  };
}
