/** Inlines each map into the op after it, if nothing else reads its result. The result then never reaches memory. */

import { ScratchBlock } from "../builder.js";
import { inputDTypeOf, type MapOp } from "../defs/map.js";
import type { ReduceOp } from "../defs/reduce.js";
import { type Expression, fitsOneOp, isApplication, leavesOf } from "../expression.js";
import type { Op, Program } from "../op.js";
import { forEachView } from "../operands.js";
import { type Block, sameView, type View } from "../view.js";

/** Nothing may read the program's scratch blocks after it. */
export function fuseExpressions(program: Program): Program {
  const lastUse = new Map<Block, number>();
  for (const [index, op] of program.entries()) forEachView(op, ({ block }) => lastUse.set(block, index));
  const fused: Op[] = [];
  for (const [index, op] of program.entries()) {
    const isLastUse = ({ block }: View) => block instanceof ScratchBlock && lastUse.get(block) === index;
    const previous = fused.at(-1);
    const joined =
      previous?.kind === "map" && (op.kind === "map" || op.kind === "reduce") && inline(previous, op, isLastUse);
    if (joined) fused[fused.length - 1] = joined;
    else fused.push(op);
  }
  return fused;
}

function inline(producer: MapOp, consumer: MapOp | ReduceOp, isLastUse: (view: View) => boolean): Op | undefined {
  const [result, out] = [producer.out, consumer.out];
  const viewsIn = (op: MapOp | ReduceOp, block: Block) =>
    leavesOf(op.inputs).filter((leaf): leaf is View => typeof leaf !== "number" && leaf.block === block);
  const isOut = (view: View) => consumer.kind === "map" && sameView(view, out);

  const reads = viewsIn(consumer, result.block);
  if (reads.length !== 1 || !sameView(reads[0], result)) return undefined;
  if (!isOut(result) && !(isLastUse(result) && result.block !== out.block)) return undefined;
  // The producer's inputs will be read while `out` is being written.
  if (!viewsIn(producer, out.block).every(isOut)) return undefined;
  // An expression has one dtype, and takes its shape from a view.
  const converts = inputDTypeOf(producer) !== result.dtype || (consumer.kind === "map" && out.dtype !== result.dtype);
  if (converts || leavesOf(producer.inputs).every((leaf) => typeof leaf === "number")) return undefined;

  const substitute = (expression: Expression): Expression => {
    if (isApplication(expression)) return { fn: expression.fn, inputs: expression.inputs.map(substitute) };
    return expression === reads[0] ? { fn: producer.fn, inputs: producer.inputs } : expression;
  };
  const op = { ...consumer, inputs: consumer.inputs.map(substitute) };
  return fitsOneOp(op.kind === "map" ? [op] : op.inputs) ? op : undefined;
}
