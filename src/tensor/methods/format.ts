/** Tensors as text. Only the elements that are shown are read. */

import type { DType } from "../../base/dtype.js";
import { formatShape, select, sizeOf } from "../../base/layout.js";
import type { View } from "../../ops/view.js";
import type { StorageRef } from "../memory/storage-ref.js";
import { readNow } from "./transfer.js";

/** A tensor with more elements than this shows only the ends of its long axes. */
const MAX_WHOLE = 200;
const EDGE = 3;
/** One with many axes is large even so, and shows no elements. */
const MAX_SHOWN = 2000;
const DIGITS = 6;

/** Numbers, the "..." that stands for those left out, or lists of these. */
type Cells = string | readonly Cells[];

function formatNumber(value: number, dtype: DType): string {
  const whole = Number.isSafeInteger(value) && (dtype !== "float32" || Math.abs(value) < 2 ** 31);
  const rounded = whole ? value : Number(value.toPrecision(DIGITS));
  const extreme = !whole && Number.isFinite(value) && (Math.abs(value) < 1e-4 || Math.abs(value) >= 10 ** DIGITS);
  return extreme ? rounded.toExponential() : String(rounded);
}

function layOut(cells: Cells, width: number, rank: number, indent: string): string {
  if (typeof cells === "string") return rank === 0 && cells !== "..." ? cells.padStart(width) : cells;
  const separator = rank === 1 ? ", " : `,${"\n".repeat(Math.min(rank - 1, 2))}${indent} `;
  return `[${cells.map((cell) => layOut(cell, width, rank - 1, `${indent} `)).join(separator)}]`;
}

export function formatTensor(ref: StorageRef): string {
  const { shape, dtype } = ref.layout;
  const title = `Tensor ${dtype} ${formatShape(shape)}`;
  if (ref.disposed) return `${title} (disposed)`;
  const { device } = ref;
  if (device.recording) return `${title} (traced)`;
  if (!device.backend.borrow) return `${title} (on ${device.backend.info.backend}: await read() for the values)`;
  const abbreviated = (length: number) => sizeOf(shape) > MAX_WHOLE && length > 2 * EDGE;
  const shown = sizeOf(shape.map((length) => (abbreviated(length) ? 2 * EDGE : length)));
  if (shown === 0 || shown > MAX_SHOWN) return title;

  let width = 0;
  const cellsOf = (view: View): Cells => {
    if (view.shape.length === 0) {
      const text = formatNumber(readNow(device, "toString", view)[0], dtype);
      width = Math.max(width, text.length);
      return text;
    }
    const length = view.shape[0];
    const part = (start: number, count: number) =>
      Array.from({ length: count }, (_, i) => cellsOf(select(view, 0, start + i)));
    return abbreviated(length) ? [...part(0, EDGE), "...", ...part(length - EDGE, EDGE)] : part(0, length);
  };
  const cells = cellsOf(ref.view);
  return shape.length < 2
    ? `${title} ${layOut(cells, 0, shape.length, "")}`
    : `${title}\n${layOut(cells, width, shape.length, "")}`;
}
