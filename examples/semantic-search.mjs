// Finds the stored vectors that are nearest, by their cosine, to those of the labels that you name.
//
//   node examples/semantic-search.mjs --vectors=FILE.npy --labels=FILE.txt LABEL…    a label on each line, for each row
//   node examples/semantic-search.mjs WORD…                                          words of the manual in docs/

import { readdirSync, readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { createEngine } from "stridewise";
import { readNpy } from "stridewise/io";

const engine = await createEngine();

function stored(files) {
  if (!files.vectors || !files.labels) throw new Error("--vectors and --labels go together");
  const vectors = engine.tensor(readNpy(readFileSync(files.vectors)), { dtype: "float32" });
  const lines = new TextDecoder()
    .decode(readFileSync(files.labels))
    .trimEnd()
    .split(/\r\n?|\n/);
  const labels = lines.map((line) => line.trim());
  if (vectors.rank === 2 && vectors.shape[0] === labels.length) return { vectors, labels };
  throw new Error(
    `The vectors have shape [${vectors.shape}], but need a row for each of ${labels.length} lines of labels`,
  );
}

/** A word's vector says which words stand near it more often than by chance: positive pointwise mutual information. */
function learntFromManual() {
  const docs = new URL("../docs/", import.meta.url);
  const pages = readdirSync(docs).filter((name) => name.endsWith(".md"));
  const words = pages.flatMap((name) =>
    readFileSync(new URL(name, docs), "utf8")
      .toLowerCase()
      .match(/[a-z]\w+/g),
  );
  const vocabulary = [...new Set(words)];
  const numbers = new Map(vocabulary.map((word, i) => [word, i]));
  const text = engine.tensor(Int32Array.from(words, (word) => numbers.get(word)));
  const common = text.bincount().topk(1000).indexes;

  const windows = text.unfold(0, 5);
  const pairs = engine.zeros([vocabulary.length, vocabulary.length]);
  pairs.scatter([windows.narrow(1, 0, 1), windows.narrow(1, 1, 4)], 1, { accumulate: true });
  const before = pairs.gather([common.unsqueeze(1), common]);
  const near = before.add(before.t());
  const totals = near.sum({ axis: 1 });
  const byChance = engine.einsum("i,j", totals, totals).div(totals.sum());
  return { vectors: near.div(byChance).maximum(1).log(), labels: common.toArray().map((i) => vocabulary[i]) };
}

function search({ vectors, labels }, query) {
  const rows = query.map((label) => labels.indexOf(label));
  if (rows.includes(-1)) throw new Error(`There is no vector for "${query[rows.indexOf(-1)]}"`);
  const directions = vectors.div(vectors.norm({ axis: 1, keepDims: true }));
  const wanted = directions.take(rows, { axis: 0 }).sum({ axis: 0 });
  // A vector of zeros has no direction, so its cosine is NaN.
  const cosines = directions.matmul(wanted.div(wanted.norm())).replace(Number.NaN, -Infinity);
  const { values, indexes } = cosines.put(rows, -Infinity).topk(Math.min(5, labels.length));
  const found = values.toArray().filter(Number.isFinite);
  if (found.length === 0)
    throw new Error("There is nothing to compare: the query or all other vectors are zero or NaN");
  return found.map((cosine, i) => `${cosine.toFixed(3)}  ${labels[indexes.get(i)]}`);
}

try {
  const options = { vectors: { type: "string" }, labels: { type: "string" } };
  const { values: files, positionals } = parseArgs({ options, allowPositionals: true });
  const store = files.vectors || files.labels ? stored(files) : learntFromManual();
  const query = positionals.length > 0 ? positionals : [files.vectors ? store.labels[0] : "float32"];
  console.log([`Nearest to ${query.join(" + ")}:`, ...search(store, query)].join("\n"));
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
