import { bytesPerElement } from "../../base/dtype.js";
import { spanOf } from "../../base/layout.js";
import type { Block, View } from "../view.js";

/** Memory that is given anew at each run: that of the view with this `index` among the run's bindings. */
export class SlotBlock implements Block {
  /**
   * The bound view's first element lies `origin` bytes into the block. Slots of one `family` may be bound to one
   * block, at any offsets. Others must not be, if one of them is written.
   */
  constructor(
    readonly bytes: number,
    readonly index: number,
    readonly origin = 0,
    readonly family?: Block,
  ) {}
}

/** The view of a new slot, to which any view can be bound that differs from `like` only in its block and offset. */
export function slotFor(like: View, index: number): View {
  const { dtype, shape, strides } = like;
  const { start, end } = spanOf(like);
  const [offset, size] = [like.offset - start, bytesPerElement(dtype)];
  const block = new SlotBlock((end - start) * size, index, offset * size, familyOf(like.block));
  return { block, dtype, offset, shape, strides };
}

export function familyOf(block: Block): Block {
  return (block instanceof SlotBlock && block.family) || block;
}

export function mayShare(a: Block, b: Block): boolean {
  return familyOf(a) === familyOf(b);
}

/** Where `view` lies in a run. Views of other blocks than slots stay as they are. */
export function bindSlot(view: View, bindings: readonly View[]): View {
  if (!(view.block instanceof SlotBlock)) return view;
  const { dtype, shape, strides } = view;
  const bound = bindings[view.block.index];
  const shift = bound.offset * bytesPerElement(bound.dtype) - view.block.origin;
  return { block: bound.block, dtype, offset: view.offset + shift / bytesPerElement(dtype), shape, strides };
}
