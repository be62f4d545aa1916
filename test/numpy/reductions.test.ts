import { replay } from "./replay.js";

replay("reductions");
