import { useFft } from "../../src/extensions/fft.js";
import { useLinalg } from "../../src/extensions/linalg.js";
import { useNn } from "../../src/extensions/nn.js";

/** For tests that write ops by hand: makes every extension's routines known. */
export function useExtensions() {
  for (const use of [useLinalg, useFft, useNn]) use();
}
