// The decoder of decoder.js, in plain loops over typed arrays.

function multiply(out, { shape, data }, x) {
  const [rows, cols] = shape;
  for (let row = 0, at = 0; row < rows; row++, at += cols) {
    let total = 0;
    for (let col = 0; col < cols; col++) total += data[at + col] * x[col];
    out[row] = total;
  }
  return out;
}

function normalize(out, x, { data }) {
  let squares = 0;
  for (let i = 0; i < x.length; i++) squares += x[i] * x[i];
  const scale = 1 / Math.sqrt(squares / x.length + 1e-5);
  for (let i = 0; i < x.length; i++) out[i] = x[i] * scale * data[i];
  return out;
}

function addTo(x, change) {
  for (let i = 0; i < x.length; i++) x[i] += change[i];
}

/** Turns each head of the query and the key. */
function rotate(qkv, { width, heads, cos, sin }, position) {
  const half = width / heads / 2;
  for (let head = 0; head < 2 * width; head += 2 * half) {
    for (let i = head, angle = position * half; i < head + half; i++, angle++) {
      const first = qkv[i];
      qkv[i] = first * cos.data[angle] - qkv[i + half] * sin.data[angle];
      qkv[i + half] = qkv[i + half] * cos.data[angle] + first * sin.data[angle];
    }
  }
}

function attend(out, query, { keys, values }, scores, { width, heads }, count) {
  const size = width / heads;
  const scale = 1 / Math.sqrt(size);
  for (let head = 0; head < width; head += size) {
    let greatest = -Infinity;
    for (let t = 0; t < count; t++) {
      let score = 0;
      for (let i = head; i < head + size; i++) score += query[i] * keys[t * width + i];
      scores[t] = score * scale;
      if (scores[t] > greatest) greatest = scores[t];
    }
    let total = 0;
    for (let t = 0; t < count; t++) {
      scores[t] = Math.exp(scores[t] - greatest);
      total += scores[t];
    }
    for (let i = head; i < head + size; i++) {
      let sum = 0;
      for (let t = 0; t < count; t++) sum += scores[t] * values[t * width + i];
      out[i] = sum / total;
    }
  }
  return out;
}

export function decode(model) {
  const { width, hidden, vocabulary, context, tokens, words, layers, lastGain } = model;
  const sizes = [width, width, width, 3 * width, 2 * hidden, context, vocabulary];
  const [x, normal, change, qkv, gated, scores, logits] = sizes.map((size) => new Float32Array(size));
  const caches = layers.map(() => ({
    keys: new Float32Array(context * width),
    values: new Float32Array(context * width),
  }));
  for (let at = 0; at < context; at++) {
    x.set(words.data.subarray(tokens[at] * width, (tokens[at] + 1) * width));
    for (const [index, layer] of layers.entries()) {
      rotate(multiply(qkv, layer.qkv, normalize(normal, x, layer.attentionGain)), model, at);
      caches[index].keys.set(qkv.subarray(width, 2 * width), at * width);
      caches[index].values.set(qkv.subarray(2 * width), at * width);
      addTo(x, multiply(change, layer.mix, attend(normal, qkv, caches[index], scores, model, at + 1)));
      multiply(gated, layer.gateAndUp, normalize(normal, x, layer.hiddenGain));
      for (let i = 0; i < hidden; i++) gated[i] = (gated[i] / (1 + Math.exp(-gated[i]))) * gated[hidden + i];
      addTo(x, multiply(change, layer.down, gated));
    }
    multiply(logits, words, normalize(normal, x, lastGain));
  }
  return logits;
}
