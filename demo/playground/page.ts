import { javascript } from "@codemirror/lang-javascript";
import { syntaxHighlighting } from "@codemirror/language";
import { keymap } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { find, html, onSubmit } from "../shell/dom.js";
import { Drafts } from "../shell/drafts.js";
import { Editor } from "../shell/editor.js";
import { formatTime } from "../shell/format.js";
import { Job } from "../shell/job.js";
import { SAMPLES } from "./samples.js";
import { draw } from "./view.js";

const chooser = find("sample", HTMLSelectElement);
const reset = find("reset", HTMLButtonElement);
const output = find("output", HTMLElement);
const drafts = new Drafts("playground");

const editor = new Editor(find("editor", HTMLElement), {
  label: "Code",
  text: "",
  extensions: [
    javascript({ typescript: true }),
    syntaxHighlighting(classHighlighter),
    keymap.of([
      {
        key: "Mod-Enter",
        run: () => {
          run();
          return true;
        },
      },
    ]),
  ],
  onEdit() {
    find("unsaved", HTMLElement).hidden = drafts.save(chooser.value, editor.text);
    showChoices();
  },
});

const job = new Job("play", {
  status: find("status", HTMLElement),
  running: "Running…",
  freshWorker: true,
  onProgress(item) {
    if (item.kind !== "failure") output.append(draw(item));
    else {
      const { message, line } = item;
      if (line) editor.markError(line, message);
      job.stop("failed", line ? `Line ${line}: ${message}` : message);
    }
  },
  onResult: (ms) => `Ran in ${formatTime(ms)}.`,
});

function clear(): void {
  output.replaceChildren();
  editor.clearError();
}

function run(): void {
  clear();
  job.start(editor.text);
}

function showChoices(): void {
  const edited = drafts.all();
  for (const option of chooser.options) {
    option.text = `${SAMPLES.get(option.value)?.title}${edited.has(option.value) ? " (edited)" : ""}`;
  }
  reset.hidden = !edited.has(chooser.value);
}

/** Opens the sample that the address names. A visitor's own code may never end, so it waits to be run. */
function open(): void {
  const name = location.hash.slice(1);
  chooser.value = SAMPLES.has(name) ? name : chooser.value;
  const draft = drafts.all().get(chooser.value);
  editor.text = draft ?? SAMPLES.get(chooser.value)?.code ?? "";
  showChoices();
  if (draft === undefined) run();
  else {
    clear();
    job.stop("cancelled", "This is your edited code. Run it to see its output.");
  }
}

chooser.append(...Array.from(SAMPLES.keys(), (value) => html("option", { value })));
chooser.addEventListener("change", () => {
  location.replace(`#${chooser.value}`);
});
reset.addEventListener("click", () => {
  drafts.delete(chooser.value);
  open();
  chooser.focus();
});
// The link that skips to the content changes the address too.
addEventListener("hashchange", () => SAMPLES.has(location.hash.slice(1)) && open());
onSubmit(find("form", HTMLFormElement), run);
open();
