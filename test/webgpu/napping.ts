/**
 * While a result is awaited, Node's WebGPU polls on every turn of the event loop, and so takes a whole core from a
 * software adapter. A short sleep on each of those turns gives it back.
 */

import { globals } from "webgpu";

const NAP_MILLISECONDS = 0.05;
const NEVER_WOKEN = new Int32Array(new SharedArrayBuffer(4));

async function napUntil(promise) {
  let turn = setImmediate(function nap() {
    Atomics.wait(NEVER_WOKEN, 0, 0, NAP_MILLISECONDS);
    turn = setImmediate(nap);
  });
  return promise.finally(() => clearImmediate(turn));
}

const { prototype } = globals.GPUBuffer;
const { mapAsync } = prototype;
prototype.mapAsync = function (...args) {
  return napUntil(mapAsync.apply(this, args));
};
