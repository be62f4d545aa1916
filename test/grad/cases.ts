// biome-ignore-all lint/performance/noDynamicNamespaceImportAccess: cases are made by name

/**
 * A function for every public call that has a derivative. A case is `[shapes, fn]`, and the first word of its name is the
 * call. `fn` gets tensors of those shapes, with values from 0.1 to 0.9, and then the engine.
 */

import * as fft from "../../src/entries/fft.js";
import * as linalg from "../../src/entries/linalg.js";
import * as nn from "../../src/entries/nn.js";

const M = [3, 4];
const IMAGES = [2, 2, 5, 6];
const SQUARES = [2, 3, 3];

const each = (names, make) => Object.fromEntries(names.split(" ").map((name) => [name, make(name)]));
const int32 = (engine, values) => engine.tensor(values, { dtype: "int32" });
const signed = (x) => x.sub(0.5).mul(8);
const regular = (a, engine) => a.add(engine.eye(a.shape.at(-1), { dtype: a.dtype }).mul(3));
// biome-ignore format: pairs
const PAIRS = [[1, 2], [0, 0], [1, 2]];

// biome-ignore format: a table
const TENSOR = {
  ...each("sqrt exp expm1 log log1p log2 log10 sin cos tan asin acos atan sinh cosh tanh asinh atanh sigmoid erf reciprocal square", (name) => [[M], (x) => x[name]()]),
  ...each("neg abs relu floor ceil trunc round sign flatten tril triu clone t softmax logSoftmax diff sort median flip unstack", (name) => [[M], (x) => signed(x)[name]()]),
  ...each("add sub mul div floorDivide remainder pow minimum maximum hypot logAddExp atan2", (name) => [[[3, 1], [4]], (a, b) => a[name](b)]),
  ...each("sum mean variance std prod logSumExp norm min max", (name) => [[[2, 3, 4]], (x) => [x[name](), x[name]({ axis: [0, 2], keepDims: true })]]),
  acosh: [[M], (x) => x.add(1).acosh()],
  copysign: [[M, M], (a, b) => signed(a).copysign(signed(b))],
  nextafter: [[M], (x) => x.nextafter(2)],
  clamp: [[M, M, M], (x, a, b) => x.clamp(a.mul(0.6), b.add(0.2))],
  replace: [[M], (x) => x.replace(0, 1)],
  "norm with p": [[M], (x) => [1, 3, Infinity].map((p) => signed(x).norm({ p, axis: 1 }))],
  ...each("cumsum cumprod", (name) => [[M], (x) => signed(x)[name]({ axis: 1 })]),
  "cumprod and prod at zeros": [[[2, 7]], (x, e) => { const y = x.mul(e.tensor([1, 0, 1, 1, 1, 0, 1])); return [y.cumprod({ axis: 1 }), y.narrow(1, 0, 4).prod({ axis: 1 })]; }],
  "cumsum down the columns": [[M], (x) => x.cumsum({ axis: 0, includeInitial: true })],
  "softmax in place, by columns": [[M], (x) => { const y = x.exp(); return y.softmax({ axis: 0, out: y }); }],
  dot: [[M, [4], [3]], (a, b, c) => [b.dot(b), a.dot(b, { axis: 1, alpha: 2, beta: 3, out: c.exp() })]],
  matmul: [[M, [4, 5]], (a, b) => [a.matmul(b), a.t().matmul(a)]],
  "matmul of vectors": [[M, [3], [4]], (a, u, v) => [u.matmul(a), a.matmul(v), v.matmul(v)]],
  "matmul of batches that broadcast": [[[2, 1, 9, 8], [3, 8, 9], [9, 8]], (a, b, c) => [a.matmul(b), c.matmul(b), b.matmul(c)]],
  "matmul with alpha and beta": [[M, [4, 3], [3, 3]], (a, b, c) => a.matmul(b, { alpha: 2, beta: -3, out: c.sin().t() })],
  pack: [[[2, 3, 4], [4, 11]], (a, b) => [a.matmul(b.pack()), a.narrow(1, 0, 2).matmul(b.pack())]],

  contiguous: [[M], (x) => x.t().contiguous()],
  narrow: [[M], (x) => [x.narrow(1, 0, 3), x.narrow(1, 1, 3), x.narrow(1, 1, 0).sum()]],
  select: [[M], (x) => x.select(1, 2)],
  slice: [[M], (x) => x.flip().slice(1, 0, 4, 2)],
  transpose: [[M], (x) => x.transpose(0, 1)],
  permute: [[[2, 3, 4]], (x) => x.permute([2, 0, 1]).exp()],
  moveAxis: [[[2, 3, 4]], (x) => x.moveAxis(0, 2)],
  reshape: [[M], (x) => x.reshape([2, 6]).exp()],
  squeeze: [[[3, 1]], (x) => x.squeeze()],
  unsqueeze: [[M], (x) => x.unsqueeze(1)],
  expand: [[[3, 1]], (x) => [x.expand([2, 3, 4]).exp(), x.expand(M).matmul(x.t().expand([4, 3])), x.expand(M).softmax()]],
  diagonal: [[M], (x) => x.diagonal(1)],
  unfold: [[[9], [5, 6]], (v, x) => [v.unfold(0, 4, 1).matmul(v.unfold(0, 3, 2)), x.unfold(0, 3, 1).unfold(1, 3, 2).exp()]],
  split: [[M], (x) => x.split([1, 3], { axis: 1 })],
  pad: [[M], (x) => ["constant", "edge", "reflect", "wrap"].map((mode) => x.pad([[1, 2], [5, 0]], { mode }))],
  roll: [[M], (x) => x.roll(1, { axis: 1 })],
  tile: [[M], (x) => x.tile([2, 2])],
  repeat: [[M], (x) => [x.repeat(2, { axis: 1 }), x.repeat([2, 0, 1], { axis: 0 })]],

  "mul in place": [[M], (x) => { const y = x.exp(); y.mul(y, { out: y }); return y.sin({ out: y }); }],
  "add to overlapping parts": [[[6]], (x) => { const y = x.exp(); y.narrow(0, 0, 4).mul(y.narrow(0, 2, 4), { out: y.narrow(0, 1, 4) }); return y; }],
  copyFrom: [[M, [3]], (x, v) => { const y = x.tanh(); const before = y.square(); y.select(1, 1).copyFrom(v); return [before, y.square()]; }],
  "copyFrom in a recurrence": [[[4], [4, 4]], (v, w, e) => { const h = e.zeros(M, { dtype: v.dtype }); for (let i = 0; i < 6; i++) h.select(0, i % 3).copyFrom(w.matmul(h.select(0, (i + 2) % 3)).add(v).sin()); return h; }],
  "copyFrom after the last use": [[M], (x) => { const y = x.exp(); const used = y.square(); y.select(0, 1).copyFrom(x.select(0, 0)); return used; }],
  fill: [[M], (x) => { const y = x.exp(); y.select(0, 1).fill(2); return y; }],
  set: [[M], (x) => x.exp().set(1, 2, 5)],
  swap: [[M, [2]], (a, b) => { const [x, y] = [a.exp(), b.sin()]; x.swap(y); return [x, y]; }],
  resize: [[M], (x) => x.exp().resize([2, 5], { contents: "keep" })],

  take: [[M], (x, e) => [x.take([2, 0, 2], { axis: 0 }), x.flip().slice(1, 0, 4, 2).take(int32(e, [1, 1, -2]), { axis: 1 })]],
  takeAlongAxis: [[M], (x) => x.takeAlongAxis(x.argsort(), { axis: 1 })],
  gather: [[M], (x) => x.gather([[0, 2, 0], [1, 3, 1]])],
  pick: [[M], (x, e) => [x.pick([3, -1, 0]), x.t().pick(int32(e, [2, 0, 0, 1]))]],
  put: [[M, M], (x, v) => [false, true].map((accumulate) => x.exp().put([2, 0, 2], v, { axis: 0, accumulate }))],
  putAlongAxis: [[M, [3, 2]], (x, v) => x.exp().putAlongAxis([[1, 1], [0, 3], [2, 1]], v, { axis: 1 })],
  scatter: [[M, [3]], (x, v) => x.exp().scatter([[0, 2, 0], [1, 3, 1]], v)],
  maskedFill: [[M, []], (x, v) => x.maskedFill(x.less(0.5), v)],
  topk: [[M, [40]], (x, v) => [x.topk(2, { axis: 0 }).values, v.topk(20).values]],
  bincount: [[[3]], (weights, e) => int32(e, [2, 0, 2]).bincount({ weights, length: 4 })],
  quantile: [[M], (x) => x.quantile([0.2, 0.9], { axis: 1 })],
  ...each("copyRows addRows", (name) => [[M, M], (x, y, e) => [[2, -1, 2], int32(e, [1, 1, -1])].map((rows) => x.exp()[name](y, rows))]),
  ...each("copyCols addCols", (name) => [[M, M], (x, y) => x.exp()[name](y, [3, 0, -1, 0])]),
  ...each("copyRowsMulti addRowsMulti", (name) => [[M, M, M], (x, y, z) => x.exp()[name]([y, z], PAIRS)]),
  ...each("copyToRowsMulti addToRowsMulti", (name) => [[M, M, M], (x, y, z) => { const targets = [y.exp(), z.exp()]; x[name](targets, PAIRS); return targets; }]),
  addRowRanges: [[M, M], (x, y) => x.exp().addRowRanges(y, [[0, 3], [1, 1], [1, 3]], { alpha: 2 })],
  sumColumnRanges: [[[3, 2], M], (x, y) => x.exp().sumColumnRanges(y, [[0, 3], [2, 4]])],

  ...each("concat stack vstack hstack", (name) => [[M, M], (a, b, e) => e[name]([a, b, a])]),
  tensor: [[M], (x, e) => e.tensor(x)],
  meshgrid: [[[2], [3]], (a, b, e) => e.meshgrid([a, b])],
  broadcastArrays: [[[3, 1], [4]], (a, b, e) => e.broadcastArrays([a, b])],
  einsum: [[SQUARES, M], (a, b, e) => [e.einsum("bij,jk->kib", a, b), e.einsum("bii->b", a)]],
  where: [[M, [4]], (a, b, e) => e.where(a.less(0.5), a.exp(), b)],
  ...each("symmetric triangular", (name) => [[[3, 3], M], (a, b, e) => [e[name](a).matmul(b), e[name](a).toDense(), e[name](a).diagonal()]]),
};

