/** Beam search through a decoding graph, with the results of Kaldi's lattice-faster decoder. */

import { Cache } from "../../base/cache.js";
import { checkInteger } from "../../base/checks.js";
import {
  ArgumentError,
  ComputationError,
  DisposedError,
  NetworkError,
  OutOfMemoryError,
  ShapeError,
} from "../../base/errors.js";
import type { DecodingGraph } from "../fst/fst.js";
import type { WordAcceptor } from "../fst/word-acceptor.js";
import type { Lattice, Path } from "../lattice/lattice.js";
import { LINK, latticeOf } from "./links.js";
import { DecoderModule } from "./module.js";
import { ComposedLayout, type Overlay, type OverlayLayout } from "./overlay.js";
import { StaticLayout } from "./static-overlay.js";

/** Kaldi's options of the same names. Beams are differences of cost. */
export interface SearchOptions {
  readonly beam: number;
  readonly maxActive: number;
  readonly minActive: number;
  readonly latticeBeam: number;
}

/** What keeps a decoder's memory down. None of it changes a result. */
export interface DecoderMemory {
  /** Expanded states are dropped when they take more than this. */
  readonly cacheBytes?: number;
  /** The share of an n-gram grammar's arcs that can be held at a time. */
  readonly ngramShare?: number;
  /** For the graph, the cache and all searches. */
  readonly maxBytes?: number;
  /** Called when HCLr is no longer needed, so that it can be freed before Gr is copied too. */
  readonly onHclCopied?: () => void;
}

/** A `WordAcceptor` that is ready for the searches of one decoder. It holds none of the decoder's memory. */
export interface Grammar extends Overlay {
  /** Searches with the same grammar share its states in the cache, by this number. */
  readonly serial: number;
}

const CACHE_BYTES = 20 << 20;
const NGRAM_SHARE = 1 / 8;
const REMEMBERED_GRAMMARS = 16;
/** How many rows of scores are copied in at a time. */
const BATCH_ROWS = 32;

/** The search of one utterance at a time. If every path dies, its path and lattice are empty until `reset`. */
export interface Search {
  /** How many rows it has taken since it was made or reset. */
  readonly frames: number;
  /**
   * Takes whole rows of scaled log-likelihoods, with a column for each pdf. How they are sliced changes nothing.
   * After an error the search is still usable, and `frames` tells how far it got.
   */
  advance(scores: Float32Array): void;
  /** The cheapest path so far, whether or not it could end here. */
  bestPath(): Path;
  /** How much more the best path that can end here costs than the best of all, or Infinity. */
  finalRelativeCost(): number;
  /** The paths within the lattice beam that can end here; if none can, all count as able to. The search may go on. */
  lattice(): Lattice;
  /** Starts a new utterance, and frees the memory of the last. */
  reset(): void;
  /** Between utterances, makes it follow this grammar from now on, or else the decoder's own graph. */
  use(grammar: Grammar | undefined): void;
  dispose(): void;
}

/** Holds a copy of a graph, and the cache of its states that all its searches share. */
export class Decoder {
  /** The columns of a row of scores. */
  readonly pdfs: number;
  /** Whether the graph is one HCLG, whose own costs a grammar can replace only roughly. */
  readonly isStatic: boolean;
  #module: DecoderModule | undefined;
  readonly #layout: OverlayLayout;
  readonly #grammars = new Cache<Grammar>(REMEMBERED_GRAMMARS);
  #serials = 0;
  readonly #scores: number;
  /** Frees the searches that were dropped without `dispose`. */
  readonly #finalizer = new FinalizationRegistry<number>((search) => this.#module?.exports.freeSearch(search));

  /** `pdf` gives the column of each transition id. */
  constructor(graph: DecodingGraph, pdf: Int32Array, options: SearchOptions, memory: DecoderMemory = {}) {
    const { beam, latticeBeam } = options;
    if (!(beam > 0 && latticeBeam > 0)) {
      throw new ArgumentError(`beam and latticeBeam must be above 0, not ${beam} and ${latticeBeam}`);
    }
    const maxActive = checkInteger("maxActive", options.maxActive, 1, 2 ** 31 - 1);
    const minActive = checkInteger("minActive", options.minActive, 0, maxActive);
    const module = new DecoderModule(memory.maxBytes);
    const { exports } = module;
    const acoustic = module.copyFst(graph.kind === "static" ? graph.hclg : graph.hcl);
    exports.setGraph(acoustic);
    this.isStatic = graph.kind === "static";
    this.#layout =
      graph.kind === "static" ? this.#staticLayout(acoustic) : new ComposedLayout(graph.hcl, graph.grammar);
    if (graph.kind === "composed") {
      memory.onHclCopied?.();
      module.setGrammar(graph.grammar, graph.lookahead, memory.ngramShare ?? NGRAM_SHARE);
    }
    exports.setCache(module.copyIn(pdf), memory.cacheBytes ?? CACHE_BYTES);
    // Infinity marks a link that is dropped, so it must be past the lattice beam.
    exports.setPruning(beam, maxActive, minActive, Math.min(latticeBeam, 1e30));
    this.pdfs = pdf.reduce((most, column) => Math.max(most, column), 0) + 1;
    this.#scores = module.allocate(4 * BATCH_ROWS * this.pdfs);
    this.#module = module;
  }

