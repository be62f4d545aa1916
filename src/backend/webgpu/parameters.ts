/** A launch's header and items, laid out as the structs of `shader.ts`. */

import type { View } from "../../ops/view.js";
import { bitsOf, type Fields, type Kernel, type Launch, type Values } from "./kernel.js";

/** The slot of a constant. */
export const NO_SLOT = -1;

/** Added to the slot of a uint8 view, whose offset and strides count bytes. */
export const BYTES_FLAG = 8;

/** The size of an `Operand`, and its alignment, which a uniform buffer demands. */
export const OPERAND_WORDS = 4;

/** Where a view is bound: its slot, and the word of its block at which the slot starts. */
export interface Binding {
  readonly slot: number;
  readonly start: number;
}

/** 32-bit words. */
export interface Parameters {
  readonly header: readonly number[];
  readonly items: readonly number[];
}

/** WGSL has no empty struct. */
export function itemFieldsOf(kernel: Kernel): Fields {
  return kernel.item ?? { nothing: "u32" };
}

export function encodeParameters({ kernel, groups, header, items }: Launch, bindings: Map<View, Binding>): Parameters {
  const headerWords = [groups, 0];
  appendStruct(headerWords, kernel.header, header, bindings);

  // A binding must have room for one item, even of an empty list.
  const itemWords: number[] = [];
  for (const item of items.length > 0 ? items : [{}]) appendStruct(itemWords, itemFieldsOf(kernel), item, bindings);
  return { header: headerWords, items: itemWords };
}

/** A field with no value is zero. */
function appendStruct(
  words: number[],
  fields: Fields,
  values: Partial<Values<Fields>>,
  bindings: Map<View, Binding>,
): void {
  let hasOperand = false;
  for (const name in fields) {
    const value = values[name] ?? 0;
    if (fields[name] === "Operand") {
      hasOperand = true;
      alignForOperand(words);
    }
    if (typeof value === "object") {
      const { slot, start } = bindings.get(value) ?? { slot: NO_SLOT, start: value.offset };
      const isBytes = value.dtype === "uint8" && slot !== NO_SLOT;
      words.push(isBytes ? slot + BYTES_FLAG : slot, value.offset - (isBytes ? 4 : 1) * start);
      words.push(value.strides.at(-2) ?? 0, value.strides.at(-1) ?? 0);
    } else if (fields[name] === "Operand") words.push(NO_SLOT, value, 0, 0);
    else words.push(fields[name] === "f32" ? bitsOf(value) : value);
  }
  if (hasOperand) alignForOperand(words);
}

function alignForOperand(words: number[]): void {
  while (words.length % OPERAND_WORDS !== 0) words.push(0);
}
