import type { CheckIndexesOp } from "../../../ops/defs/check-indexes.js";
import { type Dispatcher, within } from "../dispatcher.js";
import { launch } from "../kernel.js";
import { EACH_ELEMENT, groupsFor } from "./threads.js";

/** Threads may race to record a bad index, but any one will do. */
const CHECK_INDEXES = {
  name: "checkIndexes",
  header: { count: "u32", limit: "i32", out: "Operand", indexes: "Operand", record: "Operand" },
  code: () => /* wgsl */ `
    ${EACH_ELEMENT}
    fn element(i: u32) {
      var index = bitcast<i32>(load(p.indexes, at(p.indexes, 0, i)));
      if index < -1 || index >= p.limit {
        storeFourBits(p.record, vec4i(0, 0, 1, 2), bitcast<vec4u>(vec4i(1, 1, index, p.limit)));
        index = -1;
      }
      store(p.out, i32(i), bitcast<u32>(index));
    }`,
} as const;

export function checkIndexes({ out, indexes, limit }: CheckIndexesOp, dispatcher: Dispatcher): void {
  dispatcher.cover(out.shape, ([range]) =>
    launch(CHECK_INDEXES, groupsFor(range.length), {
      count: range.length,
      limit,
      out: within(out, range),
      indexes: within(indexes, range),
      record: dispatcher.badIndex(),
    }),
  );
}
