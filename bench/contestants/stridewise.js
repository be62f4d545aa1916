// Our side of the kernel rows, with the same methods as each peer.

/** A contestant whose `run` makes a new tensor. */
export const allocating = (name, run) => ({ name, run, release: (out) => out.dispose(), read: (out) => out.read() });

/** A contestant whose `run` writes into a tensor that it keeps, and returns it. */
export const inPlace = (name, run) => ({ name, run, read: (out) => out.read() });

/** Reading one element waits for all the work before it, without timing the transfer of the rest. */
export async function finished(out) {
  await out.narrow(0, 0, 1).narrow(1, 0, 1).read();
  return out;
}

export function stridewise(engine, name = "stridewise") {
  const settle = engine.info.backend === "webgpu" ? finished : (out) => out;
  const contestant = (inputs, compute) => {
    const [a, b] = inputs.map((input) => engine.tensor(input));
    return allocating(name, () => settle(compute(a, b)));
  };
  return {
    matmul: (...inputs) => contestant(inputs, (a, b) => a.matmul(b)),
    softmax: (input) => contestant([input], (x) => x.softmax({ axis: 1 })),
    logSoftmax: (input) => contestant([input], (x) => x.logSoftmax({ axis: 1 })),
  };
}
