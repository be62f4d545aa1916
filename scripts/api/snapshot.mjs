// All that a user's code or script can depend on, in an order that does not change when source is moved.

import { syncBuiltinESMExports } from "node:module";
import os from "node:os";
import { pathToFileURL } from "node:url";
import { register } from "tsx/esm/api";
import ts from "typescript";

const MANIFEST_FIELDS = ["name", "type", "engines", "bin", "exports", "peerDependencies"];

/** A made-up number of cores, chosen to differ from every flag's fixed default. */
const CORES = 37;

export async function snapshot(manifest, entries, program) {
  register();
  const fields = Object.fromEntries(MANIFEST_FIELDS.map((field) => [field, manifest[field]]));
  const sections = [
    ["package.json", [JSON.stringify(fields, null, 2)]],
    ...declarationSections(entries, program),
    ["Error codes", await errorCodes(entries)],
    ...(await commandSections()),
  ];
  const text = sections.map(([title, lines]) => `\n## ${title}\n\n${lines.join("\n")}\n`).join("");
  return `# The public surface. Written by \`npm run api\`, and checked in CI.\n${text}`;
}

const load = (path) => import(pathToFileURL(path).href);

/** A section for each entry point, and one for the types that their exports mention but that cannot be imported. */
function declarationSections(entries, program) {
  const checker = program.getTypeChecker();
  const resolve = (symbol) => (symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol);
  const isEmitted = (node) => !program.isSourceFileDefaultLibrary(node.getSourceFile());
  const reached = new Set();

  const sections = entries.map(({ name, declarations }) => {
    const module = checker.getSymbolAtLocation(program.getSourceFile(declarations));
    const exports = checker.getExportsOfModule(module).sort(byName);
    const lines = exports.map((exported) => {
      const symbol = resolve(exported);
      reached.add(symbol);
      const isHiddenValue =
        symbol.flags & ts.SymbolFlags.Value && exported.declarations.some(ts.isTypeOnlyExportDeclaration);
      return `${isHiddenValue ? "export type" : "export"}${exported.name === symbol.name ? "" : ` as ${exported.name}`} ${print(symbol)}`;
    });
    return [name, lines];
  });

  const exportCount = reached.size;
  const visit = (node) => {
    const mentioned = ts.isIdentifier(node) && checker.getSymbolAtLocation(node);
    if (mentioned && resolve(mentioned).declarations?.some((it) => isTopLevel(it) && isEmitted(it))) {
      reached.add(resolve(mentioned));
    }
    ts.forEachChild(node, visit);
  };
  // A set's iterator also gives what is added meanwhile.
  for (const symbol of reached) symbol.declarations.forEach(visit);
  const unexported = [...reached].slice(exportCount).sort(byName);
  return [...sections, ["Reachable, but not exported", unexported.map(print)]];
}

const byName = (a, b) => a.name.localeCompare(b.name, "en");

const statementOf = (node) => (ts.isVariableDeclaration(node) ? node.parent.parent : node);

const isTopLevel = (node) => !ts.isSourceFile(node) && ts.isSourceFile(statementOf(node).parent);

const printer = ts.createPrinter({ removeComments: true, newLine: ts.NewLineKind.LineFeed });

function print(symbol) {
  return symbol.declarations
    .map((node) => printer.printNode(ts.EmitHint.Unspecified, statementOf(node), node.getSourceFile()))
    .map((text) => text.replace(/^ *#private;\n|^(export )?(declare )?|import\("[^"]*"\)\./gm, ""))
    .join("\n");
}

async function errorCodes(entries) {
  const exports = (await Promise.all(entries.map(({ source }) => load(source)))).flatMap(Object.values);
  const errors = exports.filter((value) => value?.prototype instanceof Error).map((Class) => new Class(""));
  return errors.flatMap(({ name, code }) => (code ? [`${code}: ${name}`] : [])).sort();
}

/** The flags are read back from the parser, so that they are spelled as it takes them. */
async function commandSections() {
  // The snapshot has to be the same on every machine.
  os.availableParallelism = () => CORES;
  syncBuiltinESMExports();
  const { SUBCOMMANDS } = await load("src/cli/subcommands.ts");
  const { FlagSet } = await load("src/cli/arguments.ts");
  const { Commander } = await load("src/cli/commander.ts");
  const { dashedName } = await load("src/io/kaldi/options-file.ts");
  const sections = [];
  for (const [name, , loadCommand] of SUBCOMMANDS) {
    const { subcommand } = await loadCommand();
    const parser = new Commander();
    new FlagSet(subcommand).declareIn(parser);
    const show = (key) => (key === subcommand.optional ? `[${dashedName(key)}]` : `<${dashedName(key)}>`);
    const usage = ["stridewise", name, ...Object.keys(subcommand.arguments).map(show)];
    sections.push([usage.join(" "), parser.options.map(describeFlag).sort()]);
  }
  return sections;
}

function describeFlag({ flags, long, hidden, defaultValue }) {
  if (hidden) return `${long} is ignored`;
  return defaultValue === undefined
    ? flags
    : `${flags} (default ${defaultValue === CORES ? "one for each core" : defaultValue})`;
}
