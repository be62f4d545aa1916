import { sizeOf } from "../../base/layout.js";
import { uniformAt } from "../../base/random.js";
import type { UniformOp } from "../../ops/op.js";
import { elementsOf, vectorOf } from "./block.js";

export function uniform({ out, state }: UniformOp): void {
  const [seed, counter] = vectorOf(state);
  const data = elementsOf(out);
  const size = sizeOf(out.shape);
  for (let i = 0; i < size; i++) data[out.offset + i] = uniformAt(seed, counter + i);
}
