import { Cache } from "../../base/cache.js";
import { checkFlag, checkInteger, checkOptions } from "../../base/checks.js";
import type { Network } from "../model/network.js";
import { compileRequest } from "./compile.js";
import type { Computation } from "./computation/computation.js";
import { reduceRequest } from "./expand/batch-layout.js";
import { tryExpanding } from "./expand/expand.js";
import { checkNetwork } from "./graph/check-network.js";
import { chosenPasses, type OptimizeOptions, type Pass, runPasses } from "./passes/optimize.js";
import { type ComputationRequest, checkRequest, requestKey } from "./rows/request.js";

/** The options of a `Compiler`. */
export interface CompilerOptions {
  /** Whether to optimise, or with which passes. By default, with all. */
  readonly optimize?: boolean | OptimizeOptions;
  /** Whether to compile a regular request for two sequences and expand the result. On by default. */
  readonly expand?: boolean;
  /** How many computations to keep, 64 by default. The one unused for longest goes first. */
  readonly cacheCapacity?: number;
}

/** Compiles and optimises requests to one network, by expansion where it can, and remembers the results. */
export class Compiler {
  readonly #network: Network;
  readonly #passes: readonly Pass[];
  readonly #expand: boolean;
  readonly #cache: Cache<Computation>;

  /** Throws `NetworkError` if the network is faulty. */
  constructor(network: Network, options?: CompilerOptions) {
    checkNetwork(network);
    const given = checkOptions("Compiler", options, ["optimize", "expand", "cacheCapacity"]);
    const { optimize = true, expand = true, cacheCapacity = 64 } = given;
    this.#network = network;
    this.#passes = optimize === false ? [] : chosenPasses("optimize", optimize === true ? {} : optimize);
    this.#expand = checkFlag("expand", expand);
    this.#cache = new Cache(checkInteger("cacheCapacity", cacheCapacity, 0));
  }

  /** Equal requests get the very same computation for as long as it is cached. */
  compile(request: ComputationRequest): Computation {
    checkRequest(this.#network, request);
    const reduced = this.#expand ? reduceRequest(request) : undefined;
    if (!reduced) return this.#cache.get(requestKey(request), () => this.#compileDirectly(request));
    const key = requestKey(reduced.request);
    return this.#cache.get(`${reduced.sequences} ${key}`, () => {
      const forTwo = this.#cache.get(key, () => this.#compileDirectly(reduced.request));
      const expanded = tryExpanding(forTwo, reduced.sequences);
      return typeof expanded === "string" ? this.#compileDirectly(request) : expanded;
    });
  }

  #compileDirectly(request: ComputationRequest): Computation {
    return runPasses(() => compileRequest(this.#network, request), this.#passes);
  }
}
