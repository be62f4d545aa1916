/** One file of the repository as HTML, with the anchors that a forge would give it. */

import { extname } from "node:path";
import Slugger from "github-slugger";
import highlighter from "highlight.js/lib/common";
import MarkdownIt, { type Token } from "markdown-it";

/** A heading, and the text up to the next. */
export interface Section {
  readonly level: number;
  readonly id: string;
  readonly title: string;
  text: string;
  /** Where its links lead, as they are written. */
  readonly links: string[];
}

export interface Rendered {
  readonly html: string;
  readonly sections: readonly Section[];
}

/** These give the site's address for one that is written in the file. */
export interface Addresses {
  link(href: string): string;
  image(src: string): string;
}

const markdown = new MarkdownIt({
  highlight: (code, language) =>
    highlighter.getLanguage(language) ? highlighter.highlight(code, { language }).value : "",
});
// A wide table scrolls by itself.
markdown.renderer.rules.table_open = () => '<div class="wide"><table>';
markdown.renderer.rules.table_close = () => "</table></div>";

export const { escapeHtml } = markdown.utils;

/** A file that is not Markdown is shown as a listing. */
export function render(path: string, contents: string, addresses: Addresses): Rendered {
  const source = path.endsWith(".md")
    ? contents.replace(/^<!--.*-->\r?$/gm, "")
    : `# \`${path}\`\n~~~~~~~~${extname(path).slice(1)}\n${contents}`;
  const tokens = markdown.parse(source, {});
  const slugger = new Slugger();
  const sections: Section[] = [];
  for (const [index, token] of tokens.entries()) {
    if (token.type === "heading_open") {
      const title = textOf(tokens[index + 1]);
      const id = slugger.slug(title);
      token.attrSet("id", id);
      sections.push({ level: Number(token.tag[1]), id, title, text: "", links: [] });
    }
    const section = sections.at(-1);
    if (section && token.content && tokens[index - 1].type !== "heading_open") section.text += `${textOf(token)} `;
    for (const child of token.children ?? []) {
      if (child.type === "image") child.attrSet("src", addresses.image(`${child.attrGet("src")}`));
      if (child.type !== "link_open") continue;
      const href = `${child.attrGet("href")}`;
      section?.links.push(href);
      child.attrSet("href", addresses.link(href));
    }
  }
  return { html: markdown.renderer.render(tokens, markdown.options, {}), sections };
}

function textOf({ children, content }: Token): string {
  return children?.map((child) => (child.type === "softbreak" ? " " : child.content)).join("") ?? content;
}
