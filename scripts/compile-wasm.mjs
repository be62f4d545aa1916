// A worker of build-wasm.mjs: it compiles one target of asconfig.json, and posts the binary.

import { parentPort, workerData } from "node:worker_threads";
import * as asc from "assemblyscript/asc";
import binaryen from "assemblyscript/binaryen";

/**
 * Makes each vector constant an immutable global. The V8 of Node 24 builds a constant anew at each use, in three
 * instructions, which halves the speed of exp and its relatives. A global is one load. Zeros cost nothing.
 */
function withConstantsAsGlobals(text) {
  const names = new Map();
  const code = text.replace(/v128\.const i32x4((?: 0x\w{8}){4})/g, (constant, words) => {
    if (words === " 0x00000000".repeat(4)) return constant;
    if (!names.has(words)) names.set(words, `$vector${names.size}`);
    return `global.get ${names.get(words)}`;
  });
  const globals = Array.from(names, ([words, name]) => `(global ${name} v128 (v128.const i32x4${words}))`);
  return `${code.slice(0, code.lastIndexOf(")"))}${globals.join("\n")})`;
}

const { folder, target, isStateless } = workerData;
let text;
const { error } = await asc.main([`${folder}/index.ts`, "--target", target, "--textFile", "text.wat"], {
  stderr: process.stderr,
  writeFile: (_, contents) => {
    text = contents;
  },
});
if (error) throw new Error(`${target}: ${error.message}`);
// Each thread's instance would write static data again, over memory that is in use.
if (isStateless && /^ \(data /m.test(text)) {
  throw new Error(`${target}: the kernels have static data, such as a string or one of Math's tables`);
}
parentPort.postMessage(binaryen.parseText(withConstantsAsGlobals(text)).emitBinary());
