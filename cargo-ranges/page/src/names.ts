// Shows the names of rows, which are mostly long paths of Rust functions.

import type { Table } from "./data";
import { element } from "./dom";
import { go } from "./view";

/** Splits a path before its last two parts, which say the most. `<Type as Trait>::method` becomes `Type::method`. */
export function split(name: string): [module: string, own: string] {
  const path = name.replace(/^<([\w:]+) as .+>(?=::\w+(::\{\{\w+\}\})*$)/, "$1");
  const at = path.match(/(?<=::)[^:\s]+::\w+(::\{\{\w+\}\})*$/)?.index ?? 0;
  return [path.slice(0, at), path.slice(at)];
}

/** Where a name doesn't fit, its module is cut first. */
export function name(text: string): HTMLElement {
  const [module, own] = split(text);
  const parts = [module && element("span", { className: "module" }, module), element("span", {}, own)];
  return element("span", { className: "name", title: text }, parts);
}

/** A name that chooses its row. */
export function rowLink(table: Table, row: number): HTMLElement {
  const text = table.names[row] ?? "";
  const link = element("button", { className: "link", ariaLabel: text, onclick: () => go({ row }) }, name(text));
  link.dataset.row = String(row);
  return link;
}

/** Only the name of the file and the line. The whole path shows under the pointer. */
export function place(text = ""): HTMLElement {
  return element("span", { className: "place", title: text }, text.replace(/.*[/\\]/, ""));
}
