// Generates what the host and the kernels must agree on, from src/backend/wasm/interface.ts and the ops' definitions.

import { tsImport } from "tsx/esm/api";

export const load = (path) => tsImport(`../src/${path}.ts`, import.meta.url);
const [{ STRUCTS, KERNELS }, protocol, { OPS }, { EXTENSIONS }, { ELEMENTWISE }, { REDUCE_FUNCTIONS }] =
  await Promise.all(
    [
      "backend/wasm/interface",
      "backend/wasm/protocol",
      "ops/op",
      "ops/extensions",
      "ops/elementwise",
      "ops/defs/reduce",
    ].map(load),
  );

/** Each extension has a place in linear memory, and its kernels are reached through one export that is named for it. */
export const extensions = Object.entries(EXTENSIONS).map(([name, routines], index) => {
  if (index >= protocol.MOST_EXTENSIONS) throw new Error("protocol.ts has no room for another extension");
  const address = protocol.FIRST_EXTENSION + index * protocol.EXTENSION_BYTES;
  return { name, routines, address, entry: `extension${address}`, mostBytes: protocol.EXTENSION_BYTES - 4 };
});

/** The kinds of field, each written by the `LaunchWriter` method of its name: its size in words, and its type on each side. */
const PRIMITIVES = {
  i32: { words: 1, host: "number", kernel: "i32" },
  flag: { words: 1, host: "boolean | undefined", kernel: "i32" },
  f64: { words: 2, host: "number", kernel: "f64" },
  address: { words: 1, host: "View | undefined", kernel: "usize" },
  matrix: { words: 5, host: "View | undefined", kernel: "View", isClass: true },
  leaf: { words: 3, host: "View | number | undefined", kernel: "Leaf", isClass: true },
};
const ELEMENT_TYPES = { float32: "f32", float64: "f64", int32: "i32", uint8: "u8" };

const capitalize = (name) => name[0].toUpperCase() + name.slice(1);
const lines = (object, line) =>
  Object.entries(object)
    .flatMap(([name, value]) => line(name, value))
    .join("\n");

// `encodeRoutine` writes these structs.
const routines = [OPS, ...Object.values(EXTENSIONS)].flatMap(Object.entries).filter(([, { work }]) => work);
const [structs, kernels] = [{ ...STRUCTS }, { ...KERNELS }];
for (const [kind, { operands, settings, dtypes, folder }] of routines) {
  const fields = [...Object.keys(operands).map((name) => [name, "matrix"]), ...settings.map((name) => [name, "i32"])];
  structs[capitalize(kind)] = Object.fromEntries(fields);
  const file = (folder ? `${folder}/` : "") + kind.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
  kernels[kind] = { file, struct: capitalize(kind), dtypes: dtypes.length > 1 ? dtypes : undefined };
}

/** A kernel has a number for each dtype that it is compiled for. */
const variants = Object.entries(kernels).flatMap(([name, { struct, dtypes = [undefined] }]) =>
  dtypes.map((dtype) => ({ name, struct, dtype })),
);

const ENUMS = lines(
  { ElementType: ELEMENT_TYPES, MapCode: ELEMENTWISE, ReduceCode: REDUCE_FUNCTIONS },
  (name, table) => [`export enum ${name} { ${Object.keys(table).join(", ")} }`],
);

/** A list is two words: its length, and the bytes from its struct to its items. */
function wordsOf(type) {
  if (Array.isArray(type)) return 2;
  return PRIMITIVES[type]?.words ?? Object.values(structs[type]).reduce((sum, field) => sum + wordsOf(field), 0);
}

/** Each field's lines, given its name, its type and its offset in words. */
function fieldLines(fields, line) {
  let end = 0;
  return lines(fields, (name, type) => {
    end += wordsOf(type);
    return line(name, type, end - wordsOf(type));
  });
}

function hostStruct(struct, fields) {
  const typeOf = (type) => (Array.isArray(type) ? `readonly (${typeOf(type[0])})[]` : (PRIMITIVES[type]?.host ?? type));
  const write = (type, at, value) =>
    type in PRIMITIVES ? `writer.${type}(${at}, ${value});` : `write${type}(writer, ${value}, ${at});`;
  const field = (name, type, offset) => {
    if (!Array.isArray(type)) return `  ${write(type, `at + ${offset}`, `values.${name}`)}`;
    const words = wordsOf(type[0]);
    const first = `writer.list(at, ${offset}, values.${name}.length, ${words})`;
    const item = write(type[0], `first + ${words} * i`, `values.${name}[i]`);
    return `  for (let i = 0, first = ${first}; i < values.${name}.length; i++) ${item}`;
  };
  return `
export interface ${struct} {
${lines(fields, (name, type) => `  readonly ${name}${typeOf(type).endsWith("undefined") ? "?" : ""}: ${typeOf(type)};`)}
}

export function write${struct}(writer: LaunchWriter, values: ${struct}, at = writer.reserve(${wordsOf(struct)})): void {
${fieldLines(fields, field)}
}`;
}

