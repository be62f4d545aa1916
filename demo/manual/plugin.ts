/** Adds the manual to the site. Its links are all relative, which is why it is not left to a generator with a fixed base. */

import { readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { normalizePath, type Plugin } from "vite";
import { addressOf, type Book, contentsOf, FRONT_PAGE, linkBetween, type Page, readBook } from "./book.js";
import { escapeHtml } from "./markdown.js";

const SECTIONS = "virtual:manual-sections";

/** `root` is the repository. Its pages pass for HTML files in `folder`, so that Vite treats them as it does the others. */
export function manual(root: string, folder: string): Plugin {
  const fileOf = (path: string) => normalizePath(join(folder, addressOf(path)));
  let book: Book = new Map();
  const pageAt = (file: string) => [...book.values()].find(({ path }) => fileOf(path) === file);
  const contentOf = (page: Page) => {
    const parts: Record<string, string> = {
      top: linkBetween(page.path, FRONT_PAGE),
      contents: listContents(book, page),
      article: page.html,
    };
    return readFileSync(join(folder, "frame.html"), "utf8").replace(/%(\w+)%/g, (_, name) => parts[name]);
  };

  return {
    name: "manual",
    enforce: "pre",
    config(_, { command }) {
      if (command !== "build") return undefined;
      book = readBook(root, (file, from) => normalizePath(relative(dirname(fileOf(from)), file)));
      return { build: { rollupOptions: { input: [...book.keys()].map(fileOf) } } };
    },
    resolveId: (id) => (id === SECTIONS || pageAt(id) ? id : undefined),
    load(id) {
      if (id === SECTIONS) return `export default ${JSON.stringify(searchable(book))}`;
      const page = pageAt(id);
      return page && contentOf(page);
    },
    configureServer(server) {
      server.middlewares.use(async ({ url = "" }, response, next) => {
        const path = url.replace(/\?.*/, "").replace(/\/$/, "/index.html");
        if (!/^\/manual\/.*\.html$/.test(path)) return next();
        try {
          book = readBook(root, (file) => `/@fs/${normalizePath(file)}`);
          const page = pageAt(normalizePath(join(server.config.root, path)));
          if (!page) return next();
          response.setHeader("Content-Type", "text/html").end(await server.transformIndexHtml(path, contentOf(page)));
        } catch (error) {
          next(error);
        }
      });
    },
  };
}

/** The current page shows its sections too. */
function listContents(book: Book, current: Page): string {
  const link = (href: string, title: string, attributes = "") =>
    `<a href="${escapeHtml(href)}"${attributes}>${escapeHtml(title)}</a>`;
  const sections = current.sections.filter(({ level }) => level === 2);
  const inner = `<ul>${sections.map(({ id, title }) => `<li>${link(`#${id}`, title)}</li>`).join("")}</ul>`;
  const items = contentsOf(book).map((page) => {
    const [href, title] = [linkBetween(current.path, page.path), page.path === FRONT_PAGE ? "Start here" : page.title];
    return `<li>${page === current ? link(href, title, ' aria-current="true"') + inner : link(href, title)}</li>`;
  });
  return items.join("");
}

function searchable(book: Book) {
  const pages = [...book.values()].filter(({ path }) => path.endsWith(".md"));
  return pages.flatMap(({ path, title: page, sections }) =>
    sections.map(({ id, title, text }) => ({ id: `${addressOf(path)}#${id}`, page, title, text })),
  );
}