// biome-ignore format: a table
const NETWORKS = {
  ...each("gelu silu softplus logSigmoid mish leakyRelu elu hardSigmoid hardSwish", (name) => [[M], (x) => nn[name](signed(x))]),
  "gelu by tanh": [[M], (x) => nn.gelu(signed(x), { approximate: "tanh" })],
  linear: [[[2, 3, 4], [5, 4], [5]], (x, w, bias) => nn.linear(x, w, { bias })],
  embedding: [[M], (w, e) => nn.embedding(int32(e, [[2, 0], [2, 2]]), w)],
  dropout: [[M], (x) => nn.dropout(x, 0.4, { seed: 1 })],
  ...each("layerNorm rmsNorm", (name) => [[M, [4], [4]], (x, weight, bias) => nn[name](x, name === "rmsNorm" ? { weight } : { weight, bias })]),
  groupNorm: [[[2, 4, 3], [4], [4]], (x, weight, bias) => nn.groupNorm(x, 2, { weight, bias })],
  batchNorm: [[[3, 2, 2], [2], [2]], (x, weight, bias, e) => [false, true].map((training) => nn.batchNorm(x, { weight, bias, training, runningMean: e.zerosLike(bias), runningVar: e.onesLike(bias) }))],
  attention: [[[2, 4, 3, 2], [2, 2, 5, 2], [2, 2, 5, 3], [3, 5]], (q, k, v, bias, e) => [nn.attention(q, k, v, { causal: true }), nn.attention(q, k, v, { bias, mask: int32(e, [[1], [0], [1]]) })]],
  crossEntropy: [[M, M], (x, p, e) => [nn.crossEntropy(x, p), nn.crossEntropy(x, int32(e, [3, -100, 0]), { weight: p.select(0, 0), labelSmoothing: 0.1 })]],
  interpolate: [[[1, 2, 3, 4]], (x) => ["nearest", "bicubic"].map((mode) => nn.interpolate(x, { size: [5, 3], mode }))],
  conv1d: [[[2, 2, 7], [3, 2, 3], [3]], (x, w, bias) => nn.conv1d(x, w, { bias, padding: 2, dilation: 2 })],
  "conv1d by dots": [[[1, 1, 262], [1, 1, 260]], (x, w) => nn.conv1d(x, w)],
  conv2d: [[IMAGES, [3, 2, 2, 3], [3]], (x, w, bias) => nn.conv2d(x, w, { bias, padding: 1, stride: [1, 2] })],
  "conv2d by taps": [[[2, 32, 4, 5], [4, 16, 2, 2]], (x, w) => nn.conv2d(x, w, { groups: 2, padding: 1 })],
  "conv2d of many channels": [[[1, 64, 7, 53], [64, 64, 3, 2]], (x, w) => nn.conv2d(x, w)],
  "conv2d of single channels": [[IMAGES, [4, 1, 2, 2], [4]], (x, w, bias) => nn.conv2d(x, w, { bias, groups: 2, stride: [2, 1] })],
  convTranspose1d: [[[2, 2, 4], [2, 3, 3]], (x, w) => nn.convTranspose1d(x, w, { stride: 2, padding: 1 })],
  convTranspose2d: [[[1, 2, 2, 3], [2, 2, 2, 2], [2]], (x, w, bias) => nn.convTranspose2d(x, w, { bias })],
  ...each("maxPool1d avgPool1d", (name) => [[[1, 2, 13]], (x) => nn[name](x, 7, { stride: 2, padding: 1 })]),
  ...each("maxPool2d avgPool2d", (name) => [[IMAGES], (x) => [nn[name](x, 2), nn[name](x, 3, { stride: 2, padding: 1 })]]),
  ...each("adaptiveMaxPool1d adaptiveAvgPool1d", (name) => [[[1, 2, 7]], (x) => nn[name](x, 3)]),
  ...each("adaptiveMaxPool2d adaptiveAvgPool2d", (name) => [[IMAGES], (x) => nn[name](x, [2, 3])]),
};

