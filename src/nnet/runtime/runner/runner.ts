import { Plan } from "../../../backend/plan.js";
import { Cache, getOrMake } from "../../../base/cache.js";
import type { Engine } from "../../../tensor/engine.js";
import { Compiler } from "../../compiler/compiler.js";
import { reachOf } from "../../compiler/graph/reach.js";
import { cutIntoSegments, type Segmentation } from "../../compiler/streaming/segments.js";
import type { Network } from "../../model/network.js";
import { lowerComputation, type NodePort } from "../machine/lower.js";
import { Memory } from "../machine/memory.js";
import { Weights } from "../machine/weights.js";
import type { Job } from "./job.js";
import { runSegments } from "./segmented.js";

const MAX_CACHED_PLANS = 48;

/** A recurrence over more frames than this is run in segments. */
const MAX_UNROLLED_FRAMES = 2048;

/** The arena already gives a dead matrix's memory to the next, so the compiler need not. */
const PASSES = { reuseMatrices: false };

/** Compiles and runs a model's jobs. They share one copy of the weights and one arena. */
export class Runner {
  readonly memory: Memory;
  readonly weights: Weights;
  readonly #compilers = new WeakMap<Network, Compiler>();
  readonly #plans = new Cache<Plan<NodePort>>(MAX_CACHED_PLANS, (plan) => plan.dispose());
  readonly #segmentations = new Cache<Segmentation>(1);

  constructor(engine: Engine) {
    this.memory = new Memory(engine, "model");
    this.weights = new Weights(this.memory, undefined, { int8: true });
  }

  run(job: Job): void {
    const plan = this.#plans.get(job.key, () => this.#plan(job));
    plan.run(({ kind, node }, view) => job[kind](node, view));
  }

  /** As `run`, but cuts a recurrence over many `frames` into segments. The request must have `output` as its only output. */
  runOver(frames: number, output: string, job: Job): void {
    const reach = frames > MAX_UNROLLED_FRAMES ? reachOf(job.network, output) : undefined;
    if (!reach?.forwardRecurrence && !reach?.backwardRecurrence) {
      this.run(job);
      return;
    }
    const segmentation = this.#segmentations.get(job.key, () => cutIntoSegments(job.network, job.request()));
    runSegments(this.memory, job, segmentation, (segment) => this.run(segment));
  }

  #plan({ network, request, adapt }: Job): Plan<NodePort> {
    const compiler = getOrMake(this.#compilers, network, () => new Compiler(network, { optimize: PASSES }));
    const lowered = lowerComputation(compiler.compile(request()));
    return new Plan(this.memory, this.weights.bind(adapt?.(lowered) ?? lowered));
  }
}
