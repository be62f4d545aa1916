import type { View } from "../../ops/view.js";
import type { Engine } from "../../tensor/engine.js";
import { Compiler } from "../compiler/compiler.js";
import { reachOf } from "../compiler/graph/reach.js";
import { cutIntoSegments, type Segmentation } from "../compiler/streaming/segments.js";
import type { Network } from "../model/network.js";
import type { Job } from "./job.js";
import { lowerComputation } from "./lower.js";
import { Memory } from "./memory.js";
import { Plan } from "./plan.js";
import { runSegments } from "./segmented.js";
import { Weights } from "./weights.js";

const MAX_CACHED_PLANS = 48;

/** A recurrence over more frames than this is run in segments. */
const MAX_UNROLLED_FRAMES = 2048;

/** The arena already gives a dead matrix's memory to the next, so the compiler need not. */
const PASSES = { reuseMatrices: false };

/** Compiles and runs a model's jobs. They share one copy of the weights and, since no two run at once, one arena. */
export class Runner {
  readonly memory: Memory;
  readonly weights: Weights;
  readonly #compilers = new WeakMap<Network, Compiler>();
  /** The least recently used first. */
  readonly #plans = new Map<string, Plan>();
  #arena: View | undefined;
  #latestCut: { readonly key: string; readonly segmentation: Segmentation } | undefined;

  constructor(engine: Engine) {
    this.memory = new Memory(engine, "model");
    this.weights = new Weights(this.memory);
  }

  run(job: Job): void {
    const plan = this.#planFor(job);
    for (const stage of plan.stagesIn(this.#arenaOf(plan.arenaBytes).block)) {
      if (stage.kind === "run") stage.executable.run();
      else job[stage.kind](stage.node, stage.view);
    }
  }

  /** As `run`, but cuts a recurrence over many `frames` into segments. The request must have `output` as its only output. */
  runOver(frames: number, output: string, job: Job): void {
    const reach = frames > MAX_UNROLLED_FRAMES ? reachOf(job.network, output) : undefined;
    if (!reach?.forwardRecurrence && !reach?.backwardRecurrence) {
      this.run(job);
      return;
    }
    if (this.#latestCut?.key !== job.key) {
      this.#latestCut = { key: job.key, segmentation: cutIntoSegments(job.network, job.request()) };
    }
    runSegments(this.memory, job, this.#latestCut.segmentation, (segment) => this.run(segment));
  }

  #planFor({ network, key, request, adapt }: Job): Plan {
    let plan = this.#plans.get(key);
    if (!plan) {
      const compiler = this.#compilers.get(network) ?? new Compiler(network, { optimize: PASSES });
      this.#compilers.set(network, compiler);
      const lowered = lowerComputation(compiler.compile(request()));
      plan = new Plan(this.memory, this.weights, adapt?.(lowered) ?? lowered);
    }
    this.#plans.delete(key);
    this.#plans.set(key, plan);
    if (this.#plans.size > MAX_CACHED_PLANS) {
      const [[oldestKey, oldest]] = this.#plans;
      this.#plans.delete(oldestKey);
      oldest.dispose();
    }
    return plan;
  }

  #arenaOf(bytes: number): View {
    if (this.#arena && this.#arena.block.bytes >= bytes) return this.#arena;
    this.memory.free(this.#arena);
    this.#arena = undefined;
    this.#arena = this.memory.allocate([bytes / Float32Array.BYTES_PER_ELEMENT]);
    return this.#arena;
  }
}
