import { replay } from "./replay.js";

replay("products");
