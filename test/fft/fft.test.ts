/** What NumPy's recorded answers, in test/numpy, are too small to show. */

import { expect, it } from "vitest";
import { ArgumentError, OutOfMemoryError, ShapeError } from "../../src/base/errors.js";
import { fft, fftfreq, fftn, fftshift, irfft, rfft } from "../../src/entries/fft.js";
import { CPU_ENGINES, onEngines } from "../tensor/engines.js";

onEngines({ wasm: CPU_ENGINES.wasm }, (engineOf) => {
  it.each([32768, 44100, 8209])("agrees with the direct sums at length %i, and inverts", (n) => {
    const x = engineOf().uniform([2, n], { seed: n, low: -1, dtype: "float64" });
    const spectrum = rfft(x);
    const row = x.select(0, 1).toTypedArray();
    for (const k of [0, 1, 1234, Math.floor(n / 2)]) {
      const sum = (wave) =>
        row.reduce((total, value, j) => total + value * wave((-2 * Math.PI * ((j * k) % n)) / n), 0);
      expect(spectrum.re.get(1, k)).toBeCloseTo(sum(Math.cos), 10);
      expect(spectrum.im.get(1, k)).toBeCloseTo(sum(Math.sin), 10);
    }
    expect(irfft(spectrum, { n }).sub(x).abs().max().item()).toBeLessThan(1e-14);
  });

  it("transforms int32 in float32, and shifts it as it is", () => {
    const x = engineOf().arange(4, { dtype: "int32" });
    expect(fft(x).re.toTypedArray()).toEqual(Float32Array.of(6, -2, -2, -2));
    expect(fftshift(x).toTypedArray()).toEqual(Int32Array.of(2, 3, 0, 1));
  });

  it("says what is wrong, and keeps no memory", () => {
    const [x, one] = [engineOf().ones([2, 3]), engineOf().ones([1])];
    const { liveBytes } = engineOf().memory();
    for (const [call, type, message] of [
      [() => fft([1, 2]), ArgumentError, "fft needs a tensor"],
      [() => fft({ re: x }), ArgumentError, "fft needs a tensor"],
      [() => fft({ re: x, im: one }), ShapeError, "im has [1]"],
      [() => rfft({ re: x, im: x }), ArgumentError, "needs a real tensor"],
      [() => fft(x, { n: 0 }), ArgumentError, "at least 1"],
      [() => fft(x, { n: 2 ** 40 }), OutOfMemoryError, "past the limit"],
      [() => fftfreq(engineOf(), 2e9), OutOfMemoryError, "memory"],
      [() => irfft(one), ArgumentError, "at least 1, not 0"],
      [() => fft(x, { norm: "none" }), ArgumentError, '"ortho"'],
      [() => fftn(x, { s: [2], axes: [0, 1] }), ArgumentError, "1 lengths for 2 axes"],
      [() => fftfreq(8), ArgumentError, "Expected an engine"],
    ]) {
      expect(call).toThrow(type);
      expect(call).toThrow(message);
    }
    expect(engineOf().memory().liveBytes).toBe(liveBytes);
  });
});
