/** What PyTorch's recorded answers, in test/numpy, cannot show. */

import { expect, it } from "vitest";
import { ArgumentError, LimitError, ShapeError } from "../../src/base/errors.js";
import * as nn from "../../src/entries/nn.js";
import { CPU_ENGINES, checkedEngine, expectValues, onEngines } from "../tensor/engines.js";

onEngines({ wasm: CPU_ENGINES.wasm }, (engineOf) => {
  const normal = (...shape) => engineOf().normal(shape, { seed: shape.length + shape[0] });
  const integers = (values) => engineOf().tensor(values, { dtype: "int32" });

  it.each([
    [[2, 65, 27, 5], [67, 65, 3, 3], { padding: 1 }],
    [[1, 64, 18, 19], [64, 64, 3, 2], { dilation: [1, 3] }],
    [[3, 64, 85], [72, 64, 3], { padding: 2 }],
  ])("keeps Winograd's shortcut near the float64 sums, for %j by %j", (inputShape, weightShape, options) => {
    const [x, weight, bias] = [normal(...inputShape), normal(...weightShape), normal(weightShape[0])];
    const conv = x.rank === 3 ? nn.conv1d : nn.conv2d;
    const exact = conv(x.cast("float64"), weight, { ...options, bias });
    const error = conv(x, weight, { ...options, bias }).sub(exact);
    expect(error.abs().max().item()).toBeLessThan(3e-6 * exact.abs().max().item());
  });

  it.each([Number.NaN, Infinity, 1e30])("keeps %d to the windows that hold it", (outlier) => {
    const [x, weight] = [normal(64, 16, 16), normal(64, 64, 3, 3)];
    const clean = nn.conv2d(x, weight, { padding: 1 });
    for (const row of [4, 5]) {
      const spoilt = x.clone();
      spoilt.set(0, row, 8, outlier);
      const [rows, columns] = nn.conv2d(spoilt, weight, { padding: 1 }).notEqual(clean).any({ axis: 0 }).nonzero();
      expect(rows.uniqueValues().toArray()).toEqual([row - 1, row, row + 1]);
      expect(columns.uniqueValues().toArray()).toEqual([7, 8, 9]);
    }
  });

  it("takes no shortcut on a strict engine, compiled or not", async () => {
    using engine = await checkedEngine({ backend: "wasm", strict: true });
    const x = engine.ones([64, 16, 16]);
    x.set(0, 5, 8, Infinity);
    const conv = (image) => nn.conv2d(image, engine.ones([64, 64, 3, 3]), { padding: 1 });
    for (const run of [conv, engine.compile(conv)]) await expectValues(run(x).isInf().sum(), 64 * 9);
  });

  it("adds up a long filter as a product with its windows does", () => {
    const [x, weight] = [normal(1, 700), normal(1, 1, 300)];
    const exact = x
      .cast("float64")
      .unfold(1, 300, 7)
      .matmul(weight.reshape([300]));
    expect(nn.conv1d(x, weight, { stride: 7 }).sub(exact).abs().max().item()).toBeLessThan(2e-5);
  });

  it("takes a packed weight in linear, of the input's dtype", () => {
    const [x, weight, bias] = [normal(2, 3, 5), normal(4, 5), normal(4)];
    expect(nn.linear(x, weight.t().pack(), { bias }).toArray()).toEqual(nn.linear(x, weight, { bias }).toArray());
    expect(() => nn.linear(x.cast("float64"), weight.t().pack())).toThrow("cannot use float32 packed weights");
  });

  it("gives zeros for a query that sees no key", async () => {
    const [q, v] = [normal(2, 3), engineOf().tensor([[5], [7]])];
    await expectValues(nn.attention(q, q, v, { mask: integers([0, 1]), causal: true }), [[0], [7]]);
    await expectValues(nn.attention(q, q.narrow(0, 0, 0), v.narrow(0, 0, 0)), [[0], [0]]);
  });

  it("normalises equal values to zero, and loses nothing to a large mean", async () => {
    await expectValues(nn.layerNorm(engineOf().full([3], 1000)), [0, 0, 0]);
    await expectValues(nn.layerNorm(engineOf().tensor([1e6 - 1, 1e6 + 1]), { eps: 0 }), [-1, 1]);
  });

  it("drops the share asked for, by a seed that is a number or a tensor", () => {
    const ones = engineOf().ones([10000]);
    const dropped = (seed, p = 0.2) => nn.dropout(ones, p, { seed }).toArray();
    expect(new Set(dropped(1))).toEqual(new Set([0, 1.25]));
    expect(Math.abs(dropped(1).filter((value) => value === 0).length - 2000)).toBeLessThan(150);
    expect(dropped(integers(-5))).toEqual(dropped(-5));
    for (const other of [2, 2 ** 32 + 1]) expect(dropped(other)).not.toEqual(dropped(1));
    expect(new Set(dropped(1, 1))).toEqual(new Set([0]));
    expect(nn.dropout(ones, 0.5, { seed: 1, training: false }).toArray()).toEqual(ones.toArray());
  });

  it("writes to an out that is strided, or is the input", () => {
    const [x, weight] = [normal(4, 4), normal(4, 4).exp()];
    for (const layer of [
      (x, o) => nn.linear(x, weight, o),
      nn.layerNorm,
      nn.mish,
      (x, o) => nn.attention(x, x, x, o),
    ]) {
      const [copy, strided] = [x.clone(), x.clone().t()];
      expect(layer(copy, { out: copy })).toBe(copy);
      expect(copy.toArray()).toEqual(layer(x).toArray());
      expect(layer(x, { out: strided }).toArray()).toEqual(copy.toArray());
    }
  });

  it("says what is wrong, and keeps no memory", () => {
    const [x, weight, matrix] = [normal(1, 4, 5, 5), normal(2, 4, 3, 3), normal(2, 3)];
    const [bad, floats] = [integers([0, -1]), normal(2)];
    const { liveBytes } = engineOf().memory();
    for (const [call, type, message] of [
      [() => nn.gelu([1]), ArgumentError, "gelu needs a tensor"],
      [() => nn.gelu(x, { approximate: true }), ArgumentError, '"none", "tanh"'],
      [() => nn.conv2d(x), ArgumentError, "conv2d needs a tensor"],
      [() => nn.conv2d(x, weight, floats), ArgumentError, "takes its options as"],
      [() => nn.conv2d(x, weight, { groups: 2 }), ShapeError, "in is 4 and groups is 2"],
      [() => nn.conv2d(x, weight, { dilation: 3 }), ShapeError, "spans 7"],
      [() => nn.conv2d(x, weight, { stride: 2, padding: "same" }), ArgumentError, "stride of 1"],
      [() => nn.conv2d(x, weight, { stride: [1] }), ArgumentError, "array of 2"],
      [() => nn.conv1d(x, weight), ShapeError, "channels, length"],
      [() => nn.maxPool2d(x, 2, { padding: 2 }), ArgumentError, "from 0 to 1"],
      [() => nn.interpolate(x, {}), ArgumentError, "either size or scaleFactor"],
      [() => nn.interpolate(x, { size: 2 ** 30 }), Error, "past the limit"],
      [() => nn.adaptiveAvgPool1d(matrix, 1e6), LimitError, "at most 32768"],
      [() => nn.layerNorm(x, { weight: floats }), ShapeError, "must be [5]"],
      [() => nn.groupNorm(x, 3), ShapeError, "multiple of 3"],
      [() => nn.batchNorm(x, {}), ArgumentError, "runningMean"],
      [() => nn.embedding(bad, matrix), ArgumentError, "holds -1"],
      [() => nn.embedding(floats, matrix), ArgumentError, "must be int32"],
      [() => nn.crossEntropy(matrix, bad), ArgumentError, "holds -1"],
      [() => nn.crossEntropy(matrix, floats), ShapeError, "int32 classes of [2]"],
      [() => nn.dropout(x, 0.5, { seed: 0.5 }), ArgumentError, "seed"],
      [() => nn.attention(x, weight, weight), ShapeError, "[2, 4, 3, 3]"],
      [() => nn.attention(x, x, x, { mask: matrix }), ShapeError, "does not broadcast"],
    ]) {
      expect(call).toThrow(type);
      expect(call).toThrow(message);
    }
    expect(engineOf().memory().liveBytes).toBe(liveBytes);
  });
});
