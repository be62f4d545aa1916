/** Rewrites the ops that a function ran one at a time, so that they make fewer passes over memory. */

import { ScratchBlock } from "../builder.js";
import type { Op, Program } from "../op.js";
import { forEachView, replaceViews } from "../operands.js";
import type { Block, View } from "../view.js";
import { fillsBlock } from "./compose.js";
import { fuse } from "./fuse.js";

/** Any other op may raise an error for a bad value, and so runs even if nothing reads its result. */
const CANNOT_FAIL = /^(map|reduce|gemm|pack|softmax|scan|topk|sort|searchSorted|copyRows|scatterRows|addRowsMulti)$/;

/** Scratch blocks are dead at the end, except the keys of `results`, whose last contents go to the blocks that they map to. */
export function optimize(program: Program, results: ReadonlyMap<Block, Block> = new Map()): Program {
  // No derivative is taken after this, so what only those read is dead.
  const plain = program.map((op) => ("ruleInputs" in op ? { ...op, ruleInputs: undefined } : op));
  return fuse(dropDead(renameOverwritten(plain, results)));
}

/** Gives a scratch block a new identity whenever it is overwritten whole, so that most are written only once. */
export function renameOverwritten(program: Program, results: ReadonlyMap<Block, Block>): Program {
  // Going backwards, the name that each block has had since it was last overwritten.
  const names = new Map(results);
  const rename = (view: View): View => {
    if (!(view.block instanceof ScratchBlock)) return view;
    const { dtype, offset, shape, strides } = view;
    const block = names.get(view.block) ?? new ScratchBlock(view.block.bytes);
    names.set(view.block, block);
    return { block, dtype, offset, shape, strides };
  };
  const renamed = program.toReversed().map((op) => {
    let overwrites = false;
    forEachView(op, (view, access, name) => {
      if (name === "out") overwrites = access === "write" && fillsBlock(view);
    });
    const out = rename(op.out);
    if (overwrites) names.delete(op.out.block);
    return { ...replaceViews(op, rename), out };
  });
  return renamed.reverse();
}

function dropDead(program: Program): Program {
  const read = new Set<Block>();
  const isLive = (op: Op): boolean => {
    let live = !CANNOT_FAIL.test(op.kind);
    forEachView(op, ({ block }, access) => {
      live ||= access !== "read" && (read.has(block) || !(block instanceof ScratchBlock));
    });
    if (live) forEachView(op, ({ block }, access) => access !== "write" && read.add(block));
    return live;
  };
  return program.toReversed().filter(isLive).reverse();
}
