/** Finding and making elements. A string is always text here, never markup, so names from files are safe. */

export function find<Type extends Element>(id: string, type: new () => Type): Type {
  const found = document.getElementById(id);
  if (found instanceof type) return found;
  throw new Error(`The page has no ${type.name} with the id "${id}"`);
}

type Attributes = Readonly<Record<string, string | number>>;
type Child = Node | string;

function fill<Type extends Element>(target: Type, attributes: Attributes, children: Child[]): Type {
  for (const [name, value] of Object.entries(attributes)) target.setAttribute(name, `${value}`);
  target.append(...children);
  return target;
}

export function html<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
) {
  return fill(document.createElement(tag), attributes, children);
}

export function svg<Tag extends keyof SVGElementTagNameMap>(tag: Tag, attributes: Attributes, ...children: Child[]) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function tableRow(heading: Child, ...cells: Child[]): HTMLTableRowElement {
  return html("tr", {}, html("th", { scope: "row" }, heading), ...cells.map((cell) => html("td", {}, cell)));
}

/** A bar that fills `part`, from 0 to 1, of its place. The number must also be there as text. */
export function bar(part: number, tone: string): HTMLElement {
  return html("div", { class: `bar ${tone}`, style: `--part: ${part}` });
}

export type Figure = readonly [label: string, value: string, remark?: string];

/** Fills a `<dl class="figures">`. */
export function showFigures(list: HTMLElement, figures: readonly Figure[]): void {
  list.replaceChildren(
    ...figures.map(([label, value, remark = ""]) =>
      html("div", {}, html("dt", {}, label), html("dd", {}, html("span", {}, value), html("small", {}, remark))),
    ),
  );
}

/** Calls `action` in place of sending the form anywhere. */
export function onSubmit(form: HTMLFormElement, action: () => void): void {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    action();
  });
}
