import type { NodeDescription } from "stridewise/nnet";
import { svg } from "../shell/dom.js";
import { plural } from "../shell/format.js";

/** In the drawing's own units, in which nodes are 1 apart and stand on a line at 0. */
const TALLEST = 40;
const ARC = 16;

/** The nodes in a row, with an arc for each connection that is not to the next one. */
export function drawNetwork(nodes: readonly NodeDescription[]): SVGSVGElement {
  const widest = nodes.reduce((most, { dim }) => Math.max(most, dim), 1);
  const places = new Map(nodes.map(({ name, dim }, x) => [name, { x, height: TALLEST * Math.sqrt(dim / widest) }]));
  const drawing = svg("svg", {
    viewBox: `-0.5 ${-TALLEST - ARC} ${nodes.length} ${TALLEST + 1.5 * ARC}`,
    preserveAspectRatio: "none",
    role: "img",
    "aria-label": `A diagram of ${plural(nodes.length, "node")}, which the table below lists`,
  });
  const placeOf = (name: string) => places.get(name) ?? { x: 0, height: 0 };
  let arcs = "";
  for (const { name, kind, dim, sources, componentType, parameterCount } of nodes) {
    const { x, height } = placeOf(name);
    for (const from of sources.map(placeOf)) {
      const top = -Math.max(height, from.height) - ARC;
      if (from.x >= x) arcs += `M${from.x} 0C${from.x} ${ARC / 2} ${x} ${ARC / 2} ${x} 0`;
      else if (from.x < x - 1) arcs += `M${from.x} ${-from.height}C${from.x} ${top} ${x} ${top} ${x} ${-height}`;
    }
    const tone = kind === "input" || kind === "output" ? "teal" : parameterCount > 0 ? "accent" : "grey";
    const title = svg("title", {}, `${name}: ${componentType ?? kind}, ${plural(dim, "column")}`);
    drawing.append(svg("rect", { class: tone, x: x - 0.3, y: -height, width: 0.6, height }, title));
  }
  drawing.prepend(svg("path", { d: arcs }));
  return drawing;
}
