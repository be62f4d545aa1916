/**
 * The routines that only other entry points need. The tensor entry carries neither their definitions nor their kernels:
 * src/extensions/ hands both over before one is first used. Only their types may be imported from here.
 */

import { depthwise } from "./defs/depthwise.js";
import { fft } from "./defs/fft.js";
import { FACTORIZATIONS } from "./defs/linalg/index.js";
import { lstm, lstmGradient } from "./defs/lstm.js";

export const EXTENSIONS = { linalg: FACTORIZATIONS, fft: { fft }, nn: { depthwise, lstm, lstmGradient } };

type Extensions = typeof EXTENSIONS;

export type ExtensionOps = Extensions["linalg"] & Extensions["fft"] & Extensions["nn"];
