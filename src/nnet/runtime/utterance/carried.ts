/**
 * The compiler gives a loop's state as rows of dozens of nodes, each with an input and an output of its own. Between
 * runs, a sequence keeps all of them in one flat row. This file adds the copies between the two forms to the plan,
 * where they are encoded once and cost no call each.
 */

import { type Instruction, isOp, isPort } from "../../../backend/plan.js";
import { getOrMake } from "../../../base/cache.js";
import { narrow, permute, splitAxis } from "../../../base/layout.js";
import { ProgramBuilder } from "../../../ops/builder.js";
import type { Op } from "../../../ops/op.js";
import { forEachView } from "../../../ops/operands.js";
import type { Block, View } from "../../../ops/view.js";
import type { Loop } from "../../compiler/streaming/loop.js";
import type { State } from "../../compiler/streaming/states.js";
import { nodeDim } from "../../model/dimensions.js";
import type { Lowered, NodePort } from "../machine/lower.js";

/** The node name by which the flat state goes in and out. The space keeps it apart from every real node's. */
export const STATE = " state";

/** Where each node's carried rows lie in a sequence's flat state. */
export interface StateLayout {
  readonly nodes: ReadonlyMap<string, { readonly offset: number; readonly rows: number }>;
  readonly size: number;
}

const layouts = new WeakMap<State, StateLayout>();

/** The layout of the state before chunk `index`. */
export function stateLayout(loop: Loop, index: number): StateLayout {
  const state = loop.state(index);
  return getOrMake(layouts, state, () => {
    const nodes = new Map<string, { offset: number; rows: number }>();
    let size = 0;
    for (const [node, { t }] of state) {
      nodes.set(node, { offset: size, rows: t.length });
      size += t.length * nodeDim(loop.network, node);
    }
    return { nodes, size };
  });
}

/** A copy of a port's carried rows from the flat state, or to it. */
interface Move {
  readonly kind: "move";
  readonly port: NodePort;
  readonly op: Op;
}

type Event = Instruction<NodePort> | Move;

/** Rewrites a run to accept STATE first and provide it last. Its other ports keep only the rows that are not carried. */
export function withFlatState(lowered: Lowered, before: StateLayout, after: StateLayout, sequences: number): Lowered {
  const statePort = (kind: NodePort["kind"], { size }: StateLayout): NodePort => ({
    kind,
    node: STATE,
    derivative: false,
    view: new ProgramBuilder().scratch([sequences, size]),
  });
  const [first, last] = [statePort("accept", before), statePort("provide", after)];
  const events = lowered.flatMap((item): Event[] => {
    if (!isPort(item)) return [item];
    return item.kind === "accept" ? splitPort(item, before, first.view) : splitPort(item, after, last.view);
  });

  // Each node's rows are copied in as late, and out as early, as possible, so that layers can share the arena.
  const ordered = postpone("provide", postpone("accept", events).reverse()).reverse();
  return [first, ...ordered.map((event) => (event.kind === "move" ? event.op : event)), last];
}

/** Splits a port into a move for its carried rows and a port for its new ones. Either may be absent. */
function splitPort(port: NodePort, layout: StateLayout, state: View): Event[] {
  const place = layout.nodes.get(port.node);
  if (!place) return [port];
  const [sequences] = state.shape;
  const [rows, dim] = port.view.shape;
  const carried = place.rows * sequences;
  const inPort = splitAxis(narrow(port.view, 0, 0, carried), 0, [place.rows, sequences]);
  const inState = permute(splitAxis(narrow(state, 1, place.offset, place.rows * dim), 1, [place.rows, dim]), [1, 0, 2]);
  const [out, source] = port.kind === "accept" ? [inPort, inState] : [inState, inPort];
  const move: Move = { kind: "move", port, op: { kind: "map", fn: "copy", out, inputs: [source] } };
  return carried < rows ? [move, { ...port, view: narrow(port.view, 0, carried, rows - carried) }] : [move];
}

/** Holds back the moves of one kind of port until something else uses their matrix. */
function postpone(kind: NodePort["kind"], events: readonly Event[]): Event[] {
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
    else if (isOp(event)) forEachView(event, release);
    // Two accepts write different rows, and two provides only read, so neither pair needs to keep its order.
    else if (isPort(event) && event.kind !== kind) release(event.view);
    result.push(event);
  }
  return [...result, ...[...held.values()].flat()];
}
