// The reference. TypeDoc reads the declarations and their TSDoc, and this lays its model out as Markdown, with a line
// of a table for each member. (Its Markdown plugin spends four headings on each, and three times the length.)

import { basename } from "node:path";
import { Application, Comment, Converter, makeRecursiveVisitor, ReflectionKind } from "typedoc";

const {
  Class,
  Constructor,
  Function: FunctionKind,
  Interface,
  Module,
  SomeMember,
  TypeAlias,
  Variable,
} = ReflectionKind;

const isError = (exported) => exported.name.endsWith("Error");

/** In the order of a page. An export belongs to the first that takes it. */
const SECTIONS = [
  ["Functions", (it) => it.kindOf(FunctionKind)],
  ["Classes", (it) => it.kindOf(Class) && !isError(it)],
  ["Constants", (it) => it.kindOf(Variable)],
  ["Errors", (it) => it.kindOf(Class)],
  ["Types", () => true],
];

/** What members that the language defines do, where they have no comment. */
const STANDARD_MEMBERS = new Map([
  ["[Symbol.dispose]", "Lets it be declared with `using`."],
  ["[Symbol.asyncDispose]", "Lets it be declared with `await using`."],
]);

const NOTICE = "<!-- Written by `npm run api` from the TSDoc in src/. -->";

/** The text of each page, by its file name. */
export async function referencePages(entries, program) {
  const options = {
    name: "stridewise",
    readme: "none",
    sort: ["source-order"],
    sortEntryPoints: false,
    excludePrivate: true,
    excludeProtected: true,
    excludeExternals: true,
    externalPattern: ["**/typescript/lib/**"],
    logLevel: "Warn",
  };
  const app = await Application.bootstrap(options, []);
  app.converter.on(Converter.EVENT_CREATE_DECLARATION, spellOutAlias);
  const { children: modules } = app.converter.convert(
    entries.map(({ name, declarations }) => ({
      displayName: name,
      program,
      sourceFile: program.getSourceFile(declarations),
    })),
  );
  for (const module of modules) linkTensorTypes(module);
  return new Map([["README.md", contents(modules)], ...modules.map((it) => [fileOf(it), page(it)])]);
}

