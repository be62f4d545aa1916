/**
 * The strongly connected components of a graph, each after all those that it has edges to.
 * This is Tarjan's algorithm, with an explicit stack, since a deep network would overflow the call stack.
 */
export function stronglyConnectedComponents(edges: readonly (readonly number[])[]): number[][] {
  const UNSEEN = -1;
  const order = edges.map(() => UNSEEN);
  const lowest = edges.map(() => 0);
  const nextEdge = edges.map(() => 0);
  const open: number[] = [];
  const components: number[][] = [];
  let seen = 0;

  for (let root = 0; root < edges.length; root++) {
    const path = order[root] === UNSEEN ? [root] : [];
    while (path.length > 0) {
      const vertex = path[path.length - 1];
      if (order[vertex] === UNSEEN) {
        order[vertex] = lowest[vertex] = seen++;
        open.push(vertex);
      }
      const target = edges[vertex].at(nextEdge[vertex]);
      if (target === undefined) {
        path.pop();
        if (lowest[vertex] !== order[vertex]) continue;
        const members = open.splice(open.lastIndexOf(vertex));
        for (const member of members) lowest[member] = Number.POSITIVE_INFINITY;
        components.push(members.sort((a, b) => a - b));
      } else if (order[target] === UNSEEN) {
        path.push(target);
      } else {
        lowest[vertex] = Math.min(lowest[vertex], lowest[target]);
        nextEdge[vertex]++;
      }
    }
  }
  return components;
}
