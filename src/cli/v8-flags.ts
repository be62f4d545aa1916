/** Settings of V8 that hold for the whole process, and so are for the command line and not the library. */

import { setFlagsFromString } from "node:v8";

/** V8 prints a complaint about a flag that it does not know, so each is set only where it is known to exist. */
const NODE_VERSION = Number.parseInt(process.versions.node, 10);

/**
 * Compiling a network runs hundreds of functions often, and then never again. Node 20 would optimise them all, which
 * does harm if the kernels need every core. Later versions have a cheaper tier for such code, and no such flag.
 */
export function optimiseOnlyHotCode(): void {
  if (NODE_VERSION === 20) setFlagsFromString("--interrupt-budget=4000000");
}

/** Recognition makes only short-lived objects, for which V8 would grow each thread's young heap to 32 MB or more. */
export function keepYoungHeapSmall(): void {
  if (NODE_VERSION <= 24) setFlagsFromString("--semi-space-growth-factor=1");
}
