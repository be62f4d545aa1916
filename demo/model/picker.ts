/** The slots that hold the visitor's files, and the list of the files that are in none. */

import { find, html } from "../shell/dom.js";
import { onDrop, onPick } from "../shell/files.js";
import { formatBytes, formatCount, formatNames } from "../shell/format.js";
import { type Files, SLOTS, type Slot, sortFiles, type Unused } from "./slots.js";

export interface PickerOptions {
  /** Called as soon as files are given, since sorting them takes a moment. */
  readonly onWait: () => void;
  readonly onChange: (files: Files) => void;
}

export class FilePicker {
  files: Files = {};
  #unused: readonly Unused[] = [];
  readonly #options: PickerOptions;
  readonly #slots = (Object.keys(SLOTS) as Slot[]).map((slot) => this.#makeSlot(slot));
  /** Drops take effect in their order, however long each takes to sort. */
  #sorting = Promise.resolve();

  constructor(options: PickerOptions) {
    this.#options = options;
    find("slots", HTMLElement).append(...this.#slots.map(({ root }) => root));
    for (const id of ["files", "folder"]) onPick(find(id, HTMLInputElement), (given) => this.#add(given));
    onDrop((given, target) => {
      const aim = given.length === 1 && this.#slots.find(({ root }) => root.contains(target as Node));
      if (aim) this.#put(aim.slot, given);
      else this.#add(given);
    });
  }

  show(files: Files, unused: readonly Unused[]): void {
    [this.files, this.#unused] = [files, unused];
    for (const { slot, root, note, clear } of this.#slots) {
      const held = files[slot];
      root.classList.toggle("chosen", held !== undefined);
      clear.hidden = !held;
      const size = formatBytes(held?.reduce((sum, { size }) => sum + size, 0) ?? 0);
      note.textContent = held
        ? `${formatNames(
            held.map(({ name }) => name),
            3,
          )} (${size})`
        : SLOTS[slot].hint;
    }
    const list = find("unused", HTMLDetailsElement);
    list.hidden = unused.length === 0;
    const names = formatNames(
      unused.map(({ file }) => file.name),
      3,
    );
    list.children[0].textContent = `Not used (${formatCount(unused.length)}): ${names}`;
    list.children[1].replaceChildren();
    for (const item of unused) list.children[1].append(this.#describe(item));
    this.#options.onChange(files);
  }

  #add(given: File[]): void {
    this.#options.onWait();
    this.#sorting = this.#sorting.then(async () => {
      const { files, unused } = await sortFiles(given);
      // A folder with a model and its input is a whole job, to which earlier files do not belong.
      const isWhole = files.input && files.model?.[0].name.includes("/");
      this.show({ ...(isWhole ? {} : this.files), ...files }, [...unused, ...(isWhole ? [] : this.#unused)]);
    });
  }

  #put(slot: Slot, given: readonly File[] | undefined): void {
    const { [slot]: _, ...others } = this.files;
    const unused = this.#unused.filter(({ file }) => !given?.includes(file));
    this.show(given ? { ...others, [slot]: given } : others, unused);
  }

  #makeSlot(slot: Slot) {
    const { title } = SLOTS[slot];
    const input = html("input", { type: "file", id: slot, ...(slot === "input" && { multiple: "" }) });
    const note = html("span", { class: "note" });
    const clear = html("button", { type: "button", "aria-label": `Clear ${title}` }, "×");
    onPick(input, (given) => this.#put(slot, given));
    clear.addEventListener("click", () => {
      this.#put(slot, undefined);
      input.focus();
    });
    return { slot, note, clear, root: html("div", {}, html("label", { class: "file" }, title, note, input), clear) };
  }

  #describe({ file, reason, slot }: Unused): HTMLElement {
    const item = html("li", {}, `${file.name}: ${reason}. `);
    if (!slot) return item;
    const use = html("button", { type: "button", "aria-label": `Use ${file.name}` }, `Use as ${SLOTS[slot].title}`);
    use.addEventListener("click", () => {
      const displaced = (this.files[slot] ?? []).map((old) => ({ file: old, slot, reason: "you chose another" }));
      this.#unused = [...displaced, ...this.#unused];
      this.#put(slot, [file]);
    });
    item.append(use);
    return item;
  }
}
