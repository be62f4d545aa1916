import { createPatch, FILE_HEADERS_ONLY } from "diff";

/** A unified diff between two maps of file names to text, which is empty if they are the same. */
export function formatChanges(folder, before, after) {
  const options = { context: 3, stripTrailingCr: true, headerOptions: FILE_HEADERS_ONLY };
  return [...new Set([...after.keys(), ...before.keys()])]
    .map((name) =>
      createPatch(`${folder}/${name}`, before.get(name) ?? "", after.get(name) ?? "", "committed", "now", options),
    )
    .filter((patch) => /^@@/m.test(patch))
    .join("\n");
}
