/**
 * The program builder that components emit their ops to. Parameters, gradients and random state appear in those ops
 * as placeholder blocks, which the runtime later binds to memory.
 */

import { narrow, type Shape, sizeOf } from "../../../base/layout.js";
import { ProgramBuilder } from "../../../ops/builder.js";
import { type Block, denseView, type View } from "../../../ops/view.js";
import { type Emitter, type Parameter, parameterShape } from "../../components/core/component.js";

/** What a placeholder stands for. A "derived" value is computed from a parameter by `compute`. */
export type ModelValue =
  | { readonly kind: "parameter" | "gradient"; readonly source: Parameter }
  | {
      readonly kind: "derived";
      readonly source: Parameter;
      readonly name: string;
      readonly shape: Shape;
      readonly compute: (ops: Emitter, out: View) => void;
    }
  /** The `state` of the uniform op. */
  | { readonly kind: "random" };

export class ModelBlock implements Block {
  constructor(
    readonly value: ModelValue,
    readonly bytes: number,
  ) {}
}

export class ComponentEmitter extends ProgramBuilder implements Emitter {
  parameter(parameter: Parameter): View {
    return modelView({ kind: "parameter", source: parameter }, parameterShape(parameter));
  }

  gradient(parameter: Parameter): View {
    return modelView({ kind: "gradient", source: parameter }, parameterShape(parameter));
  }

  derived(source: Parameter, name: string, shape: Shape, compute: (ops: Emitter, out: View) => void): View {
    return modelView({ kind: "derived", source, name, shape, compute }, shape);
  }

  uniform(shape: Shape): View {
    const out = this.scratch(shape);
    const state: View = { ...modelView({ kind: "random" }, [2]), dtype: "int32" };
    this.emit({ kind: "uniform", out, state });
    // Each draw has a seed of its own, so no amount of training exhausts the counter.
    const seed = narrow(state, 0, 0, 1);
    this.map("add", seed, seed, 1);
    return out;
  }
}

function modelView(value: ModelValue, shape: Shape): View {
  return denseView(new ModelBlock(value, sizeOf(shape) * Float32Array.BYTES_PER_ELEMENT), shape);
}
