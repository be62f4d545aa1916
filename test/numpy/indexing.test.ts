import { REAL_ENGINES } from "../tensor/engines.js";
import { replay } from "./replay.js";

replay("indexing", {}, REAL_ENGINES);
