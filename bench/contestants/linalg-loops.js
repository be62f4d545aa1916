// Textbook factorisations of a float64 square `{ rows, data }`, arranged so that their inner loops run along rows.

/** y[to …] += alpha·x[from …] */
function addScaled(y, to, alpha, x, from, length) {
  for (let j = 0; j < length; j++) y[to + j] += alpha * x[from + j];
}

function dot(x, at, y, from, length) {
  let sum = 0;
  for (let j = 0; j < length; j++) sum += x[at + j] * y[from + j];
  return sum;
}

function transposeOf(data, n) {
  return data.map((_, at) => data[(at % n) * n + Math.floor(at / n)]);
}

/** A batch of n × n systems, each with one right-hand side. */
export function gaussianElimination(n, matrices, sides) {
  const [a, x] = [matrices.slice(), sides.slice()];
  for (let top = 0; top < x.length; top += n) {
    const end = top + n;
    for (let k = 0, row = top; k < n; k++, row++) {
      let best = row;
      for (let i = row + 1; i < end; i++) if (Math.abs(a[i * n + k]) > Math.abs(a[best * n + k])) best = i;
      for (let j = k; j < n; j++) swap(a, row * n + j, best * n + j);
      swap(x, row, best);
      for (let i = row + 1; i < end; i++) {
        const factor = -a[i * n + k] / a[row * n + k];
        addScaled(a, i * n + k + 1, factor, a, row * n + k + 1, n - k - 1);
        x[i] += factor * x[row];
      }
    }
    for (let k = n - 1, row = end - 1; k >= 0; k--, row--) {
      x[row] = (x[row] - dot(a, row * n + k + 1, x, row + 1, n - k - 1)) / a[row * n + k];
    }
  }
  return x;
}

function swap(x, i, j) {
  const kept = x[i];
  x[i] = x[j];
  x[j] = kept;
}

export function choleskyFactor({ rows: n, data }) {
  const l = new Float64Array(n * n);
  for (let i = 0; i < n; i++) {
    for (let j = 0; j <= i; j++) {
      const rest = data[i * n + j] - dot(l, i * n, l, j * n, j);
      l[i * n + j] = i === j ? Math.sqrt(rest) : rest / l[j * n + j];
    }
  }
  return l;
}

/** The reflector I − v·vᵀ that takes x onto its first axis, and where x lands. */
function reflectorOf(x) {
  const image = -(Math.sign(x[0]) || 1) * Math.sqrt(dot(x, 0, x, 0, x.length));
  const size = Math.sqrt(image * (image - x[0]));
  return { image, v: x.map((value, i) => (i === 0 ? value - image : value) / size) };
}

/** Reflects the ends of the rows from `first` on. */
function reflectRows(a, n, first, v) {
  for (let at = (first + 1) * n - v.length; at < a.length; at += n) {
    addScaled(a, at, -dot(a, at, v, 0, v.length), v, 0, v.length);
  }
}

/** The transpose of the product of reflectors. */
function accumulate(reflectors, n) {
  const q = new Float64Array(n * n).map((_, at) => Number(at % (n + 1) === 0));
  for (const { v } of reflectors.toReversed()) reflectRows(q, n, n - v.length, v);
  return q;
}

/** Gives Q. R is left in `a`. */
export function householderQr({ rows: n, data }) {
  const a = transposeOf(data, n);
  const reflectors = Array.from({ length: n }, (_, k) => {
    const reflector = reflectorOf(a.subarray(k * n + k, (k + 1) * n));
    reflectRows(a, n, k, reflector.v);
    return reflector;
  });
  return transposeOf(accumulate(reflectors, n), n);
}

/** Turns rows k and k + 1 by the rotation that takes (x, y) onto the first axis. */
function rotateRows(a, n, k, x, y) {
  const length = Math.sqrt(x * x + y * y);
  const [c, s] = [x / length, y / length];
  for (let at = k * n, end = at + n; at < end; at++) {
    const upper = a[at];
    a[at] = c * upper + s * a[at + n];
    a[at + n] = c * a[at + n] - s * upper;
  }
  return [c, s, length];
}

