import { checkFlag, checkOptions } from "../../../base/checks.js";
import { LimitError } from "../../../base/errors.js";
import { checkComputation } from "../computation/check.js";
import type { Computation } from "../computation/computation.js";
import { blockCopies } from "./block-copies.js";
import { consolidateUpdates } from "./consolidate-updates.js";
import { convertAdditions } from "./convert-additions.js";
import { mergeVariables } from "./merge-variables.js";
import { renumber } from "./renumber.js";
import { reuseMatrices } from "./reuse-matrices.js";
import { shortenLifetimes } from "./shorten-lifetimes.js";
import { snipRows } from "./snip-rows.js";
import { splitRows } from "./split-rows.js";
import { trimZeroing } from "./trim-zeroing.js";

/** A switch for each pass, in the order in which they run. All are on by default. */
export interface OptimizeOptions {
  /** Give a recurrent weight one large gradient product in place of one for each frame. */
  readonly consolidateUpdates?: boolean;
  /** Split a multi-row command into one for each submatrix. */
  readonly splitRows?: boolean;
  /** Cut off the unused rows at the ends of a row command. */
  readonly snipRows?: boolean;
  /** Copy or add consecutive rows as a block. */
  readonly blockCopies?: boolean;
  /** Assign, where a command would add to zeros. */
  readonly convertAdditions?: boolean;
  /** Set no zeros or other constants that nothing reads. */
  readonly trimZeroing?: boolean;
  /** Let matrices share memory, so that copies vanish and components work in place. */
  readonly mergeVariables?: boolean;
  /** Allocate as late and deallocate as early as possible. */
  readonly shortenLifetimes?: boolean;
  /** Use a matrix again for the next of its size, if that does not raise the peak of memory. */
  readonly reuseMatrices?: boolean;
  /** Drop plain no-ops and unused matrices. */
  readonly renumber?: boolean;
}

/** A pure function from a valid computation to an equivalent one, whatever ran before it. */
export type Pass = (computation: Computation) => Computation;

export const PASSES: Readonly<Record<keyof OptimizeOptions, Pass>> = {
  consolidateUpdates,
  splitRows,
  snipRows,
  blockCopies,
  convertAdditions,
  trimZeroing,
  mergeVariables,
  shortenLifetimes,
  reuseMatrices,
  renumber,
};

/** The names of the optimiser's passes, which are the keys of `OptimizeOptions`, in the order in which they run. */
export const passNames = /* @__PURE__ */ Object.freeze(
  /* @__PURE__ */ Object.keys(PASSES),
) as readonly (keyof OptimizeOptions)[];

/**
 * A computation with the same results that takes less time and memory. In one with a goto, only the row
 * commands and the numbering change. Throws `ComputationError` if `computation` is faulty.
 */
export function optimizeComputation(computation: Computation, options: OptimizeOptions = {}): Computation {
  checkComputation(computation);
  return runPasses(() => computation, chosenPasses("optimizeComputation", options));
}

/** The passes that `options` leaves on. `call` names the caller in errors. */
export function chosenPasses(call: string, options: OptimizeOptions): Pass[] {
  const given = checkOptions(call, options, passNames);
  return passNames.filter((name) => checkFlag(name, given[name] ?? true)).map((name) => PASSES[name]);
}

/** Skips the check. It takes a function so that no caller holds on to the unoptimised computation, which is large. */
export function runPasses(make: () => Computation, passes: readonly Pass[]): Computation {
  let computation = make();
  for (const pass of passes) {
    try {
      computation = pass(computation);
    } catch (error) {
      // Earlier passes can cut more variables than were estimated. Skipping a pass is better than refusing this late.
      if (!(error instanceof LimitError)) throw error;
    }
  }
  return computation;
}
