/**
 * The routines that only one entry point needs. The tensor entry carries neither their definitions nor their kernels:
 * src/extensions/ hands both over before one is first used. Only their types may be imported from here.
 */

import { depthwise } from "./defs/depthwise.js";
import { fft } from "./defs/fft.js";
import { FACTORIZATIONS } from "./defs/linalg/index.js";

export const EXTENSIONS = { linalg: FACTORIZATIONS, fft: { fft }, nn: { depthwise } };

type Extensions = typeof EXTENSIONS;

export type ExtensionOps = Extensions["linalg"] & Extensions["fft"] & Extensions["nn"];
