// The parts of fflate that are used. To `require` the package itself would bundle all of it, blob workers included.

export { Gunzip, unzipSync, zipSync } from "fflate";
