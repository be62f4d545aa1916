/**
 * Merges the op that fills a scratch block into the op that reads it, so that the values never reach memory. A map is
 * inlined into a map or a reduction, a product takes on the map after it, and a copy is bypassed. The merged op runs
 * where the reader did, so writes to other memory and errors keep their order.
 */

import { sameLayout, sizeOf } from "../../base/layout.js";
import { ScratchBlock } from "../builder.js";
import type { GemmOp } from "../defs/gemm.js";
import { inputDTypeOf, type MapOp } from "../defs/map.js";
import { reducedView } from "../defs/reduce.js";
import { type Expression, fitsOneOp, isApplication } from "../expression.js";
import type { Op, Program } from "../op.js";
import { forEachView, replaceViews } from "../operands.js";
import { type Block, sameView, type View } from "../view.js";
import { compose, fillsBlock } from "./compose.js";
import { absorb, isSimpleMap } from "./fuse-epilogues.js";
import { familyOf, mayShare } from "./slot.js";

function viewsRead(op: Op): View[] {
  const views: View[] = [];
  forEachView(op, (view, access) => access !== "write" && views.push(view));
  return views;
}

function blocksRead(op: Op): Set<Block> {
  return new Set(viewsRead(op).map(({ block }) => block));
}

/** Nothing may read the program's scratch blocks after it. */
export function fuse(program: Program): Program {
  const ops: (Op | undefined)[] = [...program];
  /** How many ops read each block. */
  const readers = new Map<Block, number>();
  const count = (op: Op, change: number) => {
    for (const block of blocksRead(op)) readers.set(block, (readers.get(block) ?? 0) + change);
  };
  for (const op of program) count(op, 1);
  /** By family, the position of the last write so far. */
  const lastWrite = new Map<Block, number>();

  const mergeOnce = (consumer: Op): Op | undefined => {
    for (const block of blocksRead(consumer)) {
      const at = lastWrite.get(block) ?? -1;
      const producer = block instanceof ScratchBlock ? ops[at] : undefined;
      if (producer?.out.block !== block || !fillsBlock(producer.out) || writesTo(consumer, block)) continue;
      if (viewsRead(producer).some((view) => (lastWrite.get(familyOf(view.block)) ?? -1) >= at)) continue;
      const isOnlyReader = readers.get(block) === 1;
      const merged = merge(producer, consumer, isOnlyReader);
      if (!merged || !viewsRead(merged).every((view) => isSafeToRead(view, merged, consumer))) continue;
      count(consumer, -1);
      count(merged, 1);
      if (isOnlyReader) {
        count(producer, -1);
        ops[at] = undefined;
      }
      return merged;
    }
    return undefined;
  };

  for (const [at, first] of program.entries()) {
    let op = first;
    for (let merged = mergeOnce(op); merged; merged = mergeOnce(op)) op = merged;
    ops[at] = op;
    forEachView(op, ({ block }, access) => access !== "read" && lastWrite.set(familyOf(block), at));
  }
  return ops.filter((op) => op !== undefined);
}

function writesTo(op: Op, block: Block): boolean {
  let writes = false;
  forEachView(op, (view, access) => {
    writes ||= access !== "read" && mayShare(view.block, block);
  });
  return writes;
}

/** The producer's inputs are now read while the consumer's outputs are being written. */
function isSafeToRead(view: View, merged: Op, consumer: Op): boolean {
  if (!writesTo(merged, view.block) || (merged.kind === "map" && sameView(view, merged.out))) return true;
  return merged.kind === consumer.kind && viewsRead(consumer).includes(view);
}

/** An op that does the work of `consumer` without reading the producer's result. */
function merge(producer: Op, consumer: Op, isOnlyReader: boolean): Op | undefined {
  if (producer.kind === "gemm") return isOnlyReader ? extendProduct(producer, consumer) : undefined;
  if (producer.kind !== "map" || inputDTypeOf(producer) !== producer.out.dtype) return undefined;
  const value: Expression = producer.fn === "copy" ? producer.inputs[0] : { fn: producer.fn, inputs: producer.inputs };
  const frame = producer.out;
  let fits = true;
  const valueAt = (seen: View, node = value): Expression => {
    if (typeof node === "number") return node;
    if (isApplication(node)) return { fn: node.fn, inputs: node.inputs.map((input) => valueAt(seen, input)) };
    const view = compose(frame, node, seen);
    fits &&= view !== undefined;
    return view ?? seen;
  };

  const converts = consumer.kind === "map" && inputDTypeOf(consumer) !== consumer.out.dtype;
  if (converts || (consumer.kind !== "map" && consumer.kind !== "reduce")) {
    if (typeof value === "number" || isApplication(value)) return undefined;
    // A routine may need the very strides that it was given.
    const bypassed = replaceViews(consumer, (seen) => {
      if (seen.block !== frame.block) return seen;
      const { block, offset, strides } = valueAt(seen) as View;
      fits &&= sameLayout({ ...seen, strides }, seen);
      return { ...seen, block, offset };
    });
    return fits ? bypassed : undefined;
  }

  // Arithmetic is not repeated for several readers, nor for each element that it is broadcast to.
  if (isApplication(value) && !isOnlyReader) return undefined;
  const substitute = (node: Expression): Expression => {
    if (isApplication(node)) return { fn: node.fn, inputs: node.inputs.map(substitute) };
    if (typeof node === "number" || node.block !== frame.block) return node;
    fits &&= node.dtype === frame.dtype && (!isApplication(value) || sizeOf(node.shape) <= sizeOf(frame.shape));
    return valueAt(node);
  };
  const inputs = consumer.inputs.map(substitute);
  if (!fits) return undefined;
  if (consumer.kind === "reduce")
    return reducedView({ inputs }) && fitsOneOp(inputs) ? { ...consumer, inputs } : undefined;
  const merged = { ...consumer, ...(consumer.fn === "copy" && isApplication(inputs[0]) ? inputs[0] : { inputs }) };
  return fitsOneOp([merged]) ? merged : undefined;
}

/** Moves the product to the output of the map that reads it, and makes that map its epilogue. */
function extendProduct(gemm: GemmOp, map: Op): Op | undefined {
  if (!isSimpleMap(map) || map.out.dtype !== gemm.out.dtype) return undefined;
  const reads = viewsRead(map).filter(({ block }) => block === gemm.out.block);
  if (reads.length !== 1 || !fillsBlock(reads[0])) return undefined;
  const out = compose(reads[0], map.out, gemm.out);
  // Products are written fastest along rows.
  if (!out || (out.strides.at(-1) !== 1 && out.shape.at(-1) !== 1)) return undefined;
  if (map.fn === "copy") return { ...gemm, out };
  const inputs = map.inputs.map((input) =>
    typeof input === "number" ? input : input === reads[0] ? out : compose(reads[0], input, gemm.out),
  );
  if (!inputs.every((input) => input !== undefined)) return undefined;
  return absorb({ ...gemm, out }, { ...(map as MapOp), out, inputs });
}
