/** For tests that write ops by hand: importing this makes every extension's routines known. */

import { useFft } from "../../src/extensions/fft.js";
import { useLinalg } from "../../src/extensions/linalg.js";
import { useNn } from "../../src/extensions/nn.js";

for (const use of [useLinalg, useFft, useNn]) use();
