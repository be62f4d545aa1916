import { find, html } from "../shell/dom.js";
import { plural } from "../shell/format.js";
import type { Hit } from "./search.js";

const MOST_HITS = 30;
/** The characters of a section that are shown before the first match, and in all. */
const [LEAD, EXCERPT] = [50, 200];

const query = find("query", HTMLInputElement);
const hits = find("search-hits", HTMLElement);
const frontPage = new URL(query.dataset.top ?? "", location.href);

/** While there is a query, its hits take the article's place. */
async function show(): Promise<void> {
  const text = query.value.trim();
  find("search-results", HTMLElement).hidden = text === "";
  find("manual-article", HTMLElement).hidden = text !== "";
  if (text === "") return;
  const count = find("search-count", HTMLElement);
  try {
    const found = (await import("./search.js")).search(query.value);
    count.textContent = `${plural(found.length, "section")} found${found.length > MOST_HITS ? ". These are the best" : ""}.`;
    hits.replaceChildren(...found.slice(0, MOST_HITS).map(describeHit));
  } catch {
    count.textContent = "The search did not load. Reload the page to try again.";
  }
}

function describeHit({ id, page, title, text, terms }: Hit): HTMLElement {
  // Terms hold only letters and digits.
  const matches = new RegExp(`\\b(${terms.toSorted((a, b) => b.length - a.length).join("|")})`, "i");
  const start = text.lastIndexOf(" ", text.search(matches) - LEAD) + 1;
  const excerpt = `${start > 0 ? "… " : ""}${text.slice(start, start + EXCERPT)}${start + EXCERPT < text.length ? "…" : ""}`;
  return html(
    "li",
    {},
    html("a", { href: new URL(id, frontPage).href }, page === title ? title : `${page} › ${title}`),
    html("p", {}, ...excerpt.split(matches).map((part, i) => (i % 2 === 1 ? html("mark", {}, part) : part))),
  );
}

query.addEventListener("input", show);
query.addEventListener("keydown", async ({ key }) => {
  if (key !== "Enter") return;
  await show();
  if (query.value.trim()) hits.querySelector("a")?.click();
});
// A link may lead into this page's own article, which must be back before the browser scrolls to it.
addEventListener("click", ({ target, ctrlKey, metaKey }) => {
  if (ctrlKey || metaKey || !(target instanceof Element && target.closest("a"))) return;
  query.value = "";
  show();
});
