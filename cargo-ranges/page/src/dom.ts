// Builds elements. A string always becomes a text node, so no name or line of source is ever read as markup.

export type Child = Node | string | false | null | undefined | Child[];

type Properties<Tag extends keyof HTMLElementTagNameMap> = Partial<
  Omit<HTMLElementTagNameMap[Tag], "style" | "innerHTML" | "outerHTML">
> & { style?: string };

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Properties<Tag> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  return fill(Object.assign(document.createElement(tag), properties), children);
}

/** Replaces what is in `parent`. */
export function fill<Parent extends Element>(parent: Parent, ...children: Child[]): Parent {
  const nodes = (child: Child): (Node | string)[] =>
    Array.isArray(child) ? child.flatMap(nodes) : child ? [child] : [];
  parent.replaceChildren(...nodes(children));
  return parent;
}

/** A part of the page under a heading. `controls` go beside the heading. */
export function section(title: string, controls: Child, ...children: Child[]): HTMLElement {
  const heading = element("div", { className: "heading" }, element("h2", {}, title), controls);
  return element("section", { ariaLabel: title }, heading, children);
}

export function note(...children: Child[]): HTMLElement {
  return element("p", { className: "note" }, children);
}

export function searchBox(label: string, oninput: (words: string) => void): HTMLInputElement {
  const box = element("input", { type: "search", placeholder: label, ariaLabel: label, spellcheck: false });
  box.oninput = () => oninput(box.value.trim().toLowerCase());
  return box;
}
