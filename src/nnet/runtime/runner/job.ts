import type { View } from "../../../ops/view.js";
import type { ComputationRequest } from "../../compiler/rows/request.js";
import type { Network } from "../../model/network.js";
import type { Lowered } from "../machine/lower.js";

/** A request to compute, with the callbacks that feed its inputs and take its outputs. */
export interface Job {
  readonly network: Network;
  /** Names the request in the cache of plans, so that `request` is called only when there is no plan yet. */
  readonly key: string;
  request(): ComputationRequest;
  /** Rewrites the lowered computation before it becomes a plan. */
  adapt?(lowered: Lowered): Lowered;
  /** Writes an input node's rows into `target`. */
  accept(node: string, target: View): void;
  /** Copies an output node's rows from `source`, which is overwritten afterwards. */
  provide(node: string, source: View): void;
}
