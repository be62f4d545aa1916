import type { CheckIndexesOp } from "../../../ops/defs/check-indexes.js";
import { type Dispatcher, within } from "../dispatcher.js";
import { launch } from "../kernel.js";
import { EACH_ELEMENT, groupsFor } from "./threads.js";

/** Threads may race to record a bad index, but any one will do. */
const CHECK_INDEXES = {
  name: "checkIndexes",
  header: {
    count: "u32",
    lowest: "i32",
    limit: "i32",
    fromEnd: "u32",
    out: "Operand",
    indexes: "Operand",
    record: "Operand",
  },
  code: () => /* wgsl */ `
    ${EACH_ELEMENT}
    fn element(i: u32) {
      var index = bitcast<i32>(load(p.indexes, at(p.indexes, 0, i)));
      if index < p.lowest || index >= p.limit {
        storeFourBits(p.record, vec4i(0, 1, 2, 3), bitcast<vec4u>(vec4i(1, index, p.lowest, p.limit)));
        index = -1;
      } else if index < 0 && p.fromEnd != 0 { index += p.limit; }
      store(p.out, i32(i), bitcast<u32>(index));
    }`,
} as const;

export function checkIndexes({ out, indexes, lowest, limit, fromEnd }: CheckIndexesOp, dispatcher: Dispatcher): void {
  dispatcher.cover(out.shape, ([range]) =>
    launch(CHECK_INDEXES, groupsFor(range.length), {
      count: range.length,
      lowest,
      limit,
      fromEnd: Number(fromEnd),
      out: within(out, range),
      indexes: within(indexes, range),
      record: dispatcher.badIndex(),
    }),
  );
}
