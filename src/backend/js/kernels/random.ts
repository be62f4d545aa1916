import { sizeOf } from "../../../base/layout.js";
import { boxMuller, uniformAt } from "../../../base/random.js";
import type { NormalOp } from "../../../ops/defs/normal.js";
import type { UniformOp } from "../../../ops/defs/uniform.js";
import { elementsOf, vectorOf } from "../../../ops/reference/host-block.js";

export function uniform({ out, state }: UniformOp): void {
  const [seed, counter] = vectorOf(state);
  const data = elementsOf(out);
  const size = sizeOf(out.shape);
  for (let i = 0; i < size; i++) data[out.offset + i] = uniformAt(seed, counter + i);
}

export function normal({ out, moments, seed }: NormalOp): void {
  const [mean, std, margin] = vectorOf(moments);
  const data = vectorOf(out);
  for (let i = 0; i < data.length; i++) {
    const value = mean + std * boxMuller(uniformAt(seed, 2 * i), uniformAt(seed, 2 * i + 1));
    data[i] = Object.is(Math.fround(value - margin), Math.fround(value + margin)) ? value : Number.NaN;
  }
}
