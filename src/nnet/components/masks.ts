/** Random masks with Kaldi's distributions, built from ops alone so that every run draws new ones. */

import { type Shape, select, splitAxis, unsqueeze } from "../../base/layout.js";
import type { View } from "../../ops/view.js";
import type { RowIndexes } from "../base/indexes.js";
import type { Emitter } from "./core/component.js";

/** 0 with probability `proportion`, and otherwise 1. */
export function binaryMask(ops: Emitter, shape: Shape, proportion: number): View {
  return ops.map("lessEqual", ops.scratch(shape), proportion, ops.uniform(shape));
}

/** Uniform in 1 ± 2·proportion. */
export function continuousMask(ops: Emitter, shape: Shape, proportion: number): View {
  return ops.map("mulAdd", ops.scratch(shape), ops.uniform(shape), 4 * proportion, 1 - 2 * proportion);
}

/** Whole numbers from `least` to `most`, both included. */
function randomIntegers(ops: Emitter, shape: Shape, least: number, most: number): View {
  const values = ops.map("mul", ops.scratch(shape), ops.uniform(shape), most - least + 1);
  ops.map("floor", values, values);
  return least === 0 ? values : ops.map("add", values, values, least);
}

/**
 * SpecAugment over frequency: each row has a circular band of up to `maxZeros` zeros. For each region after
 * the first, a random half of the circle is reversed, which may cut the band in two.
 */
export function bandMask(ops: Emitter, [rows, bins]: Shape, maxZeros: number, regions: number): View {
  const half = Math.floor(bins / 2);
  // Where each bin is on a circle whose band starts at 0. Turning the circle places whatever comes next at random.
  const place = ops.map("copy", ops.scratch([rows, bins]), ops.constant(new Float32Array(bins).map((_, bin) => bin)));
  const [move, applies, inside] = [0, 1, 2].map(() => ops.scratch([rows, bins]));
  const turn = () => {
    ops.map("sub", place, place, randomIntegers(ops, [rows, 1], 0, bins - 1));
    ops.map("mulAdd", place, ops.map("less", applies, place, 0), bins, place);
  };
  turn();
  for (let region = 1; region < regions; region++) {
    ops.map("mulAdd", move, place, -2, half);
    // The places 0 … half are mirrored, but Kaldi leaves a middle pair as it is.
    ops.map("less", applies, 1, ops.map("abs", applies, move));
    ops.map("mul", applies, applies, ops.map("lessEqual", inside, place, half));
    ops.map("mulAdd", place, move, applies, place);
    turn();
  }
  return ops.map("lessEqual", place, randomIntegers(ops, [rows, 1], 0, maxZeros), place);
}

/**
 * SpecAugment over time, as one factor for each row: the frames of each sequence are cut into runs of random
 * length, kept and zeroed in turn.
 *
 * A sequence draws as many runs as it could need, and they become the leaves of a binary tree of sums. Each
 * row then walks down that tree to the run that holds it, so the count of ops is logarithmic in the frames.
 */
export function runMask(ops: Emitter, indexes: RowIndexes, proportion: number, maxZeroed: number): View {
  const { groups: sequences, count } = groupRows(indexes, 0);
  const { ranks, longest } = rankFrames(indexes.t, sequences, count);
  const depth = 32 - Math.clz32(longest);
  const maxKept = Math.max(1, Math.floor(Math.fround((maxZeroed * (1 - proportion)) / proportion)));

  const pairs = [count, 2 ** (depth - 1)];
  const runs = ops.scratch([...pairs, 2]);
  const kept = ops.map("copy", select(runs, 2, 0), randomIntegers(ops, pairs, 1, maxKept));
  ops.map("copy", select(runs, 2, 1), randomIntegers(ops, pairs, 1, maxZeroed));
  // As in Kaldi, `proportion` is the chance that a sequence starts with kept frames.
  const first = select(kept, 1, 0);
  ops.map("mul", first, first, binaryMask(ops, [count], 1 - proportion));

  const levels: View[] = [{ ...runs, shape: [count * 2 ** depth], strides: [1] }];
  while (levels.length < depth) {
    const nodes = levels[0].shape[0] / 2;
    levels.unshift(ops.reduce("sum", ops.scratch([nodes]), [splitAxis(levels[0], 0, [nodes, 2])]));
  }

  const rows = [sequences.length];
  const node = ops.map("copy", ops.scratch(rows, "int32"), ops.constant(sequences));
  const ahead = ops.map("copy", ops.scratch(rows), ops.constant(ranks));
  const [left, goesRight, step] = [ops.scratch(rows), ops.scratch(rows), ops.scratch(rows, "int32")];
  for (const level of levels) {
    ops.map("mul", node, node, 2);
    ops.emit({ kind: "copyRows", out: unsqueeze(left, 1), source: unsqueeze(level, 1), indexes: node });
    ops.map("lessEqual", goesRight, left, ahead);
    ops.map("sub", ahead, ahead, ops.map("mul", left, left, goesRight));
    ops.map("add", node, node, ops.map("copy", step, goesRight));
  }
  // The right leaf of each pair is the zeroed run.
  return unsqueeze(ops.map("sub", goesRight, 1, goesRight), 1);
}

/** Numbers the sequences from 0 or, if `period` is not 0, their stretches of that many frames. */
export function groupRows({ n, t }: RowIndexes, period: number): { groups: Int32Array; count: number } {
  const bySequence = new Map<number, Map<number, number>>();
  let count = 0;
  const groups = n.map((sequence, row) => {
    const stretches = bySequence.get(sequence) ?? new Map<number, number>();
    bySequence.set(sequence, stretches);
    const stretch = period === 0 ? 0 : Math.floor(t[row] / period);
    const group = stretches.get(stretch) ?? count++;
    stretches.set(stretch, group);
    return group;
  });
  return { groups, count };
}

/** How many rows of its sequence come before each row in time, and the length of the longest sequence. */
function rankFrames(t: Int32Array, sequences: Int32Array, count: number): { ranks: Int32Array; longest: number } {
  const lengths = new Int32Array(count);
  const ranks = new Int32Array(t.length);
  for (const row of t.map((_, row) => row).sort((a, b) => t[a] - t[b])) ranks[row] = lengths[sequences[row]]++;
  return { ranks, longest: lengths.reduce((a, b) => Math.max(a, b), 1) };
}
