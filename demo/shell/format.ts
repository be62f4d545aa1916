import type { BackendInfo } from "stridewise";

const THREE_DIGITS = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

export const formatNumber = (value: number) => THREE_DIGITS.format(value).replace("-", "−");

export const formatCount = (count: number) => count.toLocaleString("en");

export const formatPercent = (part: number) => `${(100 * part).toFixed(1)}%`;

export const plural = (count: number, noun: string) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

export function formatTime(ms: number): string {
  if (ms >= 1000) return `${formatNumber(ms / 1000)} s`;
  return ms >= 1 ? `${formatNumber(ms)} ms` : `${formatNumber(ms * 1000)} µs`;
}

export function formatBytes(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 1e6 ? `${formatNumber(bytes / 1e3)} kB` : `${formatNumber(bytes / 1e6)} MB`;
}

export function formatEngine({ backend, kernels, threads, adapter }: BackendInfo): string {
  if (backend === "js") return "plain JavaScript";
  if (backend === "wasm") return `WebAssembly (${kernels}, ${plural(threads, "thread")})`;
  return adapter?.isSoftware ? "WebGPU (a software adapter)" : "WebGPU";
}

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));
