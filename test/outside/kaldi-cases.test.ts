import { join } from "node:path";
import { testCases } from "../support/cases.js";

testCases(join(import.meta.dirname, "../../../shared/kaldi-cases"), ["js", "wasm"]);
