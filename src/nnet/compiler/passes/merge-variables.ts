/**
 * Where a command reads one rectangle and writes another of the same size, the two can often be the same memory. A
 * copy then vanishes, and a component or a scaled copy works in place. One of the two must be a whole matrix, which
 * "moves" into the other rectangle: every command that names it names that rectangle instead. This is safe if the two
 * are never in use at once, or if they are equal and neither changes while the other is in use.
 *
 * A forward sweep moves targets into their sources, and then a backward sweep moves sources into their targets. In
 * these directions a move never invalidates an earlier one, so each sweep needs only one analysis.
 */

import { concatenateIndexes, sliceIndexes } from "../../base/indexes.js";
import { ComputationAnalysis } from "../computation/analysis.js";
import {
  type Command,
  type Computation,
  type MatrixInfo,
  type Submatrix,
  TEST_MODE,
  wholeMatrix,
} from "../computation/computation.js";
import {
  forEachOperand,
  inPlaceOperands,
  isWhole,
  mapOperands,
  overlap,
  sameSubmatrix,
} from "../computation/operands.js";

/** A command that still works if `source` and `target` are the same memory, and is the first to access `target`. */
interface Candidate {
  readonly position: number;
  readonly command: Command;
  readonly source: Submatrix;
  readonly target: Submatrix;
  /** Whether the two are equal afterwards. */
  readonly exact: boolean;
}

/** For each matrix that moves, where to. */
type Moves = Map<number, Submatrix>;

/** The least share of its rows that a matrix must have copied in order to overhang. Below it, too much is wasted. */
const MIN_COPIED_SHARE = 0.8;

export function mergeVariables(computation: Computation): Computation {
  const forward = applyMoves(computation, moveTargets(computation));
  return applyMoves(forward, moveSources(forward));
}

function findCandidates({ commands, mode = TEST_MODE }: Computation, analysis: ComputationAnalysis): Candidate[] {
  const candidates: Candidate[] = [];
  commands.forEach((command, position) => {
    const operands = command.kind !== "matrixAdd" && inPlaceOperands(command, mode);
    if (!operands || operands.source.matrix === operands.target.matrix) return;
    const { source, target } = operands;
    if (!analysis.hasOneLifetime(source.matrix) || !analysis.hasOneLifetime(target.matrix)) return;
    if (analysis.firstAccess(target) !== position) return;
    candidates.push({ position, command, source, target, exact: command.kind === "matrixCopy" && command.alpha === 1 });
  });
  return candidates;
}

function moveTargets(computation: Computation): Moves {
  const analysis = new ComputationAnalysis(computation);
  const moves: Moves = new Map();
  // A target that stays equal to its source is only an alias. `owners` says of what, and `sharedUntil` has, for each
  // variable, the last command that reads it through an alias.
  const owners: Moves = new Map();
  const sharedUntil = new Int32Array(analysis.variables.count);
  for (const { position, command, source, target, exact } of findCandidates(computation, analysis)) {
    if (!isWhole(computation.matrices, target)) continue;
    const owner = locate(source, owners);
    const variables = analysis.variables.of(owner);
    const vacant = analysis.lastAccess(owner) <= position && variables.every((v) => sharedUntil[v] <= position);
    if (!vacant || readsTwice(command, owner, owners)) {
      const until = analysis.lastAccess(target);
      if (!exact || analysis.nextWrite(position, target) <= until || analysis.nextWrite(position, owner) <= until)
        continue;
      owners.set(target.matrix, owner);
      for (const v of variables) sharedUntil[v] = Math.max(sharedUntil[v], until);
    }
    moves.set(target.matrix, locate(source, moves));
  }
  return moves;
}

