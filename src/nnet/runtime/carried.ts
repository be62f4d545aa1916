/**
 * The compiler gives a loop's state as rows of dozens of nodes, each with an input and an output of its own. Between
 * runs, a sequence keeps all of them in one flat row. This file adds the copies between the two forms to the plan,
 * where they are encoded once and cost no call each.
 */

import { narrow, permute, splitAxis } from "../../base/layout.js";
import { ProgramBuilder } from "../../ops/builder.js";
import type { Op } from "../../ops/op.js";
import { Timeline } from "../../ops/plan/arena.js";
import { forEachView } from "../../ops/table.js";
import type { Block, View } from "../../ops/view.js";
import type { Loop, State } from "../compiler/streaming/loop.js";
import { nodeDim } from "../model/dimensions.js";
import type { Lowered, Port, Stage } from "./lower.js";

/** The node name by which the flat state goes in and out. The space keeps it apart from every real node's. */
export const STATE = " state";

/** Where each node's carried rows lie in a sequence's flat state. */
export interface StateLayout {
  readonly slots: ReadonlyMap<string, { readonly offset: number; readonly rows: number }>;
  readonly size: number;
}

const layouts = new WeakMap<State, StateLayout>();

/** The layout of the state before step `index`. */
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

/** A copy of a port's carried rows from the flat state, or to it. */
interface Move {
  readonly kind: "move";
  readonly port: Port;
  readonly op: Op;
}

type Event = Op | Port | Move;

/** Rewrites a run to accept STATE first and provide it last. Its other ports keep only the rows that are not carried. */
export function withFlatState(lowered: Lowered, before: StateLayout, after: StateLayout, sequences: number): Lowered {
  const statePort = (kind: Port["kind"], { size }: StateLayout): Port => ({
    kind,
    node: STATE,
    derivative: false,
    view: new ProgramBuilder().scratch([sequences, size]),
  });
  const [first, last] = [statePort("accept", before), statePort("provide", after)];
  const events = lowered.stages.flatMap((stage): readonly Event[] => {
    if (stage.kind === "run") return stage.program;
    return stage.kind === "accept" ? splitPort(stage, before, first.view) : splitPort(stage, after, last.view);
  });

  // Each node's rows are copied in as late, and out as early, as possible, so that layers can share the arena.
  const ordered = postpone("provide", postpone("accept", events).reverse()).reverse();
  const stages = stagesOf([first, ...ordered, last]);
  return { stages, restart: 0, timeline: timelineOf(stages) };
}

/** Splits a port into a move for its carried rows and a port for its new ones. Either may be absent. */
function splitPort(port: Port, layout: StateLayout, state: View): Event[] {
  const slot = layout.slots.get(port.node);
  if (!slot) return [port];
  const [sequences] = state.shape;
  const [rows, dim] = port.view.shape;
  const carried = slot.rows * sequences;
  const inPort = splitAxis(narrow(port.view, 0, 0, carried), 0, [slot.rows, sequences]);
  const inState = permute(splitAxis(narrow(state, 1, slot.offset, slot.rows * dim), 1, [slot.rows, dim]), [1, 0, 2]);
  const [out, source] = port.kind === "accept" ? [inPort, inState] : [inState, inPort];
  const move: Move = { kind: "move", port, op: { kind: "map", fn: "copy", out, inputs: [source] } };
  return carried < rows ? [move, { ...port, view: narrow(port.view, 0, carried, rows - carried) }] : [move];
}

/** Holds back the moves of one kind of port until something else uses their matrix. */
function postpone(kind: Port["kind"], events: readonly Event[]): Event[] {
  const held = new Map<Block, Move[]>();
  const result: Event[] = [];
  const release = ({ block }: View) => {
    result.push(...(held.get(block) ?? []));
    held.delete(block);
  };
  for (const event of events) {
    if (event.kind === "move" && event.port.kind === kind) {
      const { block } = event.port.view;
      held.set(block, [...(held.get(block) ?? []), event]);
      continue;
    }
    if (event.kind === "move") release(event.port.view);
    else if (!isPort(event)) forEachView(event, release);
    // Two accepts write different rows, and two provides only read, so neither pair needs to keep its order.
    else if (event.kind !== kind) release(event.view);
    result.push(event);
  }
  return [...result, ...[...held.values()].flat()];
}

function isPort(event: Event): event is Port {
  return event.kind === "accept" || event.kind === "provide";
}

/** Ops that follow each other become one program. */
function stagesOf(events: readonly Event[]): Stage[] {
  const stages: Stage[] = [];
  let program: Op[] = [];
  for (const event of events) {
    if (isPort(event)) {
      if (program.length > 0) stages.push({ kind: "run", program });
      stages.push(event);
      program = [];
    } else program.push(event.kind === "move" ? event.op : event);
  }
  return stages;
}

function timelineOf(stages: readonly Stage[]): Timeline {
  const timeline = new Timeline();
  for (const stage of stages) {
    if (stage.kind !== "run") timeline.use([stage.view.block]);
    else for (const op of stage.program) timeline.run(op);
  }
  return timeline;
}
