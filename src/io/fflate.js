// The parts of fflate that are used. Only these end up in the bundle.

export { Gunzip, unzipSync, zipSync } from "fflate";
