import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import { onThemeChange, themeValue } from "./theme.js";

export interface PlotOptions {
  readonly xLabel?: string;
  /** The name of a colour for each line. */
  readonly tones: readonly string[];
  readonly formatY: (value: number) => string;
  readonly points?: boolean;
  /** Whether the axes span just the values, and do not start from zero. */
  readonly fit?: boolean;
}

/** Lines that follow their element's size and the theme. */
export class Plot {
  readonly #plot: uPlot;
  readonly #lines: number;
  #rows: (readonly number[])[] = [];

  constructor(root: HTMLElement, { xLabel, tones, formatY, points = false, fit = false }: PlotOptions) {
    const font = `12px ${themeValue("sans")}`;
    const axis = { font, labelFont: font, stroke: () => themeValue("muted"), ticks: { show: false } };
    const grid = { stroke: () => themeValue("rule"), width: 1 };
    const lines = tones.map((tone) => {
      const stroke = () => themeValue(tone);
      return { stroke, width: 2, points: { show: points, fill: stroke, size: 6 } };
    });
    const options: uPlot.Options = {
      width: 300,
      height: 200,
      padding: [10, 14, 0, 0],
      legend: { show: false },
      cursor: { show: false },
      scales: fit
        ? { x: { time: false } }
        : { x: { time: false, range: fromZero(1, 100) }, y: { range: fromZero(1.1, 4) } },
      axes: [
        { ...axis, label: xLabel, labelSize: 18, size: 24, grid: { show: false } },
        { ...axis, grid, size: 54, values: (_, ticks) => ticks.map(formatY) },
      ],
      series: [{}, ...lines],
    };
    this.#lines = tones.length;
    this.#plot = new uPlot(options, this.#columns(), root);
    new ResizeObserver(([{ contentRect }]) => {
      if (contentRect.width > 0) this.#plot.setSize({ width: contentRect.width, height: contentRect.height });
    }).observe(root);
    onThemeChange(() => this.#plot.redraw(false, true));
  }

  /** Each row is an x, and a y for each line. */
  show(rows: readonly (readonly number[])[]): void {
    this.#rows = [...rows];
    this.#plot.setData(this.#columns());
  }

  add(row: readonly number[]): void {
    this.show([...this.#rows, row]);
  }

  #columns(): uPlot.AlignedData {
    const column = (i: number) => this.#rows.map((row) => row[i]);
    return [column(0), ...Array.from({ length: this.#lines }, (_, line) => column(line + 1))];
  }
}

function fromZero(headroom: number, whileEmpty: number): uPlot.Range.Function {
  return (_plot, _least, greatest) => [0, headroom * (greatest || whileEmpty)];
}
