// Compares transcripts, for the benchmarks and for the tests.

/** The words of each recording by its key, from what `transcribe --format=json` prints. */
export function wordsByKey(output) {
  const transcripts = output.trim().split("\n").map(JSON.parse);
  return new Map(transcripts.map(({ key, utterances }) => [key, utterances.flatMap(({ words }) => words)]));
}

/**
 * Aligns each recording's words with the reference's. `rate` is the substitutions, insertions and deletions for each
 * word of the reference, and `matches` the pairs of equal words.
 */
export function compareWords(reference, hypothesis) {
  const alignments = Array.from(reference, ([key, words]) => align(words, hypothesis.get(key) ?? []));
  const errors = alignments.reduce((sum, { errors }) => sum + errors, 0);
  return {
    rate: errors / [...reference.values()].flat().length,
    matches: alignments.flatMap(({ matches }) => matches),
  };
}

/** Levenshtein's table, a row at a time. */
function align(reference, hypothesis) {
  let row = Array.from({ length: hypothesis.length + 1 }, (_, errors) => ({ errors, matches: [] }));
  const withError = ({ errors, matches }) => ({ errors: errors + 1, matches });
  for (const wanted of reference) {
    const next = [withError(row[0])];
    hypothesis.forEach((found, j) => {
      const isMatch = found.word === wanted.word;
      const diagonal = isMatch ? { ...row[j], matches: [...row[j].matches, [wanted, found]] } : withError(row[j]);
      next.push([diagonal, withError(row[j + 1]), withError(next[j])].reduce((a, b) => (b.errors < a.errors ? b : a)));
    });
    row = next;
  }
  return row.at(-1);
}
