/** The search for words in a decoding graph. An instance holds one graph, and src/speech/search drives it. */

export { clearCache, setCache } from "./cache";
export { setPruning } from "./cutoff";
export { setGrammar, setGraph } from "./graph";
export { setNgramTree } from "./ngram";
export * from "./search";
