import { FLOATS, type RoutineDefinition } from "../definition.js";
import { type PackedFormat, packedDType, packedLength, panelsOf, panelWidth } from "../packed.js";
import { elementsOf } from "../reference/host-block.js";
import type { View } from "../view.js";

/** Makes `out` the data of a `PackedMatrix` that holds `source`. */
export interface PackOp {
  readonly kind: "pack";
  readonly out: View;
  readonly source: View;
  readonly format: PackedFormat;
}

export const pack: RoutineDefinition<PackOp> = {
  operands: { out: "write", source: "read" },
  settings: [],
  dtypes: FLOATS,

  check({ out, source, format }, check) {
    check.view(source, "source", check.shapeOf(source, "source", 2));
    check.contiguous(out, "out", [packedLength(format, source.shape)], packedDType(format));
  },

  work({ source: { shape }, format }) {
    return { items: Math.ceil(shape[1] / panelWidth(format)), cost: shape[0] * panelWidth(format) };
  },

  reference({ out, source, format }) {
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
  },
};
