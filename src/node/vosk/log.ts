import { checkNumber } from "../../base/checks.js";

let logLevel = 0;

/** Below 0, no warnings are printed. Nothing else ever is. */
export function setLogLevel(level: number): void {
  logLevel = checkNumber("The log level", level);
}

export function warn(message: string): void {
  if (logLevel >= 0) console.warn(`WARNING (stridewise/vosk) ${message}`);
}