// biome-ignore format: a table
const TRANSFORMS = {
  ...each("fft ifft irfft hfft fftn ifftn irfftn fftshift ifftshift", (name) => [[M, M], (re, im) => fft[name]({ re, im })]),
  ...each("rfft ihfft rfftn", (name) => [[[2, 8]], (x) => [8, 5, 2].map((n) => fft[name](x.narrow(1, 0, n)))]),
  "fft of a prime length": [[[211]], (x) => fft.fft(x)],
};

// biome-ignore format: a table
export const FACTORIZATIONS = {
  solve: [[SQUARES, [2, 3, 2], [3]], (a, b, v, e) => [linalg.solve(regular(a, e), b), linalg.solve(regular(a, e), v), linalg.solve(regular(a, e).select(0, 1), b)]],
  solveTriangular: [[SQUARES, M], (a, b, e) => [{}, { upper: true, unitDiagonal: true }].map((options) => linalg.solveTriangular(regular(a, e), b, options))],
  ...each("inv det slogdet", (name) => [[SQUARES], (a, e) => linalg[name](regular(a, e))]),
  ...each("cholesky eigh eigvalsh", (name) => [[SQUARES], (a, e) => [false, true].map((upper) => linalg[name](regular(a, e), { upper }))]),
  ...each("qr svd svdvals pinv", (name) => [[[2, 3, 4]], (a) => [a, a.transpose(1, 2), a.narrow(2, 0, 3)].map((it) => linalg[name](signed(it)))]),
  "pinv that drops a value": [[M], (a) => [a, a.t()].map((it) => linalg.pinv(it, { rtol: 0.3 }))],
  "pinv with a batch of tolerances": [[M], (a, e) => linalg.pinv(a, { rtol: e.tensor([0, 0.3]) })],
  "lstsq of batches that broadcast": [[[2, 1, 3, 2], [2, 3, 1]], (a, b) => linalg.lstsq(signed(a), b)],
  lstsq: [[[4, 3], [4]], (a, b) => linalg.lstsq(signed(a), b)],
  matrixNorm: [[M], (a) => ["fro", "nuc", 1, -2].map((ord) => linalg.matrixNorm(signed(a), { ord }))],
  matrixPower: [[[3, 3]], (a, e) => [3, -2].map((power) => linalg.matrixPower(regular(a, e), power))],
};

