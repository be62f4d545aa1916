import { select } from "../../../base/layout.js";
import type { PackOp } from "../../../ops/defs/pack.js";
import { Int8Panels, quantizeWeights } from "../../../ops/int8.js";
import { panelsOf } from "../../../ops/packed.js";
import { elementsOf, floatsOf, vectorOf } from "../../../ops/reference/host-block.js";

export function pack(op: PackOp): void {
  if (op.format === "int8") packInt8(op);
  else packFloats(op);
}

function packFloats({ out, source, format }: PackOp): void {
  const [panels, k, width] = panelsOf({ format, shape: source.shape, data: out }).shape;
  const to = elementsOf(out);
  const from = elementsOf(source);
  const [rowStride, columnStride] = source.strides;
  let at = out.offset;
  for (let panel = 0; panel < panels; panel++) {
    for (let i = 0; i < k; i++) {
      for (let j = panel * width; j < (panel + 1) * width; j++) {
        to[at++] = j < source.shape[1] ? from[source.offset + i * rowStride + j * columnStride] : 0;
      }
    }
  }
}

function packInt8({ out, source }: PackOp): void {
  const [k, n] = source.shape;
  const panels = new Int8Panels(vectorOf(out).fill(0) as Int32Array, k);
  const integers = new Int8Array(k);
  for (let j = 0; j < n; j++) panels.setColumn(j, integers, quantizeWeights(floatsOf(select(source, 1, j)), integers));
}
