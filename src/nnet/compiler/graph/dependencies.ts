/** Works out the dependencies of a vertex from its splice or its component, without looking at any request. */

import type { Component } from "../../components/core/component.js";
import type { Dependency, Term, Vertex } from "./vertex.js";

/** What the terms above a leaf have done to the time at which it is read. */
type Path = Omit<Dependency, "source">;

const DIRECT: Path = { earliest: 0, latest: 0, required: true, fixed: undefined, periods: [], rows: 1 };

export function dependenciesOf({ splice, feed, component }: Vertex): Dependency[] {
  if (splice) return termDependencies(splice.term, DIRECT);
  return feed && component ? componentDependencies(component, feed) : [];
}

/** One dependency for the required inputs and one for the optional, where there are any. */
function componentDependencies(component: Component, source: Vertex): Dependency[] {
  // A periodic component looks furthest ahead from the start of a period (0), and furthest back from its end (−1).
  const [atStart, atEnd] = [0, -1].map((time) => {
    const spans = [true, false].map((required) => ({ required, first: Infinity, last: -Infinity, rows: 0 }));
    component.visitInputs?.(time, 0, (t, _, required) => {
      const span = spans[required ? 0 : 1];
      span.first = Math.min(span.first, t);
      span.last = Math.max(span.last, t);
      span.rows++;
    });
    return spans;
  });
  return atStart.flatMap(({ required, first, last, rows }, i) => {
    if (rows === 0) return [];
    const earliest = Math.min(first, atEnd[i].first + 1);
    const period = first - atEnd[i].first;
    return { ...DIRECT, source, earliest, latest: last, required, periods: period > 1 ? [period] : [], rows };
  });
}

function termDependencies(term: Term, path: Path): Dependency[] {
  const moved = (least: number, most: number) => ({
    ...path,
    earliest: path.earliest + least,
    latest: path.latest + most,
  });
  switch (term.kind) {
    case "row":
      return [{ ...path, source: term.source }];
    case "const":
      return [];
    case "sum":
    case "failover":
      return term.terms.flatMap((inner) => termDependencies(inner, path));
    case "switch":
      return term.terms.flatMap((inner) =>
        termDependencies(inner, { ...path, periods: [...path.periods, term.terms.length] }),
      );
    case "ifDefined":
      return termDependencies(term.term, { ...path, required: false });
    case "offset":
      return termDependencies(term.term, moved(term.t, term.t));
    case "round":
      return termDependencies(term.term, { ...moved(1 - term.value, 0), periods: [...path.periods, term.value] });
    case "replaceT": {
      const fixed = !path.fixed && term.value === 0 && term.term.kind === "row" ? "zero" : "other";
      return termDependencies(term.term, { ...path, fixed });
    }
    case "replaceX":
      return termDependencies(term.term, path);
  }
}