/** `(typeof NAMES)[number]` says nothing to one who cannot see NAMES, so it becomes the union that it stands for. */
function spellOutAlias(context, reflection) {
  if (!reflection.kindOf(TypeAlias)) return;
  const symbol = context.getSymbolFromReflection(reflection);
  if (!/^\(?typeof /.test(symbol.declarations[0].type.getText())) return;
  const union = context.converter.convertType(context, context.checker.getDeclaredTypeOfSymbol(symbol));
  // TypeDoc has yet to set the type as written.
  context.converter.on(Converter.EVENT_RESOLVE_BEGIN, () => Object.assign(reflection, { type: union }));
}

/** The classes that `Tensor` is made of say `OutOptions<Tensor>` for what users import as `OutOptions`, and so on. */
function linkTensorTypes(module) {
  const visitor = makeRecursiveVisitor({
    reference(type) {
      const exported = !type.reflection && `${type.typeArguments}` === "Tensor" && module.getChildByName([type.name]);
      if (exported) Object.assign(type, { typeArguments: undefined, _target: exported.id });
    },
    reflection: ({ declaration }) => visit(declaration),
  });
  const visit = (reflection) => {
    reflection.type?.visit(visitor);
    reflection.traverse((child) => void visit(child));
  };
  visit(module);
}

function contents(modules) {
  const rows = modules.map((module) => {
    const values = exportsOf(module).filter((it) => it.kindOf([FunctionKind, Class, Variable]));
    const names = values.filter((it) => !isError(it)).map((it) => link(it));
    return [`[\`${module.name}\`](${fileOf(module)})`, names.join(", ")];
  });
  return paragraphs([
    NOTICE,
    "# API reference",
    "There is a page for each entry point. The [guides](../../README.md#manual) explain how the parts go together.",
    table(["Import from", "Functions, classes and constants"], rows),
    "[snapshot.txt](snapshot.txt) has every signature, error code and flag of the command line, without the prose.\n",
  ]);
}

function page(module) {
  const sectionOf = (exported) => SECTIONS.find(([, takes]) => takes(exported))[0];
  const sections = SECTIONS.map(([title]) => [title, exportsOf(module).filter((it) => sectionOf(it) === title)]).filter(
    ([, exports]) => exports.length > 0,
  );
  const index = sections.map(
    ([title, exports]) => `- **${title}:** ${exports.map((it) => link(it, module)).join(", ")}`,
  );
  const body = sections.flatMap(([title, exports]) => [`## ${title}`, ...exports.map(entry)]);
  return `${paragraphs([NOTICE, `# ${module.name}`, prose(module), index.join("\n"), ...body])}\n`;
}

function entry(exported) {
  const heading = `### ${exported.name}`;
  if (exported.isReference()) return `${heading}\n\nThe same as ${link(exported.getTargetReflectionDeep())}.`;
  const declarations = exported.kindOf(FunctionKind)
    ? exported.signatures.flatMap((it) => [code(`function ${exported.name}${callSignature(it)}`), prose(it)])
    : [code(declarationHead(exported)), prose(exported)];
  const rows = membersOf(exported).flatMap(memberRows);
  const mentions = mentionedBy(exported).map((it) => link(it, exported.parent));
  return paragraphs([
    heading,
    ...declarations,
    rows.length > 0 && memberList(rows),
    mentions.length > 0 && `See ${mentions.join(", ")}.`,
  ]);
}

function declarationHead(exported) {
  const name = exported.name + typeParameters(exported);
  if (exported.kindOf(Variable)) return `const ${name}${membersOf(exported).length > 0 ? "" : `: ${exported.type}`}`;
  if (!exported.kindOf([Class, Interface]))
    return `type ${name}${exported.type ? ` =${definition(exported.type)}` : ""}`;
  const keyword = exported.kindOf(Interface) ? "interface" : exported.flags.isAbstract ? "abstract class" : "class";
  // A base that cannot be imported goes unnamed, and its members are listed instead.
  const bases = exported.extendedTypes?.filter((base) => base.reflection || base.package === "typescript") ?? [];
  return `${keyword} ${name}${bases.length > 0 ? ` extends ${bases.join(", ")}` : ""}`;
}

function definition(type) {
  const isLongUnion = type.type === "union" && `${type}`.length > 90;
  return isLongUnion ? type.types.map((member) => `\n  | ${member}`).join("") : ` ${type}`;
}

function membersOf(exported) {
  const members = exported.children ?? exported.type?.declaration?.children ?? [];
  const isListedInBase = ({ name, flags }) =>
    flags.isInherited && exported.extendedTypes?.some((base) => base.reflection?.getChildByName([name]));
  const isBoilerplate = (member) =>
    member.name === "[toStringTag]" || (isError(exported) && (member.name === "name" || member.kindOf(Constructor)));
  // Where a constructor is @internal, the compiler makes up one without parameters or a comment.
  const isMadeUp = (member) => member.kindOf(Constructor) && !member.signatures[0].sources;
  return members
    .filter((member) => !isListedInBase(member) && !isBoilerplate(member) && !isMadeUp(member))
    .toSorted((a, b) => a.flags.isInherited - b.flags.isInherited);
}

function memberList(rows) {
  const isDescribed = rows.some(([, description]) => description);
  return isDescribed ? table(["Member", "Description"], rows) : rows.map(([member]) => `- ${member}`).join("\n");
}

function memberRows(member) {
  const prefix = member.flags.isStatic ? "static " : "";
  const name = prefix + member.name.replace(/^\[(\w+)\]$/, "[Symbol.$1]") + (member.flags.isOptional ? "?" : "");
  const row = (text, documented) => [`\`${tidy(text)}\``, prose(documented) || STANDARD_MEMBERS.get(name) || ""];
  if (member.kindOf(Constructor))
    return member.signatures.map((it) => row(`new ${member.parent.name}${parameters(it)}`, it));
  if (member.signatures) return member.signatures.map((it) => row(name + callSignature(it), it));
  const typed = member.getSignature ?? member;
  return [row(`${name}: ${typed.type}`, typed)];
}

/** The other exports that a declaration's types name. */
function mentionedBy(exported) {
  const found = new Set();
  const members = membersOf(exported);
  const visitor = makeRecursiveVisitor({
    reference: ({ reflection }) => reflection?.parent?.kindOf(Module) && found.add(reflection),
    reflection: ({ declaration }) => visit(declaration),
  });
  const visit = (reflection) => {
    if (reflection.parent === exported && reflection.kindOf(SomeMember) && !members.includes(reflection)) return;
    for (const type of [reflection.type, ...(reflection.extendedTypes ?? [])]) type?.visit(visitor);
    reflection.traverse((child) => void visit(child));
  };
  visit(exported);
  found.delete(exported);
  return [...found].sort(byName);
}

const byName = (a, b) => a.name.localeCompare(b.name, "en");

const exportsOf = (module) => module.children.toSorted(byName);

const callSignature = (signature) => `${typeParameters(signature)}${parameters(signature)}: ${signature.type}`;

function parameters(signature) {
  const list = (signature.parameters ?? []).map(
    (it) => `${it.flags.isRest ? "..." : ""}${nameOf(it)}${it.flags.isOptional ? "?" : ""}: ${it.type}`,
  );
  return `(${list.join(", ")})`;
}

/** A parameter that is destructured has no name, and gets the last word of its type's. */
function nameOf({ name, type }) {
  return name === "__namedParameters" ? (type.name?.match(/[A-Z][a-z]*$/)[0].toLowerCase() ?? "options") : name;
}

function typeParameters(generic) {
  const list = generic.typeParameters?.map(
    (it) => `${it.name}${it.type ? ` extends ${it.type}` : ""}${it.default ? ` = ${it.default}` : ""}`,
  );
  return list?.length ? `<${list.join(", ")}>` : "";
}

function prose({ comment }) {
  const text = (parts) => Comment.combineDisplayParts(parts).replace(/\{@link ([^}]+)\}/g, "`$1`");
  const tags = comment?.blockTags.map(({ tag, content }) => `_${tag.slice(1)}:_ ${text(content)}`) ?? [];
  return paragraphs([text(comment?.summary), ...tags]);
}

const fileOf = (module) => `${basename(module.name)}.md`;

function link({ name, parent }, from) {
  return `[\`${name}\`](${parent === from ? "" : fileOf(parent)}#${name.toLowerCase()})`;
}

/** Takes out the default type arguments that the compiler fills in. */
const tidy = (text) => text.replace(/<ArrayBufferLike>|, any, any(?=>)/g, "");

const code = (text) => `\`\`\`ts\n${tidy(text)}\n\`\`\``;

const paragraphs = (parts) => parts.filter(Boolean).join("\n\n");

function table(head, rows) {
  const line = (cells) =>
    `| ${cells.map((cell) => cell.replaceAll("|", "\\|").replace(/\s*\n\s*/g, " ")).join(" | ")} |`;
  return [head, head.map(() => "---"), ...rows].map(line).join("\n");
}
