/** The manual's text and its index. This is loaded when the visitor first goes to search. */

import sections, { type Section } from "virtual:manual-sections";
import MiniSearch from "minisearch";

export interface Hit extends Section {
  /** The words of the section that matched. */
  readonly terms: readonly string[];
}

const index = new MiniSearch<Section>({
  fields: ["title", "page", "text"],
  tokenize: (text) => text.match(/[\p{L}\p{N}]+/gu) ?? [],
  searchOptions: {
    boost: { title: 4, page: 2 },
    // A guide explains what the reference only lists.
    boostDocument: (id: string) => (id.startsWith("api/") ? 0.5 : 1),
    combineWith: "AND",
    prefix: true,
    fuzzy: (term) => (term.length > 5 ? 1 : false),
  },
});
index.addAll(sections);

const byId = new Map(sections.map((section) => [section.id, section]));

/** The best first. */
export function search(query: string): Hit[] {
  return index.search(query).map(({ id, terms }) => ({ ...(byId.get(id) as Section), terms }));
}
