// Once a WebAssembly memory has grown, V8 checks typed arrays for detachment, which slows loops by up to 40% on Node 20.
// A program without WebAssembly would not pay that, so the loops run in a worker that has none.

/** The function of loops.js that `loop` names, called on copies of `args`. */
export async function handWritten({ startLoopWorker, defer }, name, loop, ...args) {
  const { ask, terminate } = startLoopWorker();
  defer(terminate);
  await ask({ kind: "load", loop, args });
  const time = (repeats) => ask({ kind: "time", repeats });
  return { name, time, run: () => time(1), read: () => ask({ kind: "read" }) };
}
