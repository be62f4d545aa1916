/** Lattices and transitions from Kaldi's text forms. */

/**
 * Lines of "FROM TO TRANSITION-ID WORD [GRAPH,ACOUSTIC]" and "FINAL [GRAPH,ACOUSTIC]". The first line's state is the
 * start. States are renumbered in the order of their frames, with every arc leading forward, as the search has them.
 */
export function parseLattice(lines) {
  const states = new Map();
  const stateOf = (name) => states.get(name) ?? states.set(name, { arcs: [], final: Infinity, inputs: 0 }).get(name);
  for (const fields of lines.map((line) => line.trim().split(/\s+/))) {
    const isArc = fields.length > 2;
    const [graph, acoustic] = (fields[isArc ? 4 : 1] ?? "0,0").split(",").map(Number);
    const state = stateOf(fields[0]);
    if (isArc) state.arcs.push({ to: stateOf(fields[1]), id: +fields[2], word: +fields[3], graph, acoustic });
    else state.final = graph + acoustic;
  }
  for (const { arcs } of states.values()) for (const { to } of arcs) to.inputs++;
  const order = [...states.values()].slice(0, 1);
  for (const state of order) {
    for (const { to, id } of state.arcs) {
      to.frame = (state.frame ?? 0) + Math.sign(id);
      if (--to.inputs === 0) order.push(to);
    }
  }
  order.sort((a, b) => (a.frame ?? 0) - (b.frame ?? 0));
  const firstArc = new Int32Array(order.length + 1);
  order.forEach((state, i) => {
    state.number = i;
    firstArc[i + 1] = firstArc[i] + state.arcs.length;
  });
  const arcs = order.flatMap((state) => state.arcs);
  return {
    finals: Float32Array.from(order, (state) => state.final),
    firstArc,
    next: Int32Array.from(arcs, (arc) => arc.to.number),
    transitionIds: Int32Array.from(arcs, (arc) => arc.id),
    words: Int32Array.from(arcs, (arc) => arc.word),
    graphCosts: Float32Array.from(arcs, (arc) => arc.graph),
    acousticCosts: Float32Array.from(arcs, (arc) => arc.acoustic),
  };
}

/** The keys and lattices of a text archive. */
export function parseLattices(text) {
  const entries = text.split("\n\n").filter((entry) => entry.trim());
  return entries.map((entry) => entry.trim().split("\n")).map(([key, ...lines]) => [key.trim(), parseLattice(lines)]);
}