// biome-ignore format: a table
export const CASES = {
  ...TENSOR, ...NETWORKS, ...TRANSFORMS, ...FACTORIZATIONS,
  ...each("cross outer vecdot", (name) => [[[3], [3]], (a, b) => linalg[name](a, b)]),
  ...each("matrixTranspose trace vectorNorm", (name) => [[SQUARES], (a) => linalg[name](a)]),
  tensordot: [[SQUARES, M], (a, b) => linalg.tensordot(a, b, { axes: 1 })],
};

/** The other public names: their results are constants, integers or flags, or they are tested on their own. */
export const WITHOUT_CASE = `
  constructor shape strides rank size isContiguous dtype isDisposed dispose sharesMemory device scope keep memory
  read toHostArray toHostMatrix toTypedArray toArray item get borrow toJSON toString toEngine approxEqual
  empty zeros ones full emptyLike zerosLike onesLike fullLike eye arange linspace fftfreq rfftfreq
  uniform normal integers permutation categorical
  equal notEqual less lessEqual greater greaterEqual isNaN isInf isFinite signbit logicalNot logicalAnd logicalOr logicalXor
  bitwiseInvert bitwiseAnd bitwiseOr bitwiseXor bitwiseLeftShift bitwiseRightShift
  argmin argmax argsort countNonzero all any searchSorted isin matrixRank
  nonzero maskedSelect maskedPut uniqueValues uniqueCounts uniqueInverse uniqueAll
  compile valueAndGrad stopGradient cast
`
  .trim()
  .split(/\s+/);
