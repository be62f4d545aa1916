import { find, html, onSubmit, showFigures } from "../shell/dom.js";
import { formatCount, formatNumber, formatPercent } from "../shell/format.js";
import { Job } from "../shell/job.js";
import { Plot } from "../shell/plot.js";
import { onThemeChange, themeValue } from "../shell/theme.js";
import type { MoonsProgress } from "./moons-task.js";
import { PLANE } from "./plane.js";

/** The colour of each class. */
const TONES = ["teal", "accent"];

const canvas = find("boundary", HTMLCanvasElement);
const plot = new Plot(find("moons-loss", HTMLElement), { xLabel: "Step", tones: ["accent"], formatY: formatNumber });

let latest: MoonsProgress | undefined;

const job = new Job("trainMoons", {
  status: find("moons-status", HTMLElement),
  results: find("moons-results", HTMLElement),
  running: "Training…",
  onProgress(progress) {
    latest = progress;
    plot.add([progress.steps, progress.loss]);
    show();
  },
  onResult: ({ accuracy }) => `Done: ${formatPercent(accuracy)} right on new points.`,
});

function show(): void {
  showFigures(find("moons-figures", HTMLElement), [
    ["Step", formatCount(latest?.steps ?? 0)],
    ["Loss", latest?.loss.toFixed(3) ?? "–"],
    ["Accuracy", latest ? formatPercent(latest.accuracy) : "–", "on new points"],
  ]);
  if (latest) draw(latest);
}

function draw({ field, points }: MoonsProgress): void {
  const context = canvas.getContext("2d") as CanvasRenderingContext2D;
  const { width, height } = canvas;
  context.clearRect(0, 0, width, height);
  context.drawImage(paintField(field), 0, 0, width, height);
  const colours = TONES.map(themeValue);
  context.strokeStyle = themeValue("surface");
  context.lineWidth = 2;
  for (let i = 0; i < points.length / 2; i++) {
    const [x, y] = [width * (0.5 + points[2 * i] / PLANE.width), height * (0.5 - points[2 * i + 1] / PLANE.height)];
    context.fillStyle = colours[i % 2];
    context.beginPath();
    // The classes differ in shape too, for those who cannot tell the colours apart.
    if (i % 2 === 0) context.arc(x, y, 8, 0, 2 * Math.PI);
    else context.rect(x - 7, y - 7, 14, 14);
    context.fill();
    context.stroke();
  }
}

/** Each class's colour, fading to nothing at the boundary. */
function paintField(field: Float32Array): HTMLCanvasElement {
  const { columns, rows } = PLANE;
  const channels = TONES.map(themeValue).map((hex) =>
    [1, 3, 5].map((at) => Number.parseInt(hex.slice(at, at + 2), 16)),
  );
  const image = new ImageData(columns, rows);
  for (const [i, probability] of field.entries()) {
    image.data.set(channels[probability > 0.5 ? 1 : 0], 4 * i);
    image.data[4 * i + 3] = 130 * Math.abs(probability - 0.5);
  }
  const small = html("canvas", { width: columns, height: rows });
  small.getContext("2d")?.putImageData(image, 0, 0);
  return small;
}

function train(): void {
  const [units, noise] = ["units", "noise"].map((id) => Number(find(id, HTMLSelectElement).value));
  plot.show([]);
  job.start({ units, noise });
}

const form = find("moons-form", HTMLFormElement);
onSubmit(form, train);
form.addEventListener("change", train);
onThemeChange(show);
show();
train();
