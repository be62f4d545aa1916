// What a careful programmer writes with typed arrays and no library: tight inner loops, over memory in order.
// A view is `{ data, offset, rows, cols, down, across }`, where one of the strides `down` and `across` is 1.

export { decode } from "./decoder-loops.js";
export * from "./linalg-loops.js";

/** Where a view and a dense result disagree about the order of memory, tiles this size keep both in the cache. */
const TILE = 32;

/** As many products of m×k by k×n as fill `out`. */
export function products(out, a, b, m, k, n) {
  for (let to = 0, left = 0, right = 0; to < out.length; right += k * n) {
    for (let i = 0; i < m; i++, left += k) {
      for (let j = 0; j < n; j++) {
        let sum = 0;
        for (let p = 0; p < k; p++) sum += a[left + p] * b[right + p * n + j];
        out[to++] = sum;
      }
    }
  }
  return out;
}

export function copyRows(out, source, cols, indexes) {
  for (let row = 0; row < indexes.length; row++) {
    const from = indexes[row] * cols;
    out.set(source.subarray(from, from + cols), row * cols);
  }
  return out;
}

export function addRowsMulti(out, sources, cols, pairs) {
  for (let row = 0; row < pairs.length / 2; row++) {
    const source = sources[pairs[2 * row]];
    const from = pairs[2 * row + 1] * cols;
    const to = row * cols;
    for (let col = 0; col < cols; col++) out[to + col] += source[from + col];
  }
  return out;
}

/** Four at a time, which V8 does not do by itself, is up to twice as fast. */
function accumulate(out, to, source, from, length) {
  let i = 0;
  for (; i + 3 < length; i += 4) {
    out[to + i] += source[from + i];
    out[to + i + 1] += source[from + i + 1];
    out[to + i + 2] += source[from + i + 2];
    out[to + i + 3] += source[from + i + 3];
  }
  for (; i < length; i++) out[to + i] += source[from + i];
}

export function addRowsMultiUnrolled(out, sources, cols, pairs) {
  for (let row = 0; row < pairs.length / 2; row++) {
    accumulate(out, row * cols, sources[pairs[2 * row]], pairs[2 * row + 1] * cols, cols);
  }
  return out;
}

/** Hands `line` the runs of a dense result, each with the position in the view where it starts. */
function forRuns({ offset, rows, cols, down, across }, line) {
  const width = across === 1 ? cols : TILE;
  for (let top = 0; top < rows; top += TILE) {
    for (let left = 0; left < cols; left += width) {
      for (let row = top; row < Math.min(top + TILE, rows); row++) {
        const start = row * cols + left;
        line(start, start + Math.min(width, cols - left), offset + row * down + left * across);
      }
    }
  }
}

function addRun(out, data, dense, start, end, from, step) {
  let i = start;
  let at = from;
  for (; i + 3 < end; i += 4, at += 4 * step) {
    out[i] = data[at] + dense[i];
    out[i + 1] = data[at + step] + dense[i + 1];
    out[i + 2] = data[at + 2 * step] + dense[i + 2];
    out[i + 3] = data[at + 3 * step] + dense[i + 3];
  }
  for (; i < end; i++, at += step) out[i] = data[at] + dense[i];
}

export function add(out, view, dense) {
  forRuns(view, (start, end, from) => addRun(out, view.data, dense, start, end, from, view.across));
  return out;
}

function expRun(out, data, start, end, from, step) {
  for (let i = start, at = from; i < end; i++, at += step) out[i] = Math.exp(data[at]);
}

export function exp(out, view) {
  forRuns(view, (start, end, from) => expRun(out, view.data, start, end, from, view.across));
  return out;
}

/** The same elements as contiguous lines, for when their order does not matter. */
function linesOf({ rows, cols, down, across }) {
  return across === 1 ? { count: rows, length: cols, stride: down } : { count: cols, length: rows, stride: across };
}

/** Four sums, so that no addition waits for the one before. */
function sumLine(data, start, end) {
  let a = 0;
  let b = 0;
  let c = 0;
  let d = 0;
  let i = start;
  for (; i + 3 < end; i += 4) {
    a += data[i];
    b += data[i + 1];
    c += data[i + 2];
    d += data[i + 3];
  }
  for (; i < end; i++) a += data[i];
  return a + b + c + d;
}

export function sum(out, view) {
  const { count, length, stride } = linesOf(view);
  let total = 0;
  for (let line = 0, at = view.offset; line < count; line++, at += stride) total += sumLine(view.data, at, at + length);
  return out.fill(total);
}

export function max(out, view) {
  const { count, length, stride } = linesOf(view);
  const { data } = view;
  let best = Number.NEGATIVE_INFINITY;
  for (let line = 0, at = view.offset; line < count; line++, at += stride) {
    for (let i = at; i < at + length; i++) if (data[i] > best) best = data[i];
  }
  return out.fill(best);
}

