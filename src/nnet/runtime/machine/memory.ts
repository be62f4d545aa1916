import { dtypeOf, type TypedArray } from "../../../base/dtype.js";
import { type Shape, sizeOf } from "../../../base/layout.js";
import { evenlySpacedRows, ProgramBuilder } from "../../../ops/builder.js";
import type { Op } from "../../../ops/op.js";
import type { View } from "../../../ops/view.js";
import type { Engine } from "../../../tensor/engine.js";
import { backendOf, viewOf } from "../../../tensor/internal.js";
import { OwnedMemory } from "../../../tensor/memory/owned.js";
import type { Tensor } from "../../../tensor/tensor.js";

/** A builder that runs each op at once. Its operands must be allocated already, so it has no scratch or constants. */
class EagerBuilder extends ProgramBuilder {
  constructor(readonly memory: Memory) {
    super();
  }

  override emit(op: Op): void {
    this.memory.backend.run(op);
  }
}

/** The engine memory of one model, computer or trainer. */
export class Memory extends OwnedMemory {
  readonly engine: Engine;
  readonly eager: ProgramBuilder = new EagerBuilder(this);

  constructor(engine: Engine, owner: string) {
    backendOf(engine);
    super(engine.device, owner);
    this.engine = engine;
  }

  upload(data: TypedArray, shape: Shape = [data.length]): View {
    const view = this.allocate(shape, dtypeOf(data));
    this.backend.write(view.block, 0, data);
    return view;
  }

  /** The values, at the time of the call, of a float32 or int32 view that fills its block. */
  async read({ block, dtype, shape }: View): Promise<Float32Array | Int32Array> {
    const values = new (dtype === "int32" ? Int32Array : Float32Array)(sizeOf(shape));
    await this.backend.read(block, 0, values);
    return values;
  }

  /** A new tensor for the caller, filled by `fill`, and disposed again if that throws. */
  tensorWith(shape: Shape, fill: (view: View) => void): Tensor {
    this.checkAlive();
    const tensor = this.engine.empty(shape);
    try {
      fill(viewOf(tensor, this.engine));
      return tensor;
    } catch (error) {
      tensor.dispose();
      throw error;
    }
  }

  /** Row i of `out` becomes row rowOf(i) of `source`, clamped to the rows that there are. */
  gatherClamped(out: View, source: View, rowOf: (i: number) => number): void {
    const last = source.shape[0] - 1;
    const rows = new Int32Array(out.shape[0]).map((_, i) => Math.max(0, Math.min(last, rowOf(i))));
    const spaced = last >= 0 && evenlySpacedRows(source, rows);
    if (spaced) {
      this.eager.map("copy", out, spaced);
      return;
    }
    const indexes = this.upload(rows);
    try {
      this.backend.run({ kind: "copyRows", out, source, indexes });
    } finally {
      this.free(indexes);
    }
  }
}
