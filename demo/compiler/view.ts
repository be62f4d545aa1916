/** A computation three ways: in the arena, as commands, and by its analysis. A matrix picked in one shows in all. */

import { find, html, showFigures, tableRow } from "../shell/dom.js";
import { formatBytes, formatCount } from "../shell/format.js";
import type { Compiled } from "./task.js";

const results = find("results", HTMLElement);
const picker = find("matrix", HTMLSelectElement);
const listing = find("commands", HTMLElement);

/** A matrix's name in a command, but not a node or component that is named like one. */
const MATRIX_NAME = /(?<![\w.-]|accept |provide )m(\d+)(?![\w.'(-])/;

export function showComputation(compiled: Compiled): void {
  const { before, after, commands, matrices } = compiled;
  const unoptimised = (value: string) => `${value} with no passes`;
  showFigures(find("figures", HTMLElement), [
    ["Commands", formatCount(after.commands), unoptimised(formatCount(before.commands))],
    ["Matrices", formatCount(after.matrices), unoptimised(formatCount(before.matrices))],
    ["Arena", formatBytes(after.arenaBytes), unoptimised(formatBytes(before.arenaBytes))],
  ]);
  showArena(compiled);
  listing.replaceChildren(
    ...commands.map((command) =>
      html("li", {}, ...command.split(MATRIX_NAME).map((part, i) => (i % 2 ? matrixButton(Number(part)) : part))),
    ),
  );

  const kept = Math.min(Math.max(picker.selectedIndex, 0), matrices.length - 1);
  picker.replaceChildren(...matrices.map(({ description }) => html("option", {}, description)));
  picker.onchange = () => select(compiled, picker.selectedIndex, true);
  results.onclick = ({ target }) => {
    const button = (target as Element).closest<HTMLElement>("[data-matrix]");
    if (!button) return;
    select(compiled, Number(button.dataset.matrix), !listing.contains(button));
    find("analysis", HTMLElement).scrollIntoView({ block: "nearest" });
  };
  select(compiled, kept, false);
}

/** There are too many of these for the Tab key to stop at. Keyboard users choose a matrix with the picker. */
function matrixButton(matrix: number, attributes: Record<string, string> = { class: "name" }): HTMLElement {
  const name = html("span", {}, `m${matrix}`);
  return html("button", { type: "button", tabindex: -1, "data-matrix": matrix, ...attributes }, name);
}

function showArena({ after: { placements, arenaBytes }, matrices }: Compiled): void {
  const steps = placements.reduce((most, { lastStep }) => Math.max(most, lastStep + 1), 1);
  const blocks = placements.map(({ matrix, byteOffset, bytes, firstStep, lastStep }) => {
    const { description, derivative } = matrices[matrix];
    const across = `left: ${(100 * firstStep) / steps}%; width: ${(100 * (lastStep + 1 - firstStep)) / steps}%`;
    const upward = `bottom: ${(100 * byteOffset) / arenaBytes}%; height: ${(100 * bytes) / arenaBytes}%`;
    const title = `${description}; ${formatBytes(bytes)} at ${formatBytes(byteOffset)}, ops ${firstStep} to ${lastStep}`;
    return matrixButton(matrix, {
      class: derivative ? "block gold" : "block teal",
      style: `${across}; ${upward}`,
      title,
    });
  });
  find("arena", HTMLElement).replaceChildren(...blocks);
}

function select({ commands, matrices }: Compiled, matrix: number, scroll: boolean): void {
  const { queries, accesses } = matrices[matrix];
  picker.selectedIndex = matrix;
  for (const button of results.querySelectorAll<HTMLElement>("[data-matrix]")) {
    button.ariaPressed = `${Number(button.dataset.matrix) === matrix}`;
  }
  const nameOf = (command: number) => (command < 0 ? "none" : command < commands.length ? `c${command}` : "the end");
  find("queries", HTMLElement).replaceChildren(...queries.map(([name, command]) => tableRow(name, nameOf(command))));
  const uses = accesses.map(({ command, access }) => `c${command} ${access}s`).join(", ");
  find("accesses", HTMLElement).textContent = uses ? `${uses}.` : "No command uses it.";
  const firstLine = listing.querySelector<HTMLElement>("li:has([aria-pressed=true])");
  if (scroll && firstLine) listing.parentElement?.scrollTo({ top: firstLine.offsetTop });
}
