import type { Executable } from "../../backend/backend.js";
import { Placement } from "../../backend/placement.js";
import type { Block } from "../../ops/view.js";
import type { Lowered, Port, Stage } from "./lower.js";
import type { Memory } from "./memory.js";
import type { Weights } from "./weights.js";

export type ReadyStage = Port | { readonly kind: "run"; readonly executable: Executable };

/** A lowered computation with its weights and constants in place. Given an arena, it is ready to run. */
export class Plan {
  /** The stage that follows the last. */
  readonly restart: number;
  readonly #memory: Memory;
  readonly #stages: readonly Stage[];
  readonly #placement: Placement;
  #arena: Block | undefined;
  #ready: ReadyStage[] = [];

  constructor(memory: Memory, weights: Weights, { stages, restart, timeline }: Lowered) {
    this.restart = restart;
    this.#memory = memory;
    this.#stages = stages.map((stage) =>
      stage.kind === "run" ? { kind: "run", program: weights.bind(stage.program) } : stage,
    );
    this.#placement = new Placement(memory.backend, timeline);
    memory.dependents.add(this);
  }

  get arenaBytes(): number {
    return this.#placement.arenaBytes;
  }

  /** The stages, encoded for this arena. They are encoded again only if it changes. */
  stagesIn(arena: Block): readonly ReadyStage[] {
    if (arena === this.#arena) return this.#ready;
    this.#unprepare();
    for (const stage of this.#stages) {
      this.#ready.push(
        stage.kind === "run"
          ? { kind: "run", executable: this.#placement.prepare(stage.program, arena) }
          : { ...stage, view: this.#placement.place(stage.view, arena) },
      );
    }
    this.#arena = arena;
    return this.#ready;
  }

  dispose(): void {
    this.#memory.dependents.delete(this);
    this.#unprepare();
    this.#placement.dispose();
  }

  #unprepare(): void {
    for (const stage of this.#ready) if (stage.kind === "run") stage.executable.dispose();
    this.#ready = [];
    this.#arena = undefined;
  }
}
