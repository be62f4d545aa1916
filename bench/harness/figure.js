// A figure is one line of the results: a median, its spread, and its target if it has one.

export function quantile(values, share) {
  const sorted = values.toSorted((a, b) => a - b);
  const position = share * (sorted.length - 1);
  const [below, above] = [sorted[Math.floor(position)], sorted[Math.ceil(position)]];
  return below + (above - below) * (position % 1);
}

export function median(values) {
  return quantile(values, 0.5);
}

/** The spread is between the quartiles, or of too few samples to have any, between the extremes. */
export function figure(label, samples, { unit, atLeast, atMost }) {
  const value = median(samples);
  const tail = samples.length < 5 ? 0 : 0.25;
  const spread = [quantile(samples, tail), quantile(samples, 1 - tail)];
  const measured = { label, value, unit, spread, samples: samples.length };
  if (atLeast !== undefined) return { ...measured, target: { atLeast }, met: value >= atLeast };
  if (atMost !== undefined) return { ...measured, target: { atMost }, met: value <= atMost };
  return measured;
}
