import {
  Compiler,
  type Computation,
  ComputationAnalysis,
  type ComputationRequest,
  formatComputation,
  frameIndexes,
  measureMemory,
  type Network,
  networkContext,
  type OptimizeOptions,
  parseConfig,
  wholeMatrix,
} from "stridewise/nnet";
import { bestTime } from "../worker/timing.js";

export interface Settings {
  readonly config: string;
  readonly sequences: number;
  readonly frames: number;
  readonly backward: boolean;
  readonly passes: OptimizeOptions;
}

export type Compiled = ReturnType<typeof compile>;

export function compile(settings: Settings) {
  const network = parseConfig(settings.config);
  const request = requestFor(network, settings);
  const plain = new Compiler(network, { optimize: false }).compile(request);
  const computation = new Compiler(network, { optimize: settings.passes }).compile(request);
  // The matrices come first, and each line starts with its number.
  const lines = formatComputation(computation).split("\n");
  const analysis = new ComputationAnalysis(computation);
  return {
    before: sizeOf(plain),
    after: sizeOf(computation),
    commands: lines.slice(computation.matrices.length).map((line) => line.replace(/^c\d+: /, "")),
    matrices: computation.matrices.map(({ label }, matrix) => ({
      description: lines[matrix],
      derivative: label?.derivative ?? false,
      accesses: analysis.matrixAccesses(matrix),
      queries: query(analysis, computation, matrix),
    })),
  };
}

/** Times both ways to compile, for batches up to the chosen size. Each compiler is new, and so has nothing cached. */
export async function race(settings: Settings) {
  const network = parseConfig(settings.config);
  const time = (sequences: number, expand: boolean) => {
    const request = requestFor(network, { ...settings, sequences });
    return bestTime((calls) => {
      for (let i = 0; i < calls; i++) new Compiler(network, { optimize: settings.passes, expand }).compile(request);
    }, 0);
  };
  const laps = [1, 2, 3, 4].map((quarters) => ({
    sequences: (settings.sequences * quarters) / 4,
    directMs: Infinity,
    expandedMs: Infinity,
  }));
  // In turns, so that warming up and passing load do not fall on one point.
  for (let sweep = 0; sweep < 3; sweep++) {
    for (const lap of laps) {
      lap.directMs = Math.min(lap.directMs, await time(lap.sequences, false));
      lap.expandedMs = Math.min(lap.expandedMs, await time(lap.sequences, true));
    }
  }
  return laps;
}

function requestFor(network: Network, { sequences, frames, backward }: Settings): ComputationRequest {
  const { left, right } = networkContext(network);
  const inputs = [{ node: "input", indexes: frameIndexes({ start: -left, end: frames + right, sequences }) }];
  if (network.nodes.has("ivector")) inputs.push({ node: "ivector", indexes: frameIndexes({ end: 1, sequences }) });
  return {
    inputs,
    outputs: [{ node: "output", indexes: frameIndexes({ end: frames, sequences }), derivative: backward }],
    modelDerivative: backward,
    // A network from a config has no statistics for batch-norm's test mode.
    mode: { batchNorm: "train", dropout: backward ? "train" : "test" },
  };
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