export function rowSums(out, { data, offset, rows, cols, down, across }) {
  if (across === 1) {
    for (let row = 0, at = offset; row < rows; row++, at += down) out[row] = sumLine(data, at, at + cols);
    return out;
  }
  out.fill(0);
  for (let col = 0, at = offset; col < cols; col++, at += across) accumulate(out, 0, data, at, rows);
  return out;
}

export function squares(out, { data }) {
  for (let i = 0; i < data.length; i++) out[i] = data[i] * data[i];
  return out;
}

export function rowArgmins(out, { data, rows, cols }) {
  for (let row = 0, at = 0; row < rows; row++, at += cols) {
    let position = 0;
    let least = data[at];
    for (let col = 1; col < cols; col++) {
      if (data[at + col] < least) {
        least = data[at + col];
        position = col;
      }
    }
    out[row] = position;
  }
  return out;
}

export function shortRowSums(out, { data, rows, cols }) {
  for (let row = 0, at = 0; row < rows; row++) {
    let total = 0;
    for (const end = at + cols; at < end; at++) total += data[at];
    out[row] = total;
  }
  return out;
}

/** A convolution of one square image that keeps its size. It is depthwise if each kernel has one channel. */
export function convolution3x3(out, { shape: [, channels, side], data }, { shape: [, depth], data: weights }) {
  out.fill(0);
  for (let plane = 0, tap = 0; plane < channels; plane++) {
    for (let channel = 0; channel < depth; channel++, tap += 9) {
      const source = depth === 1 ? plane : channel;
      for (let dy = -1; dy <= 1; dy++) {
        const [left, middle, right] = weights.subarray(tap + 3 * dy + 3);
        for (let y = Math.max(0, -dy); y < Math.min(side, side - dy); y++) {
          const [to, from] = [(plane * side + y) * side, (source * side + y + dy) * side];
          for (let x = 0, before = 0, here = data[from]; x < side; x++) {
            const after = x + 1 < side ? data[from + x + 1] : 0;
            out[to + x] += left * before + middle * here + right * after;
            before = here;
            here = after;
          }
        }
      }
    }
  }
  return out;
}

/** Radix 2, on each row as half as many complex values. The bins' real and imaginary parts alternate in `out`. */
export function realFft(out, { data, rows, cols }) {
  const half = cols / 2;
  const cos = new Float64Array(half + 1).map((_, k) => Math.cos((Math.PI * k) / half));
  const sin = new Float64Array(half + 1).map((_, k) => -Math.sin((Math.PI * k) / half));
  const reversed = new Int32Array(half);
  for (let i = 1; i < half; i++) reversed[i] = (reversed[i >> 1] + (i & 1) * half) >> 1;
  const [re, im] = [new Float64Array(half), new Float64Array(half)];
  for (let row = 0, at = 0; row < rows; row++) {
    for (let i = 0; i < half; i++) {
      re[reversed[i]] = data[row * cols + 2 * i];
      im[reversed[i]] = data[row * cols + 2 * i + 1];
    }
    for (let gap = 1, step = half; gap < half; gap *= 2, step >>= 1) {
      for (let start = 0; start < half; start += 2 * gap) {
        for (let a = start, b = a + gap, turn = 0; turn < half; a++, b++, turn += step) {
          const x = re[b] * cos[turn] - im[b] * sin[turn];
          const y = re[b] * sin[turn] + im[b] * cos[turn];
          re[b] = re[a] - x;
          im[b] = im[a] - y;
          re[a] += x;
          im[a] += y;
        }
      }
    }
    for (let k = 0; k <= half; k++) {
      const a = k & (half - 1);
      const b = (half - k) & (half - 1);
      const x = im[a] + im[b];
      const y = re[b] - re[a];
      out[at++] = (re[a] + re[b] + x * cos[k] - y * sin[k]) / 2;
      out[at++] = (im[a] - im[b] + x * sin[k] + y * cos[k]) / 2;
    }
  }
  return out;
}

export function sortedRows({ data, rows, cols }) {
  const out = data.slice();
  for (let row = 0; row < rows; row++) out.subarray(row * cols, (row + 1) * cols).sort();
  return out;
}

export function sortedPositions({ data }) {
  return new Int32Array(data.length).map((_, i) => i).sort((i, j) => data[i] - data[j] || i - j);
}

/** The best so far are a heap, with the least at its root. */
export function largest({ data }, k) {
  const heap = data.slice(0, k).sort();
  for (let i = k, least = heap[0]; i < data.length; i++) {
    const value = data[i];
    if (value <= least) continue;
    let place = 0;
    for (let child = 1; child < k; place = child, child = 2 * child + 1) {
      if (child + 1 < k && heap[child + 1] < heap[child]) child++;
      if (heap[child] >= value) break;
      heap[place] = heap[child];
    }
    heap[place] = value;
    least = heap[0];
  }
  return heap.sort().reverse();
}

export function addToRows(out, source, cols, indexes) {
  for (let i = 0, from = 0; i < indexes.length; i++) {
    for (let to = indexes[i] * cols, end = to + cols; to < end; ) out[to++] += source[from++];
  }
  return out;
}
