/**
 * A loop's state is rows of dozens of nodes, each with an input and an output of its own. The runtime keeps it as one
 * flat row for each sequence, and moves the copying between the two forms into the plan, where it is encoded once.
 */

import { narrow, permute, splitAxis } from "../base/layout.js";
import type { Loop, State } from "../compiler/loop.js";
import { nodeDim } from "../nnet/dimensions.js";
import { ProgramBuilder } from "../ops/builder.js";
import { Timeline } from "../plan/arena.js";
import type { Lowered, Port, Stage } from "./lower.js";

/** The port of the flat state. No node has a name with a space in front. */
export const STATE = " state";

/** Where each node's carried rows lie in a sequence's flat state. */
export interface StateLayout {
  readonly slots: ReadonlyMap<string, { readonly offset: number; readonly rows: number }>;
  readonly size: number;
}

const layouts = new WeakMap<State, StateLayout>();

/** Of the state before step `index`. */
export function stateLayout(loop: Loop, index: number): StateLayout {
  const state = loop.state(index);
  const known = layouts.get(state);
  if (known) return known;
  const slots = new Map<string, { offset: number; rows: number }>();
  let size = 0;
  for (const [node, { t }] of state) {
    slots.set(node, { offset: size, rows: t.length });
    size += t.length * nodeDim(loop.network, node);
  }
  layouts.set(state, { slots, size });
  return { slots, size };
}

/** The same run, but it first accepts STATE and last provides it, and its other ports have only their new rows. */
export function withFlatState(lowered: Lowered, before: StateLayout, after: StateLayout, sequences: number): Lowered {
  const ops = new ProgramBuilder();
  const statePort = (kind: Port["kind"], { size }: StateLayout): Port => ({
    kind,
    node: STATE,
    derivative: false,
    view: ops.scratch([sequences, size]),
  });
  const [first, last] = [statePort("accept", before), statePort("provide", after)];

  const stages: Stage[] = [first];
  const addPort = (port: Port) => {
    if (ops.program.length > 0) stages.push({ kind: "run", program: ops.program.splice(0) });
    stages.push(port);
  };
  for (const stage of lowered.stages) {
    if (stage.kind === "run") {
      for (const op of stage.program) ops.emit(op);
      continue;
    }
    const { kind, node, view } = stage;
    const slot = (kind === "accept" ? before : after).slots.get(node);
    const carried = (slot?.rows ?? 0) * sequences;
    if (slot) {
      const [, dim] = view.shape;
      const inPort = splitAxis(narrow(view, 0, 0, carried), 0, [slot.rows, sequences]);
      const state = kind === "accept" ? first.view : last.view;
      const inState = permute(
        splitAxis(narrow(state, 1, slot.offset, slot.rows * dim), 1, [slot.rows, dim]),
        [1, 0, 2],
      );
      if (kind === "accept") ops.map("copy", inPort, inState);
      else ops.map("copy", inState, inPort);
    }
    if (carried < view.shape[0]) addPort({ ...stage, view: narrow(view, 0, carried, view.shape[0] - carried) });
  }
  addPort(last);
  return { stages, restart: 0, timeline: timelineOf(stages) };
}

function timelineOf(stages: readonly Stage[]): Timeline {
  const timeline = new Timeline();
  for (const stage of stages) {
    if (stage.kind !== "run") timeline.use([stage.view.block]);
    else for (const op of stage.program) timeline.run(op);
  }
  return timeline;
}