  /** Whether a grammar may have this word. */
  canSay(word: number): boolean {
    return this.#layout.canSay(word);
  }

  /** An acceptor that equals a recent one gets the same grammar, and so finds its states in the cache. */
  grammar(acceptor: WordAcceptor): Grammar {
    return this.#grammars.get(JSON.stringify({ ...acceptor, finals: [...acceptor.finals] }), () => ({
      ...this.#layout.overlayOf(acceptor),
      serial: (this.#serials++ % (2 ** 32 - 1)) + 1,
    }));
  }

  search(): Search {
    const address = this.#run(({ exports }) => exports.createSearch());
    let frames = 0;
    let disposed = false;
    const run = <T>(action: (module: DecoderModule) => T): T => {
      if (disposed) throw new DisposedError("This search has been disposed");
      return this.#run(action);
    };
    const search: Search = {
      get frames() {
        return frames;
      },
      advance: (scores) =>
        run((module) => {
          for (let row = 0, rows = this.#checkScores(scores); row < rows; ) {
            const batch = scores.subarray(row * this.pdfs, (row + BATCH_ROWS) * this.pdfs);
            new Float32Array(module.buffer, this.#scores).set(batch);
            const taken = module.exports.advance(
              address,
              this.#scores,
              batch.length / this.pdfs,
              this.pdfs,
              frames === 0,
            );
            row += taken;
            frames += taken;
          }
        }),
      bestPath: () => run((module) => pathOf(module.read(module.exports.bestPath(address), 1))),
      finalRelativeCost: () => run(({ exports }) => exports.finalRelativeCost(address)),
      lattice: () =>
        run((module) => {
          const links = module.read(module.exports.finalLinks(address), LINK.fields);
          return latticeOf(links, module.read(module.exports.finalTokens(), 2));
        }),
      reset: () => {
        run(({ exports }) => exports.resetSearch(address));
        frames = 0;
      },
      use: (grammar) =>
        run((module) => {
          if (frames > 0) throw new ComputationError("A search can change its grammar only between utterances");
          module.exports.setOverlay(
            address,
            grammar ? module.copyGrammar(grammar.fst, grammar.serial, grammar.entry) : 0,
          );
        }),
      dispose: () => {
        if (this.#finalizer.unregister(search)) this.#module?.exports.freeSearch(address);
        disposed = true;
      },
    };
    this.#finalizer.register(search, address, search);
    return search;
  }

  /** Its searches can then only be disposed. */
  dispose(): void {
    this.#module = undefined;
  }

  /** A method of its own, so that the closure does not keep the graph's file alive. */
  #staticLayout(hclg: number): OverlayLayout {
    return new StaticLayout(() => this.#run((module) => module.viewFst(hclg)));
  }

  #run<T>(action: (module: DecoderModule) => T): T {
    if (!this.#module) throw new DisposedError("This decoder has been disposed");
    try {
      return action(this.#module);
    } catch (error) {
      // A search that ran away may have filled the memory with states.
      if (error instanceof OutOfMemoryError) this.#module.exports.clearCache();
      throw error;
    }
  }

  /** Returns the number of rows. Minus infinity is a score like any other: it rules its pdf out. */
  #checkScores(scores: Float32Array): number {
    if (scores.length % this.pdfs !== 0) {
      throw new ShapeError(`The search takes rows of ${this.pdfs} scores, but was given ${scores.length} scores`);
    }
    for (let i = 0; i < scores.length; i++) {
      if (!(scores[i] < Infinity)) throw new NetworkError(`The network gave a score of ${scores[i]}`);
    }
    return scores.length / this.pdfs;
  }
}

/** `pairs` holds a transition id and a word for each arc, from the last back. */
function pathOf(pairs: Int32Array): Path {
  const labels = (offset: number) => {
    const found: number[] = [];
    for (let i = pairs.length - 2 + offset; i >= 0; i -= 2) if (pairs[i] !== 0) found.push(pairs[i]);
    return new Int32Array(found);
  };
  return { transitionIds: labels(0), words: labels(1) };
}
