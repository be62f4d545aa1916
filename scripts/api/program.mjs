import ts from "typescript";

/** The entry points' declarations, as a user's compiler sees them. */
export function readDeclarations(entries) {
  return ts.createProgram(
    entries.map(({ declarations }) => declarations),
    {
      module: ts.ModuleKind.NodeNext,
      target: ts.ScriptTarget.ES2022,
      lib: ["lib.es2023.d.ts", "lib.esnext.disposable.d.ts", "lib.dom.d.ts"],
      types: [],
      strict: true,
    },
  );
}