function moveSources(computation: Computation): Moves {
  const { matrices } = computation;
  const analysis = new ComputationAnalysis(computation);
  const moves: Moves = new Map();
  // For each matrix that has moved, the first command that overwrites its new place with another matrix's values.
  const evictions = new Map<number, number>();
  for (const candidate of findCandidates(computation, analysis).reverse()) {
    const { position, command, target, exact } = candidate;
    const source = wholeMatrix(matrices, candidate.source.matrix);
    if (moves.has(source.matrix)) continue;
    if (!isWhole(matrices, candidate.source) && (moves.has(target.matrix) || !canOverhang(matrices, candidate)))
      continue;
    const place = { ...locate(target, moves), rows: source.rows };
    const until = analysis.lastAccess(source);
    const eviction = exact
      ? Math.min(analysis.nextWrite(position, target), evictions.get(target.matrix) ?? Infinity)
      : position;
    const fits =
      until === position
        ? !readsTwice(command, source, new Map())
        : until < eviction && analysis.nextWrite(position, source) > until;
    if (!fits || place.matrix === source.matrix) continue;
    moves.set(source.matrix, place);
    evictions.set(source.matrix, eviction);
  }
  return moves;
}

/**
 * Splicing frames copies all but the last few rows of a matrix to the bottom of a wider one. The matrix can still
 * move there if the wider one grows to hold those rows, which overhang its end.
 */
function canOverhang(matrices: readonly MatrixInfo[], { source, target, exact }: Candidate): boolean {
  const { rows, cols } = matrices[source.matrix];
  const reachesBottom = target.rowOffset + target.rows === matrices[target.matrix].rows;
  return (
    exact && reachesBottom && source.rowOffset === 0 && source.cols === cols && source.rows >= rows * MIN_COPIED_SHARE
  );
}

/** Whether two of the command's operands lie in `place`, so that working in place on one would spoil the other. */
function readsTwice(command: Command, place: Submatrix, moves: Moves): boolean {
  let count = 0;
  forEachOperand(command, (operand) => {
    if (overlap(locate(operand, moves), place)) count++;
  });
  return count > 1;
}

/** Where a submatrix lies after the moves. */
function locate(submatrix: Submatrix, moves: Moves): Submatrix {
  const place = moves.get(submatrix.matrix);
  if (!place) return submatrix;
  if (submatrix.rows === place.rows && submatrix.cols === place.cols) return place;
  return {
    matrix: place.matrix,
    rowOffset: place.rowOffset + submatrix.rowOffset,
    rows: submatrix.rows,
    colOffset: place.colOffset + submatrix.colOffset,
    cols: submatrix.cols,
  };
}

/** A host, which is a matrix that others move into, is allocated throughout. `shortenLifetimes` trims that later. */
function applyMoves(computation: Computation, moves: Moves): Computation {
  if (moves.size === 0) return computation;
  const hosts = new Set(Array.from(moves.values(), (place) => place.matrix));
  const relocate = (operand: Submatrix) => locate(operand, moves);
  const commands = Array.from(hosts, (matrix): Command => ({ kind: "allocate", matrix }));
  for (const original of computation.commands) {
    const isLifetime = original.kind === "allocate" || original.kind === "deallocate";
    if (isLifetime && (moves.has(original.matrix) || hosts.has(original.matrix))) continue;
    const command = namesAny(original, moves) ? mapOperands(original, relocate) : original;
    if (command.kind === "matrixCopy" && command.alpha === 1 && sameSubmatrix(command.source, command.target)) continue;
    commands.push(command);
  }
  for (const matrix of hosts) commands.push({ kind: "deallocate", matrix });
  return { ...computation, matrices: growHosts(computation.matrices, moves), commands };
}

function namesAny(command: Command, moves: Moves): boolean {
  let found = false;
  forEachOperand(command, ({ matrix }) => {
    found ||= moves.has(matrix);
  });
  return found;
}

/** Adds the overhanging rows to each host, and to its label. */
function growHosts(matrices: readonly MatrixInfo[], moves: Moves): MatrixInfo[] {
  const grown = [...matrices];
  moves.forEach((place, guest) => {
    const { rows, cols, label } = grown[place.matrix];
    const overhang = place.rowOffset + place.rows - rows;
    if (overhang <= 0) return;
    const theirs = matrices[guest].label?.indexes;
    const indexes =
      label && theirs && concatenateIndexes([label.indexes, sliceIndexes(theirs, place.rows - overhang, place.rows)]);
    grown[place.matrix] = { rows: rows + overhang, cols, label: label && indexes && { ...label, indexes } };
  });
  return grown;
}
