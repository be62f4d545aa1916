import { replay } from "./replay.js";

replay("indexing");
