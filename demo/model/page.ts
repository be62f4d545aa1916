import type { BackendName } from "stridewise";
import { find, onSubmit } from "../shell/dom.js";
import { formatEngine, plural } from "../shell/format.js";
import { Job } from "../shell/job.js";
import { makeFields, type Program, readFields } from "./options.js";
import { FilePicker } from "./picker.js";
import { showResult, withdrawResult } from "./results.js";

const form = find("form", HTMLFormElement);
const program = find("program", HTMLSelectElement);
const node = find("node", HTMLInputElement);
const fields = { compute: find("compute-flags", HTMLElement), xvector: find("xvector-flags", HTMLElement) };

const job = new Job("runModel", {
  status: find("status", HTMLElement),
  results: find("results", HTMLElement),
  running: "Running the model…",
  onResult(result) {
    showResult(result);
    const model = picker.files.model?.[0].name ?? "the bundled model";
    return `Computed ${plural(result.outputs.length, "utterance")} with ${model}, on ${formatEngine(result.engine)}.`;
  },
  onStop: () => find("remarks", HTMLElement).replaceChildren(),
});

const picker = new FilePicker({
  onWait() {
    withdrawResult();
    job.wait("Looking at the files…");
  },
  onChange: run,
});

function run(): void {
  const { files } = picker;
  const chosen = program.value as Program;
  for (const [name, group] of Object.entries(fields)) group.hidden = name !== chosen;
  // The bundled model is known to be a chain model. Any other gets Kaldi's default.
  const known = !files.model && chosen === "compute" && { frameSubsamplingFactor: 3 };
  fields.compute.querySelector("[name=frameSubsamplingFactor]")?.setAttribute("placeholder", files.model ? "1" : "3");
  const output = node.value.trim();
  withdrawResult();
  job.start({
    files,
    program: chosen,
    options: { ...known, ...readFields(fields[chosen]), ...(output && { output }) },
    zeroIvectors: find("zeros", HTMLInputElement).checked,
    backend: find("backend", HTMLSelectElement).value as BackendName,
  });
}

for (const name of ["compute", "xvector"] as const) fields[name].append(...makeFields(name));
onSubmit(form, run);
find("options", HTMLElement).addEventListener("change", run);
find("restore", HTMLElement).addEventListener("click", () => {
  form.reset();
  picker.show({}, []);
});

picker.show({}, []);
