import { checkRef, checkTensor, own, REF } from "../memory/storage-ref.js";
import type { PackOptions } from "../methods/options.js";
import * as product from "../methods/product.js";
import { PackedWeights } from "../packed-weights.js";

import { ArrangingMethods } from "./arranging.js";
import { computed } from "./core.js";
import type { ScaledOptions } from "./options.js";

/** Matrix products. */
export abstract class ProductMethods<Self> extends ArrangingMethods<Self> {
  /**
   * The matrix product; or, with the options, BLAS's gemm and gemv: alpha·this·other + beta·out. As in NumPy, either
   * side may be a vector, and axes before the last two are batches, which broadcast. To transpose, pass a `t()`.
   */
  matmul(other: Self | PackedWeights, options?: ScaledOptions<Self>): Self {
    const device = this[REF].device;
    const right =
      other instanceof PackedWeights
        ? {
            format: other.layout.format,
            shape: other.layout.shape,
            data: checkRef(device, "matmul", other, "packed matrix").view,
          }
        : checkTensor(device, "matmul", other);
    return computed(this, product.matmul(device, this[REF].view, right, options), options);
  }

  /**
   * A copy of this matrix, laid out for the right-hand side of `matmul`, which otherwise does that on each call.
   * An int32 matrix is packed as float64, which keeps its values; on WebGPU, as float32.
   */
  pack(options?: PackOptions): PackedWeights {
    const { data, ...layout } = product.pack(this[REF].device, this[REF].view, options);
    return new PackedWeights(own(this[REF].device, data, "packed matrix"), layout);
  }
}
