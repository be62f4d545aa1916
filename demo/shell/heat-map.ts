import type { FloatArray, HostMatrix } from "stridewise";
import { html } from "./dom.js";
import { formatNumber, plural } from "./format.js";

/** From low to high. Lightness rises all the way, so the picture also reads without colour. */
const RAMP = ["#10141f", "#14424e", "#6b4a5c", "#d9542b", "#f3a94e", "#fdf3d0"];
const LEVELS = 256;

/** A larger matrix is shown by the greatest value under each pixel. */
const MAX_WIDTH = 1600;
const MAX_HEIGHT = 400;

/** The fraction of the values at each end that the colours leave out, so that a few outliers do not flatten the rest. */
const CLIPPED = 0.005;

/** Draws a matrix with time, its rows, running to the right. `column` is what to call one of its columns. */
export function showHeatMap(root: HTMLElement, matrix: HostMatrix<FloatArray>, column: string): void {
  const { rows, cols } = matrix;
  const size = rows === 0 ? "No frames" : `${plural(rows, "frame")} across, ${plural(cols, column)} upward`;
  const canvas = html("canvas", { role: "img", "aria-label": `A heat map: ${size}` });
  const caption = html("figcaption", { class: "axis" }, html("span", {}, size));
  root.replaceChildren(canvas, caption);
  if (rows === 0) return;

  const { width, height, values } = shrink(matrix);
  const sorted = values.filter(Number.isFinite).sort();
  const [low, high] = [CLIPPED, 1 - CLIPPED].map((part) => sorted[Math.floor(part * sorted.length)] ?? 0);
  const { ramp, colours } = drawRamp();
  const pixels = Uint32Array.from(values, (value) => {
    const level = Math.round(((LEVELS - 1) * (value - low)) / (high - low || 1));
    return colours[Math.max(0, Math.min(LEVELS - 1, level))];
  });
  Object.assign(canvas, { width, height });
  canvas.getContext("2d")?.putImageData(new ImageData(new Uint8ClampedArray(pixels.buffer), width), 0, 0);
  caption.append(html("span", {}, formatNumber(low), ramp, formatNumber(high)));
}

function shrink({ rows, cols, data }: HostMatrix<FloatArray>) {
  const [width, height] = [Math.min(rows, MAX_WIDTH), Math.min(cols, MAX_HEIGHT)];
  const values = new Float32Array(width * height).fill(-Infinity);
  for (let row = 0; row < rows; row++) {
    const x = Math.floor((row * width) / rows);
    for (let col = 0; col < cols; col++) {
      const pixel = (height - 1 - Math.floor((col * height) / cols)) * width + x;
      values[pixel] = Math.max(values[pixel], data[row * cols + col]);
    }
  }
  return { width, height, values };
}

/** Draws the legend's colour ramp. Its pixels are also the table in which colours are looked up. */
function drawRamp() {
  const ramp = html("canvas", { width: LEVELS, height: 1, "aria-label": "to", role: "img" });
  const context = ramp.getContext("2d") as CanvasRenderingContext2D;
  const gradient = context.createLinearGradient(0, 0, LEVELS, 0);
  for (const [i, colour] of RAMP.entries()) gradient.addColorStop(i / (RAMP.length - 1), colour);
  context.fillStyle = gradient;
  context.fillRect(0, 0, LEVELS, 1);
  return { ramp, colours: new Uint32Array(context.getImageData(0, 0, LEVELS, 1).data.buffer) };
}
