/** The ops that turn a block of frames into MFCC or filterbank features. */

import { ArgumentError } from "../../base/errors.js";
import { narrow, select, unsqueeze } from "../../base/layout.js";
import type { ProgramBuilder } from "../../ops/builder.js";
import type { View } from "../../ops/view.js";
import { Dither } from "./dither.js";
import { blockRows, FrameProgram } from "./framing.js";
import { cepstralFilters, melFilters } from "./mel.js";
import type { CommonFeatureOptions, FbankOptions, MfccOptions } from "./options.js";
import { powerSpectrum } from "./spectrum.js";
import { featureGrid, transformSize, windowWeights } from "./window.js";
import { type RowMap, top, type Workspace } from "./workspace.js";

/** Energies are raised to float32's epsilon before their logarithm is taken. */
const LEAST_ENERGY = 2 ** -23;

export interface FeatureProgram {
  readonly program: FrameProgram;
  readonly dither?: Dither;
}

/** The ops from a power spectrum to the output, which are all that MFCC and filterbank features differ in. */
interface Head {
  readonly cols: number;
  build(melBank: RowMap, rows: number): RowMap;
}

export function mfccProgram(workspace: Workspace, options: Required<MfccOptions>): FeatureProgram {
  const { numCeps, numMelBins } = options;
  if (numCeps > numMelBins) throw new ArgumentError(`numCeps is ${numCeps}, more than the ${numMelBins} numMelBins`);
  return featureProgram(workspace, options, {
    cols: numCeps,
    build(melBank, rows) {
      const cosineTransform = workspace.filterBank(cepstralFilters(options));
      const buffer = workspace.allocate([rows, numMelBins]);
      return (builder, out, power) => {
        const energies = melBank(builder, top(buffer, out.shape[0]), power);
        return cosineTransform(builder, out, takeLog(builder, energies));
      };
    },
  });
}

export function fbankProgram(workspace: Workspace, options: Required<FbankOptions>): FeatureProgram {
  const { numMelBins, useEnergy, htkCompat } = options;
  return featureProgram(workspace, options, {
    cols: numMelBins + (useEnergy ? 1 : 0),
    build: (melBank) => (builder, out, power) => {
      if (!options.usePower) builder.map("sqrt", power, power);
      const energies = melBank(builder, narrow(out, 1, useEnergy && !htkCompat ? 1 : 0, numMelBins), power);
      if (options.useLogFbank) takeLog(builder, energies);
      return out;
    },
  });
}

function takeLog(builder: ProgramBuilder, energies: View, floor = 0): View {
  return builder.map("log", energies, builder.map("max", energies, energies, Math.max(floor, LEAST_ENERGY)));
}

function featureProgram(workspace: Workspace, options: Required<CommonFeatureOptions>, head: Head): FeatureProgram {
  const grid = featureGrid(options);
  const { length } = grid;
  const size = transformSize(options, length);
  const rows = blockRows(grid);

  const toColumns = head.build(workspace.filterBank(melFilters(options, size)), rows);
  const toPower = powerSpectrum(workspace, size);
  const window = workspace.constant(windowWeights(options, length));
  const dither = options.dither === 0 ? undefined : new Dither(workspace, options.dither, rows, length);
  const buffers = [[length], [size], [size / 2 + 1], [], []].map((row) => workspace.allocate([rows, ...row]));

  const program = new FrameProgram(workspace, grid, head.cols, (builder, out, frames) => {
    const [cleaned, padded, power, mean, energy] = buffers.map((buffer) => top(buffer, out.shape[0]));
    const columns = (view: View, start: number, count: number) => narrow(view, 1, start, count);

    let raw = dither?.emit(builder, cleaned, frames) ?? frames;
    if (options.removeDcOffset) {
      // Divides, where a reciprocal would round, so that a constant signal becomes exactly zero.
      builder.map("div", mean, builder.reduce("sum", mean, [raw]), length);
      raw = builder.map("sub", cleaned, raw, unsqueeze(mean, 1));
    }

    // Pre-emphasis: x[i] − c·x[i − 1], with x[0] in place of x[−1].
    const part = -options.preemphasisCoefficient;
    builder.map("mulAdd", columns(padded, 0, 1), columns(raw, 0, 1), part, columns(raw, 0, 1));
    const [earlier, later] = [columns(raw, 0, length - 1), columns(raw, 1, length - 1)];
    builder.map("mulAdd", columns(padded, 1, length - 1), earlier, part, later);
    const windowed = builder.map("mul", columns(padded, 0, length), columns(padded, 0, length), window);
    builder.map("copy", columns(padded, length, size - length), 0);

    const measured = options.rawEnergy ? raw : windowed;
    if (options.useEnergy) takeLog(builder, builder.reduce("dot", energy, [measured, measured]), options.energyFloor);
    toColumns(builder, out, toPower(builder, power, padded));
    if (options.useEnergy) builder.map("copy", select(out, 1, options.htkCompat ? head.cols - 1 : 0), energy);
    return out;
  });
  return { program, dither };
}
