import {
  Compiler,
  type Computation,
  ComputationAnalysis,
  formatCommand,
  formatMatrix,
  frameRequest,
  measureMemory,
  type OptimizeOptions,
  wholeMatrix,
} from "stridewise/nnet";
import { bestTime } from "../worker/timing.js";
import { buildNetwork } from "./network.js";

export interface Settings {
  readonly config: string;
  /** Files that the config may name. */
  readonly files: readonly File[];
  readonly sequences: number;
  readonly frames: number;
  readonly train: boolean;
  readonly passes: OptimizeOptions;
}

export type Compiled = Awaited<ReturnType<typeof compile>>;

export async function compile({ config, files, passes, ...batch }: Settings) {
  const { network, remark } = await buildNetwork(config, files);
  const request = frameRequest(network, batch);
  const plain = new Compiler(network, { optimize: false }).compile(request);
  const computation = new Compiler(network, { optimize: passes }).compile(request);
  const analysis = new ComputationAnalysis(computation);
  return {
    remark,
    before: sizeOf(plain),
    after: sizeOf(computation),
    commands: computation.commands.map((command) => formatCommand(command, computation.matrices)),
    matrices: computation.matrices.map((matrix, m) => ({
      description: `m${m}: ${formatMatrix(matrix)}`,
      derivative: matrix.label?.derivative ?? false,
      accesses: analysis.matrixAccesses(m),
      queries: query(analysis, computation, m),
    })),
  };
}

/** Times both ways to compile, for batches up to the chosen size. Each compiler is new, and so has nothing cached. */
export async function race({ config, files, passes, ...batch }: Settings) {
  const { network } = await buildNetwork(config, files);
  const time = (sequences: number, expand: boolean) => {
    const request = frameRequest(network, { ...batch, sequences });
    return bestTime((calls) => {
      for (let i = 0; i < calls; i++) new Compiler(network, { optimize: passes, expand }).compile(request);
    }, 0);
  };
  const laps = [1, 2, 3, 4].map((quarters) => ({
    sequences: (batch.sequences * quarters) / 4,
    directMs: Infinity,
    expandedMs: Infinity,
  }));
  // Several sweeps over all sizes, so that warming up or a busy moment does not spoil one size alone.
  for (let sweep = 0; sweep < 3; sweep++) {
    for (const lap of laps) {
      lap.directMs = Math.min(lap.directMs, await time(lap.sequences, false));
      lap.expandedMs = Math.min(lap.expandedMs, await time(lap.sequences, true));
    }
  }
  return laps;
}

function sizeOf(computation: Computation) {
  return {
    commands: computation.commands.length,
    matrices: computation.matrices.length,
    ...measureMemory(computation),
  };
}

/** Kaldi's seven queries, asked about all of a matrix. */
function query(analysis: ComputationAnalysis, { matrices, commands }: Computation, matrix: number): [string, number][] {
  const whole = wholeMatrix(matrices, matrix);
  const first = analysis.firstNontrivialAccess(whole);
  const since = first < commands.length ? first : 0;
  return [
    ["firstAccess", analysis.firstAccess(whole)],
    ["firstNontrivialAccess", first],
    ["lastAccess", analysis.lastAccess(whole)],
    ["lastWriteAccess", analysis.lastWriteAccess(whole)],
    [`dataInvalidatedCommand(c${since})`, analysis.dataInvalidatedCommand(since, whole)],
    ["firstNontrivialMatrixAccess", analysis.firstNontrivialMatrixAccess(matrix)],
    ["lastMatrixAccess", analysis.lastMatrixAccess(matrix)],
  ];
}
