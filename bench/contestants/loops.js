// What a careful programmer writes with typed arrays and no library: tight inner loops, over memory in order.
// A view is `{ data, offset, rows, cols, down, across }`, where one of the strides `down` and `across` is 1.

/** Where a view and a dense result disagree about the order of memory, tiles this size keep both in the cache. */
const TILE = 32;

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
