import { narrow } from "../../base/layout.js";
import type { ProgramBuilder } from "../../ops/builder.js";
import type { View } from "../../ops/view.js";
import { top, type Workspace } from "./workspace.js";

/**
 * Adds fresh Gaussian noise to every frame, as Kaldi does. The noise is a function of the seed and the frame's
 * number alone, so it does not depend on the sizes of the pieces, nor on other streams.
 */
export class Dither {
  readonly #workspace: Workspace;
  readonly #deviation: number;
  readonly #state: View;
  readonly #uniform: View;

  constructor(workspace: Workspace, deviation: number, rows: number, length: number) {
    this.#workspace = workspace;
    this.#deviation = deviation;
    this.#state = workspace.allocate([2], "int32");
    this.#uniform = workspace.allocate([rows, length + (length % 2)]);
  }

  /** Says which frame of which stream the next block starts with. */
  seek(seed: number, frame: number): void {
    this.#workspace.write(this.#state, [seed, frame * this.#uniform.shape[1]]);
  }

  /** The Box–Muller transform: a radius and an angle give one normal number for each half of a frame. */
  emit(builder: ProgramBuilder, out: View, frames: View): View {
    const [rows, length] = frames.shape;
    const uniform = top(this.#uniform, rows);
    const half = uniform.shape[1] / 2;
    const radius = narrow(uniform, 1, 0, half);
    const angle = narrow(uniform, 1, half, half);
    builder.emit({ kind: "uniform", out: uniform, state: this.#state });
    builder.map("log", radius, builder.map("sub", radius, 1, radius));
    builder.map("sqrt", radius, builder.map("mul", radius, radius, -2 * this.#deviation ** 2));
    builder.map("mul", angle, angle, 2 * Math.PI);
    for (const [wave, start, count] of [
      ["cos", 0, half],
      ["sin", half, length - half],
    ] as const) {
      const part = builder.map(wave, narrow(out, 1, start, count), narrow(angle, 1, 0, count));
      builder.map("mulAdd", part, part, narrow(radius, 1, 0, count), narrow(frames, 1, start, count));
    }
    return out;
  }
}
