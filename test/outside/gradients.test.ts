/** The whole table of derivatives, which takes too long for `npm test`. */

import { vi } from "vitest";

vi.stubEnv("ROUNDS", "1");
await import("../grad/table.test.js");
vi.unstubAllEnvs();