function kernelStruct(struct, fields) {
  const typeOf = (type) => PRIMITIVES[type]?.kernel ?? type;
  const read = (type, address, offset) =>
    type in structs || PRIMITIVES[type].isClass
      ? `changetype<${typeOf(type)}>(${address} + ${offset})`
      : `load<${typeOf(type)}>(${address}, ${offset})`;
  const self = "changetype<usize>(this)";
  const field = (name, type, offset) => {
    if (!Array.isArray(type))
      return `  @inline get ${name}(): ${typeOf(type)} { return ${read(type, self, 4 * offset)}; }`;
    const item = `${self} + load<usize>(${self}, ${4 * offset + 4}) + ${4 * wordsOf(type[0])} * index`;
    return [
      `  @inline get ${name}Length(): i32 { return ${read("i32", self, 4 * offset)}; }`,
      `  @inline ${name}(index: i32): ${typeOf(type[0])} { return ${read(type[0], item, 0)}; }`,
    ];
  };
  return `\n@unmanaged\nexport class ${struct} {\n${fieldLines(fields, field)}\n}`;
}

function kernelNumbers(name, { dtypes }) {
  const first = variants.findIndex((variant) => variant.name === name);
  if (!dtypes) return `  ${name}: ${first},`;
  return `  ${name}: { ${dtypes.map((dtype, i) => `${dtype}: ${first + i}`).join(", ")} } as Record<DType, number>,`;
}

function dispatchCase({ name, struct, dtype }, number) {
  const kernel = dtype ? `${name}<${ELEMENT_TYPES[dtype]}>` : name;
  return `    case ${number}: return ${kernel}(changetype<structs.${struct}>(launch.parameters), start, end, workspace);`;
}

function dispatcher(name, cases) {
  return `
export function ${name}(launch: Launch, start: i32, end: i32, workspace: usize): void {
  switch (launch.kernel) {
${cases.join("\n")}
    default: unreachable();
  }
}`;
}

function coreCase(variant, number) {
  const extension = extensions.find(({ routines }) => variant.name in routines);
  if (!extension) return dispatchCase(variant, number);
  return `    case ${number}: return runExtension(${extension.address}, launch, start, end, workspace);`;
}

function extensionDispatcher({ entry, routines }) {
  return dispatcher(
    entry,
    variants.flatMap((variant, number) => (variant.name in routines ? dispatchCase(variant, number) : [])),
  );
}

/** Each elementwise function gets an empty class, so that `sweep` is compiled once for each, with the function inlined. */
function functionType(name, { derivative, cost }) {
  const call = `functions.${name}<T>(${["a", "b", "c"].slice(0, derivative.length).join(", ")})`;
  const members = [
    `@inline get arity(): i32 { return ${derivative.length}; }`,
    `@inline get isCheap(): bool { return ${cost === undefined}; }`,
    `@inline apply<T>(a: v128, b: v128, c: v128): v128 { return ${call}; }`,
  ];
  return `@unmanaged class ${capitalize(name)} { ${members.join(" ")} }`;
}

function functionCase(name, { integers, floats = true }) {
  const guard = integers && floats ? "" : `if (${floats ? "isFloat" : "isInteger"}<T>()) `;
  return `    case MapCode.${name}: ${guard}sweep<T, ${capitalize(name)}>(tile, out, a, b, c); return;`;
}

const HEADER = "// Generated by scripts/wasm-bindings.mjs\n";

/** The text of each file, by its path. */
export const BINDINGS = {
  "src/backend/wasm/structs.generated.ts": `${HEADER}
import type { DType } from "../../base/dtype.js";
import type { View } from "../../ops/view.js";
import type { LaunchWriter } from "./launches.js";

${ENUMS}

export const Kernel = {
${lines(kernels, kernelNumbers)}
};

export type RoutineKind = ${routines.map(([kind]) => `"${kind}"`).join(" | ")};
${lines(STRUCTS, hostStruct)}
`,

  "assembly/kernels/structs.generated.ts": `${HEADER}
import { Leaf, View } from "./launch";

${ENUMS}
${lines(structs, kernelStruct)}
`,

  "assembly/kernels/dispatch.generated.ts": `${HEADER}
import { Launch } from "./launch";
import * as structs from "./structs.generated";
${lines(kernels, (name, { file }) => `import { ${name} } from "./${file}";`)}

@external("host", "runExtension")
declare function runExtension(address: usize, launch: Launch, start: i32, end: i32, workspace: usize): void;
${dispatcher("dispatch", variants.map(coreCase))}
${extensions.map(extensionDispatcher).join("\n")}
`,

  "assembly/kernels/extensions.generated.ts": `${HEADER}
export { ${extensions.map(({ entry }) => entry).join(", ")} } from "./dispatch.generated";
`,

  "assembly/kernels/apply.generated.ts": `${HEADER}
import { sweep, Tile } from "./common/tile";
import * as functions from "./elementwise";
import { MapCode } from "./structs.generated";

${lines(ELEMENTWISE, functionType)}

export function apply<T>(tile: Tile, code: MapCode, out: i32, a: i32, b: i32, c: i32): void {
  switch (code) {
${lines(ELEMENTWISE, functionCase)}
  }
}
`,
};