/** Sweeps the last block whose links e are not negligible, until there is none. */
function deflate(d, e, sweep) {
  for (let high = d.length - 1; high > 0; ) {
    let low = high;
    while (low > 0 && Math.abs(e[low - 1]) > Number.EPSILON * (Math.abs(d[low - 1]) + Math.abs(d[low]))) low--;
    if (low === high) high--;
    else sweep(low, high);
  }
}

/** Gives the eigenvalues. The eigenvectors are left in `vectors`. */
export function symmetricQr({ rows: n, data }) {
  const a = data.slice();
  const reflectors = Array.from({ length: n - 1 }, (_, k) => {
    const reflector = reflectorOf(a.subarray(k * n + k + 1, (k + 1) * n));
    const [{ v }, size, corner] = [reflector, n - k - 1, (k + 1) * (n + 1)];
    const y = new Float64Array(size);
    for (let i = 0, at = corner; i < size; i++, at += n + 1) {
      y[i] += dot(a, at, v, i, size - i);
      addScaled(y, i + 1, v[i], a, at + 1, size - i - 1);
    }
    addScaled(y, 0, -dot(y, 0, v, 0, size) / 2, v, 0, size);
    for (let i = 0, at = corner; i < size; i++, at += n + 1) {
      addScaled(a, at, -v[i], y, i, size - i);
      addScaled(a, at, -y[i], v, i, size - i);
    }
    return reflector;
  });
  const [d, e] = [new Float64Array(n).map((_, i) => a[i * (n + 1)]), [...reflectors.map(({ image }) => image), 0]];
  const vectors = accumulate(reflectors, n);
  deflate(d, e, (low, high) => {
    const [gap, link] = [(d[high - 1] - d[high]) / 2, e[high - 1]];
    let [x, bulge] = [d[low] - d[high] + link ** 2 / (gap + (gap < 0 ? -1 : 1) * Math.hypot(gap, link)), e[low]];
    for (let k = low; k < high; k++) {
      const [c, s, length] = rotateRows(vectors, n, k, x, bulge);
      if (k > low) e[k - 1] = length;
      const t = s * (d[k + 1] - d[k]) + 2 * c * e[k];
      d[k] += s * t;
      d[k + 1] -= s * t;
      x = e[k] = c * t - e[k];
      bulge = s * e[k + 1];
      e[k + 1] *= c;
    }
  });
  return d.sort();
}

/** Gives the singular values. The singular vectors are left in `ut` and `vt`. */
export function golubKahan({ rows: n, data }) {
  const [a, left, right] = [data.slice(), [], []];
  for (let k = 0; k < n; k++) {
    left.push(reflectorOf(new Float64Array(n - k).map((_, i) => a[(k + i) * n + k])));
    const [{ v }, y] = [left[k], new Float64Array(n - k)];
    for (let i = 0; i < v.length; i++) addScaled(y, 0, v[i], a, (k + i) * n + k, v.length);
    for (let i = 0; i < v.length; i++) addScaled(a, (k + i) * n + k, -v[i], y, 0, v.length);
    if (k === n - 1) break;
    right.push(reflectorOf(a.subarray(k * n + k + 1, (k + 1) * n)));
    reflectRows(a, n, k + 1, right[k].v);
  }
  const [d, e] = [Float64Array.from(left, ({ image }) => image), [...right.map(({ image }) => image), 0]];
  const [ut, vt] = [accumulate(left, n), accumulate(right, n)];
  deflate(d, e, (low, high) => {
    const [f, g, h] = [Math.abs(d[high - 1]), e[high - 1], Math.abs(d[high])];
    const shift = (2 * f * h) / (Math.hypot(f + h, g) + Math.hypot(f - h, g));
    let [x, bulge] = [d[low] - shift ** 2 / d[low], e[low]];
    for (let k = low; k < high; k++) {
      const [c, s, length] = rotateRows(vt, n, k, x, bulge);
      if (k > low) e[k - 1] = length;
      const [above, corner] = [c * e[k] - s * d[k], c * d[k + 1]];
      const [cos, sin, pivot] = rotateRows(ut, n, k, c * d[k] + s * e[k], s * d[k + 1]);
      d[k] = pivot;
      d[k + 1] = cos * corner - sin * above;
      x = e[k] = cos * above + sin * corner;
      bulge = sin * e[k + 1];
      e[k + 1] *= cos;
    }
  });
  return d.map(Math.abs).sort().reverse();
}
