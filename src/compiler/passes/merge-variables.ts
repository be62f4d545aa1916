/**
 * Where a command takes one rectangle to another of the same size, the two can often be the same memory:
 * a copy then vanishes, and a component or a scaled copy works in place. One of the two must be a whole
 * matrix, which moves into the other. It either takes the place over, if the two are never in use at once,
 * or shares it, if they are equal and neither changes while the other is in use.
 *
 * One sweep forward moves targets into their sources, and one backward moves sources into their targets.
 * In these directions a move never spoils an earlier one, so each sweep needs only one analysis.
 */

import { concatenateIndexes, sliceIndexes } from "../../nnet/indexes.js";
import { forEachOperand, inPlaceOperands, isWhole, mapOperands, overlap, sameSubmatrix } from "../accesses.js";
import { ComputationAnalysis } from "../analysis.js";
import {
  type Command,
  type Computation,
  type MatrixInfo,
  type Submatrix,
  TEST_MODE,
  wholeMatrix,
} from "../computation.js";

/** A command that would be right with `source` and `target` in one place. */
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

/** With less of a matrix copied than this, the rows that overhang waste too much memory. */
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
    if (!analysis.isPlain(source.matrix) || !analysis.isPlain(target.matrix)) return;
    if (analysis.firstAccess(target) !== position) return;
    candidates.push({ position, command, source, target, exact: command.kind === "matrixCopy" && command.alpha === 1 });
  });
  return candidates;
}

function moveTargets(computation: Computation): Moves {
  const analysis = new ComputationAnalysis(computation);
  const moves: Moves = new Map();
  // A matrix that shares a place is only another name for its owner, whose variables stay in use on its behalf.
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
  // For each matrix that has moved, the first command that writes to its place on behalf of another.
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
 * Splicing frames copies all but the last few rows of a matrix to the foot of a wider one. The matrix can
 * still move there, if the wider one grows to hold the rest.
 */
function canOverhang(matrices: readonly MatrixInfo[], { source, target, exact }: Candidate): boolean {
  const { rows, cols } = matrices[source.matrix];
  const reachesFoot = target.rowOffset + target.rows === matrices[target.matrix].rows;
  return (
    exact && reachesFoot && source.rowOffset === 0 && source.cols === cols && source.rows >= rows * MIN_COPIED_SHARE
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

/** The matrices that others move into live from start to end; `shortenLifetimes` trims that. */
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
