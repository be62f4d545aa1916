import { exercise } from "./exercise.js";

const read = async (name) => new Uint8Array(await (await fetch(`/data/${name}`)).arrayBuffer());

/** The report, or why there is none. */
export const run = (transcribe) => exercise(read, transcribe).catch((error) => ({ error: String(error) }));
