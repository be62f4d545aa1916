import type { BackendInfo } from "stridewise";

const THREE_DIGITS = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

export const formatNumber = (value: number) => THREE_DIGITS.format(value).replace("-", "−");

export const formatCount = (count: number) => count.toLocaleString("en");

export const formatPercent = (part: number) => `${(100 * part).toFixed(1)}%`;

export const plural = (count: number, noun: string) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

/** The first few names, and how many more there are. */
export function formatNames(names: readonly string[], most = 8): string {
  const more = names.length > most ? ` and ${formatCount(names.length - most)} more` : "";
  return names.slice(0, most).join(", ") + more;
}

/** Joined by a no-break space. */
const withUnit = (value: number, unit: string) => `${formatNumber(value)}\u00a0${unit}`;

export function formatTime(ms: number): string {
  if (ms >= 1000) return withUnit(ms / 1000, "s");
  return ms >= 1 ? withUnit(ms, "ms") : withUnit(ms * 1000, "µs");
}

export function formatBytes(bytes: number): string {
  if (bytes < 1000) return withUnit(bytes, "B");
  return bytes < 1e6 ? withUnit(bytes / 1e3, "kB") : withUnit(bytes / 1e6, "MB");
}

/** As 0.004×, 2.0× or 110×. */
export function formatRatio(ratio: number): string {
  if (ratio >= 10) return `${formatNumber(Math.round(ratio))}×`;
  return `${ratio < 0.1 ? ratio.toPrecision(1) : ratio.toFixed(1)}×`;
}

export function formatEngine({ backend, kernels, threads, adapter }: BackendInfo): string {
  if (backend === "js") return "plain JavaScript";
  if (backend === "wasm") return `WebAssembly (${kernels}, ${plural(threads, "thread")})`;
  return adapter?.isSoftware ? "WebGPU (a software adapter)" : "WebGPU";
}

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));
