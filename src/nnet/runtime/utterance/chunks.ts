/**
 * Computes an utterance in the same chunks as Kaldi, for networks whose output depends on where the chunks are cut.
 * Unlike looped chunks they share no state, so those of one shape run side by side as a batch.
 */

import { ArgumentError } from "../../../base/errors.js";
import { narrow } from "../../../base/layout.js";
import type { View } from "../../../ops/view.js";
import { frameIndexes } from "../../base/indexes.js";
import { isCausal, type Timing } from "../../compiler/rows/context.js";
import { frameInputs } from "../../compiler/rows/frame-request.js";
import type { ComputationRequest } from "../../compiler/rows/request.js";
import { FEATURES, type Network } from "../../model/network.js";
import type { Ivectors } from "../inputs.js";
import type { Runner } from "../runner/runner.js";
import type { Piece, Utterance } from "./pieces.js";

/** The most input frames in a batch. A larger one would need a larger arena, and be no faster. */
const MAX_BATCH_FRAMES = 3072;

/** A last chunk is padded to a multiple of about this many frames, so that few shapes need a plan. */
const PADDING_FRAMES = 64;

/** Online i-vectors may end this many frames early, as they may in Kaldi. */
const IVECTOR_TOLERANCE = 50;

/** How an utterance is to be cut. */
export interface Chunking extends Timing {
  readonly network: Network;
  readonly output: string;
  readonly subsampling: number;
  /** A multiple of the subsampling factor and of the network's modulus. */
  readonly framesPerChunk: number;
  /** Extra context: for most chunks, and for the first and the last. */
  readonly left: number;
  readonly right: number;
  readonly leftInitial: number;
  readonly rightFinal: number;
}

/** What a chunk's plan depends on: its output rows, and its input frames, counted from its first output frame. */
interface ChunkShape {
  readonly rows: number;
  readonly start: number;
  readonly end: number;
}

/** The rows of the output that a chunk gives. */
interface Chunk {
  readonly firstRow: number;
  readonly rows: number;
  /** The i-vector that it takes: the one at its middle. */
  readonly ivectorRow: number;
}

/** Consecutive chunks of one shape. */
interface ChunkBatch {
  readonly shape: ChunkShape;
  readonly chunks: Chunk[];
}

/** Online i-vectors that end too early are refused here, before any piece is computed. */
export function piecesInChunks(runner: Runner, chunking: Chunking, utterance: Utterance): Piece[] {
  const groups: { firstRow: number; rows: number; batches: ChunkBatch[] }[] = [];
  for (const batch of batchesOf(chunking, utterance)) {
    if ((groups.at(-1)?.rows ?? Infinity) >= Math.min(utterance.pieceRows, utterance.rows)) {
      groups.push({ firstRow: batch.chunks[0].firstRow, rows: 0, batches: [] });
    }
    const group = groups[groups.length - 1];
    group.batches.push(batch);
    for (const { rows } of batch.chunks) group.rows += rows;
  }
  return groups.map(({ firstRow, rows, batches }) => ({
    rows,
    fill(out) {
      for (const batch of batches) runBatch(runner, chunking, utterance, batch, out, firstRow);
    },
  }));
}

/** `out` holds the output's rows from `outStart` on. */
function runBatch(
  runner: Runner,
  chunking: Chunking,
  { features, ivectors }: Utterance,
  { shape, chunks }: ChunkBatch,
  out: View,
  outStart: number,
): void {
  const { memory } = runner;
  const { network, output, subsampling } = chunking;
  const count = chunks.length;
  runner.runOver(shape.end - shape.start, output, {
    network,
    key: `chunks ${output} ${subsampling} ${shape.rows} ${shape.start} ${shape.end} ${count}`,
    request: () => requestFor(chunking, shape, count),
    accept(node, target) {
      if (node === FEATURES) {
        const frameOf = (i: number) => chunks[i % count].firstRow * subsampling + shape.start + Math.floor(i / count);
        memory.gatherClamped(target, features, frameOf);
      } else if (ivectors) memory.gatherClamped(target, ivectors.rows, (i) => chunks[i].ivectorRow);
    },
    provide(_, source) {
      chunks.forEach(({ firstRow, rows }, n) => {
        memory.eager.map("copy", narrow(out, 0, firstRow - outStart, rows), narrow(source, 0, n, rows, count));
      });
    },
  });
}

function batchesOf(chunking: Chunking, { rows: totalRows, ivectors }: Utterance): ChunkBatch[] {
  const { framesPerChunk, subsampling } = chunking;
  const rowsPerChunk = framesPerChunk / subsampling;
  const batches: ChunkBatch[] = [];
  for (let firstRow = 0; firstRow < totalRows; firstRow += rowsPerChunk) {
    const rows = Math.min(rowsPerChunk, totalRows - firstRow);
    const middleFrame = firstRow * subsampling + Math.floor(((rows - 1) * subsampling) / 2);
    const chunk = { firstRow, rows, ivectorRow: ivectors ? ivectorRowAt(ivectors, middleFrame) : 0 };
    const shape = shapeOf(chunking, chunk, totalRows);
    const batch = batches.at(-1);
    const fits =
      batch?.shape.rows === shape.rows &&
      batch.shape.start === shape.start &&
      batch.shape.end === shape.end &&
      (batch.chunks.length + 1) * (shape.end - shape.start) <= MAX_BATCH_FRAMES;
    if (fits) batch.chunks.push(chunk);
    else batches.push({ shape, chunks: [chunk] });
  }
  return batches;
}

function shapeOf(chunking: Chunking, chunk: Chunk, totalRows: number): ChunkShape {
  const { context, subsampling, framesPerChunk } = chunking;
  // Frames past the right context cannot change a causal network's output, so extra ones are dropped and padding is safe.
  const causal = isCausal(chunking);
  const left = chunk.firstRow === 0 ? chunking.leftInitial : chunking.left;
  const right = causal ? 0 : chunk.firstRow + chunk.rows === totalRows ? chunking.rightFinal : chunking.right;
  const rowsPerChunk = framesPerChunk / subsampling;
  const granule = causal ? Math.ceil(rowsPerChunk / Math.ceil(framesPerChunk / PADDING_FRAMES)) : 1;
  const rows = Math.min(rowsPerChunk, Math.ceil(chunk.rows / granule) * granule);
  return { rows, start: -context.left - left, end: (rows - 1) * subsampling + context.right + right + 1 };
}

function requestFor(
  { network, output, subsampling }: Chunking,
  { rows, start, end }: ChunkShape,
  sequences: number,
): ComputationRequest {
  const indexes = frameIndexes({ end: rows * subsampling, step: subsampling, sequences });
  return { inputs: frameInputs(network, start, end, sequences), outputs: [{ node: output, indexes }] };
}

function ivectorRowAt({ rows, period }: Ivectors, frame: number): number {
  const row = Math.floor(frame / period);
  const count = rows.shape[0];
  if (row >= count && (row - count + 1) * period > IVECTOR_TOLERANCE) {
    throw new ArgumentError(
      `There is no i-vector for frame ${frame}: ${count} were given, with a period of ${period}. Is the period right?`,
    );
  }
  return row;
}
