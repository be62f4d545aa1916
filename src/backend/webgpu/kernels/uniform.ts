import { sizeOf } from "../../../base/layout.js";
import type { UniformOp } from "../../../ops/defs/uniform.js";
import { type Dispatcher, within } from "../dispatcher.js";
import { launch } from "../kernel.js";
import { EACH_ELEMENT, groupsFor } from "./threads.js";

/** `uniformAt`, bit for bit. */
const UNIFORM = {
  name: "uniform",
  header: { count: "u32", first: "u32", out: "Operand", state: "Operand" },
  code: () => /* wgsl */ `
    ${EACH_ELEMENT}
    fn mix32(value: u32) -> u32 {
      var bits = (value ^ (value >> 16)) * 0x7feb352d;
      bits = (bits ^ (bits >> 15)) * 0x846ca68b;
      return bits ^ (bits >> 16);
    }

    fn element(index: u32) {
      let key = mix32(load(p.state, 0) + 0x9e3779b9);
      let counter = load(p.state, 1) + p.first + index;
      setFloat(p.out, 0, index, f32(mix32(mix32(counter ^ key) + key) >> 8) * 0x1p-24f);
    }`,
} as const;

export function uniform({ out, state }: UniformOp, dispatcher: Dispatcher): void {
  const flat = { ...out, shape: [sizeOf(out.shape)], strides: [1] };
  dispatcher.cover(flat.shape, ([range]) =>
    launch(UNIFORM, groupsFor(range.length), {
      count: range.length,
      first: range.start,
      out: within(flat, range),
      state,
    }),
  );
}
