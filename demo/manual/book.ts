/** The manual's pages: the README, all of docs/, and any other file of the repository that they link to. */

import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join, posix } from "node:path";
import { type Rendered, render } from "./markdown.js";

export interface Page extends Rendered {
  /** In the repository. */
  readonly path: string;
  readonly title: string;
}

/** By their paths in the repository. */
export type Book = ReadonlyMap<string, Page>;

export const FRONT_PAGE = "README.md";

/** Where a file's page is, within the manual's folder. */
export function addressOf(path: string): string {
  return `${path
    .replace(/^docs\//, "")
    .replace(/README\.md$/, "index")
    .replace(/\.md$/, "")}.html`;
}

/** The address of one file's page, as seen from another's. */
export function linkBetween(from: string, to: string): string {
  return posix.relative(posix.dirname(`/${addressOf(from)}`), `/${addressOf(to)}`);
}

/** The file and the anchor that a link names, or nothing if it leads to another site. */
function targetOf(from: string, href: string): { path: string; anchor: string } | undefined {
  if (URL.canParse(href)) return undefined;
  const [path, anchor = ""] = href.split("#").map(decodeURIComponent);
  return { path: path ? posix.join(posix.dirname(from), path) : from, anchor };
}

/** Throws, with a list of them, if any link is dead. `imageUrl` gives the address of a file for the page of another. */
export function readBook(root: string, imageUrl: (file: string, from: string) => string): Book {
  const isFile = (path: string) => existsSync(join(root, path)) && statSync(join(root, path)).isFile();
  const docs = readdirSync(join(root, "docs"), { recursive: true, encoding: "utf8" }).filter((name) =>
    name.endsWith(".md"),
  );
  const paths = new Set([FRONT_PAGE, ...docs.sort().map((name) => `docs/${name.replaceAll("\\", "/")}`)]);
  const book = new Map<string, Page>();
  const dead: string[] = [];
  // The set grows as links are followed.
  for (const from of paths) {
    const find = (href: string) => {
      const target = targetOf(from, href);
      if (!target || (isFile(target.path) && !target.path.startsWith("../"))) return target;
      dead.push(`${from}: there is no file ${href}`);
      return undefined;
    };
    const rendered = render(from, readFileSync(join(root, from), "utf8"), {
      link(href) {
        const target = find(href);
        if (!target) return href;
        paths.add(target.path);
        return linkBetween(from, target.path) + (target.anchor && `#${target.anchor}`);
      },
      image(src) {
        const target = find(src);
        return target ? imageUrl(join(root, target.path), from) : src;
      },
    });
    book.set(from, { ...rendered, path: from, title: rendered.sections[0]?.title ?? from });
  }
  dead.push(...deadAnchors(book));
  if (dead.length > 0) throw new Error(`The manual has dead links:\n${dead.join("\n")}`);
  return book;
}

function* deadAnchors(book: Book): Generator<string> {
  for (const { path, sections } of book.values()) {
    for (const href of sections.flatMap(({ links }) => links)) {
      const target = targetOf(path, href);
      const page = target?.anchor && book.get(target.path);
      if (page && !page.sections.some(({ id }) => id === target.anchor)) yield `${path}: there is no heading ${href}`;
    }
  }
}

/** The front page, then those that it lists from its heading "Manual" on, then any other guide. */
export function contentsOf(book: Book): Page[] {
  const { sections } = book.get(FRONT_PAGE) as Page;
  const links = sections.slice(sections.findIndex(({ id }) => id === "manual")).flatMap(({ links }) => links);
  const listed = links.flatMap((href) => targetOf(FRONT_PAGE, href)?.path ?? []);
  const guides = [...book.keys()].filter((path) => posix.dirname(path) === "docs");
  const isManual = (path: string) => path.startsWith("docs/");
  const atTheTop = listed.filter((path) => /^[^/]+\.md$/.test(path));
  return [...new Set([FRONT_PAGE, ...listed.filter(isManual), ...guides, ...atTheTop])].map(
    (path) => book.get(path) as Page,
  );
}
