/** Draws what a visitor's code has shown. */

import { html, tableRow } from "../shell/dom.js";
import { formatNumber } from "../shell/format.js";
import { Plot } from "../shell/plot.js";
import type { Lines, Output, Picture, Table } from "./outputs.js";

const TONES = ["accent", "teal", "gold", "violet", "edge"];

/** Very large and very small values would not fit without an exponent. */
const formatValue = (value: number) =>
  value !== 0 && Math.abs(Math.log10(Math.abs(value))) >= 4 ? value.toExponential(1) : formatNumber(value);

export function draw(output: Output): HTMLElement {
  if (output.kind === "text") return html("pre", {}, output.text);
  if (output.kind === "table") return drawTable(output);
  return output.kind === "plot" ? drawPlot(output) : drawImage(output);
}

const caption = (...parts: string[]) =>
  html("figcaption", { class: "axis" }, ...parts.map((part) => html("span", {}, part)));

function drawTable({ dtype, shape, rows }: Table): HTMLElement {
  const headings = rows[0].map((_, col) => html("th", { scope: "col" }, `${col}`));
  const body = rows.map((row, i) => tableRow(shape.length === 1 ? "" : `${i}`, ...row));
  const table = html(
    "table",
    {},
    html("thead", {}, html("tr", {}, html("td"), ...headings)),
    html("tbody", {}, ...body),
  );
  const isWhole = rows.length * rows[0].length === shape.reduce((a, b) => a * b);
  const part = [...shape.slice(0, -2).map(() => 0), ...[`:${rows.length}`, `:${rows[0].length}`].slice(-shape.length)];
  const about = `${dtype} [${shape.join(", ")}]${isWhole ? "" : `, of which this is [${part.join(", ")}]`}`;
  return html("figure", {}, html("div", { class: "scroll" }, table), caption(about));
}

function drawPlot({ title, names, rows }: Lines): HTMLElement {
  const tones = TONES.slice(0, names.length);
  const root = html("div", { class: "plot", role: "img", "aria-label": `A plot of ${names.join(", ")}` });
  new Plot(root, { tones, formatY: formatValue, fit: true }).show(rows);
  const key = names.map((name, i) => html("li", { style: `--tone: var(--${tones[i]})` }, name));
  return html("figure", {}, html("h3", {}, title), root, html("ul", { class: "key" }, ...key));
}

function drawImage({ title, pixels, range }: Picture): HTMLElement {
  const { width, height } = pixels;
  const canvas = html("canvas", { width, height, role: "img", "aria-label": title });
  canvas.getContext("2d")?.putImageData(pixels, 0, 0);
  const about = caption(`${height} × ${width}`, range.map(formatValue).join(" to "));
  return html("figure", { class: "picture" }, html("h3", {}, title), canvas, about);
}
