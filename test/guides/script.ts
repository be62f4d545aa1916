/** Turns a page's js and ts blocks into one module. Each is a scope inside the one before, as a reader takes them. */

import { transformSync } from "esbuild";
import type { Block } from "./blocks.js";

const RUNTIME = new URL("runtime.mjs", import.meta.url).href;

/** A statement with a comment that is a value and not prose: `a.sum().item(); // 10`. */
const PROMISE = /^( *)(.+); \/\/ ([[{"].*|-?[\d.]+|true|false|undefined)$/gm;

export function scriptOf(page: string, blocks: readonly Block[]): string {
  const scopes = blocks.map(
    ({ place, code }) => `{
      guide.enter(${JSON.stringify({ place, code })}, () => engine);
      ${withDynamicImports(code.replace(PROMISE, checkOf))}
      guide.leave(${code.match(PROMISE)?.length ?? 0});`,
  );
  const script = `import { openGuide } from "${RUNTIME}";
    const guide = await openGuide(${JSON.stringify(page)});
    ${scopes.join("\n")}${"}".repeat(scopes.length)}`;
  return transformSync(script, { format: "esm", target: "node20" }).code;
}

function checkOf(line: string, indent: string, statement: string, value: string): string {
  const declared = /^(?:const|let|using) (\w+) =/.exec(statement)?.[1];
  const actual = declared ?? statement.replace(/^console\.log(?=\()/, "");
  return `${indent}${declared ? `${statement}; ` : ""}guide.check(${actual}, ${value}, ${JSON.stringify(line)});`;
}

/** Also takes the types out. */
function withDynamicImports(code: string): string {
  const tsconfigRaw = { compilerOptions: { verbatimModuleSyntax: true } };
  return transformSync(code, { loader: "ts", tsconfigRaw }).code.replace(
    /^import ([^;]+) from (".*");$/gm,
    (_, names, from) => {
      if (names.startsWith("* as ")) return `const ${names.slice(5)} = await import(${from});`;
      const pattern = names.startsWith("{") ? names.replaceAll(" as ", ": ") : `{ default: ${names} }`;
      return `const ${pattern} = await import(${from});`;
    },
  );
}
