/** What is compiled: the text in the editor, where it came from, and the files that it may name. */

import { readText } from "stridewise/io";
import { find, html } from "../shell/dom.js";
import { Drafts, withStorage } from "../shell/drafts.js";
import { Editor } from "../shell/editor.js";
import { baseName, download, onDrop, onPick } from "../shell/files.js";
import { formatBytes, messageOf } from "../shell/format.js";
import { errorIn, read } from "../worker/read.js";
import { EXAMPLES } from "./examples.js";

/** Far more than any recipe's config, and well within what the browser's storage holds. */
const MAX_CONFIG_BYTES = 1_000_000;

const [FIRST_EXAMPLE] = EXAMPLES.keys();

const picker = find("example", HTMLSelectElement);
const forget = find("forget", HTMLButtonElement);
const remark = find("file-remark", HTMLElement);

/** Under this key is the name of the config or example that was last on show. */
const LAST_SHOWN = "stridewise-current-config";

const drafts = new Drafts("config");
const lastShown = () => withStorage((storage) => storage.getItem(LAST_SHOWN)) ?? "";
const textOf = (name: string) => EXAMPLES.get(name) ?? drafts.all().get(name);

export class Source {
  readonly editor: Editor;
  files: readonly File[] = [];
  readonly #onChange: () => void;

  constructor(onChange: () => void) {
    this.#onChange = onChange;
    const name = textOf(lastShown()) === undefined ? FIRST_EXAMPLE : lastShown();
    list(name);
    this.editor = new Editor(find("config", HTMLElement), {
      label: "The network, as a Kaldi config",
      text: textOf(name) ?? "",
      // An edited example becomes a new config, so that neither it nor an earlier config is lost.
      onEdit: () => this.#keep(EXAMPLES.has(picker.value) ? freeName("Your config") : picker.value),
    });
    picker.addEventListener("change", () => this.#show(picker.value));
    forget.addEventListener("click", () => {
      if (!confirm(`Delete “${picker.value}” from this browser?`)) return;
      drafts.delete(picker.value);
      this.#show(FIRST_EXAMPLE);
    });
    find("save", HTMLElement).addEventListener("click", () => download("nnet.config", this.editor.text));
    onDrop((files) => this.#open(files));
    onPick(find("files", HTMLInputElement), (files) => this.#open(files));
  }

  #show(name: string): void {
    this.editor.text = textOf(name) ?? "";
    remark.textContent = "";
    list(name);
    this.#onChange();
  }

  #keep(name: string): void {
    const kept = drafts.save(name, this.editor.text);
    remark.textContent = kept ? "" : "This browser will not store your config, so download it before you leave.";
    if (name !== picker.value) list(name);
    this.#onChange();
  }

  /** One file may be a config. The others are for it, or for the config on show, to name. */
  async #open(given: File[]): Promise<void> {
    const config = configAmong(given, this.editor.text);
    if (!config) {
      this.files = [...this.files, ...given];
      return this.#onChange();
    }
    try {
      if (config.size > MAX_CONFIG_BYTES) {
        throw errorIn(config.name, `A config may have at most ${formatBytes(MAX_CONFIG_BYTES)}`);
      }
      const text = await read(config, readText);
      // Another config's files, such as its lda.mat, are not this one's.
      this.files = given.filter((file) => file !== config);
      this.editor.text = text;
      this.#keep(textOf(config.name) === text ? config.name : freeName(config.name));
    } catch (error) {
      remark.textContent = messageOf(error);
      remark.scrollIntoView({ block: "nearest" });
    }
  }
}

/** The config among some files. A file by itself is one, whatever its name, unless it is a matrix or a vector. */
function configAmong(files: File[], shown: string): File | undefined {
  const [{ name: first }] = files;
  const isNamed = shown.split(/[\s=/'"]/).includes(baseName(first));
  if (files.length === 1 && !isNamed && !/\.(mat|vec)$/i.test(first)) return files[0];
  // Of the configs that a recipe writes, the longest is the whole network.
  return files.filter(({ name }) => /\.config(\.|$)/i.test(name)).sort((a, b) => b.size - a.size)[0];
}

function freeName(wanted: string): string {
  let name = wanted;
  for (let number = 2; textOf(name) !== undefined; number++) name = `${wanted} ${number}`;
  return name;
}

function list(current: string): void {
  const group = (label: string, names: Iterable<string>) =>
    html("optgroup", { label }, ...Array.from(names, (name) => html("option", { value: name }, name)));
  const yours = drafts.all().size > 0 ? [group("Yours", [...drafts.all().keys()].sort())] : [];
  picker.replaceChildren(...yours, group("Examples", EXAMPLES.keys()));
  picker.value = current;
  forget.disabled = EXAMPLES.has(current);
  withStorage((storage) => storage.setItem(LAST_SHOWN, current));
}
