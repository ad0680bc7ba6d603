// The source of a function, with each line's share of the chosen row's own CPU time.

import type { Listing, SourceFunction } from "./data";
import { element, note } from "./dom";
import { percent } from "./units";

/** A comment, a string or a character, an attribute or a macro, and a keyword. The rest of a line stays plain. */
const TOKENS = [
  /\/\/.*/,
  /"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'/,
  /#\[\w+|\b\w+!(?!=)/,
  /\b(?:as|async|await|break|const|continue|else|fn|for|if|impl|in|let|loop|match|move|mut|pub|return|unsafe|where|while)\b/,
];
const KINDS = ["comment", "string", "macro", "keyword"];
const ANY_TOKEN = new RegExp(TOKENS.map((token) => `(${token.source})`).join("|"));

function coloured(line: string): (string | HTMLElement)[] {
  return line.split(ANY_TOKEN).map((text, at) => {
    const className = KINDS[(at % (KINDS.length + 1)) - 1];
    return className && text ? element("span", { className }, text) : text;
  });
}

export function listing({ file, firstLine, lines, isNewer }: SourceFunction, { line, shares }: Listing): HTMLElement {
  const indent = lines.reduce((least, text) => (text.trim() ? Math.min(least, text.search(/\S/)) : least), Infinity);
  const most = Math.max(0, ...Object.values(shares));
  const rows = lines.map((text, at) => {
    const share = shares[firstLine + at];
    const isFirstToSee = most > 0 ? share === most : firstLine + at === line;
    return element(
      "tr",
      { className: isFirstToSee ? "hottest" : "", style: `--share: ${percent((share ?? 0) / most)}` },
      element("td", {}, share !== undefined && percent(share)),
      element("td", {}, String(firstLine + at)),
      element("td", {}, coloured(text.slice(indent))),
    );
  });
  return element(
    "figure",
    {},
    element("figcaption", {}, `${file}:${firstLine}`),
    isNewer && note("This file has changed since the run, so the shares may be beside the wrong lines."),
    element("div", { className: "source", tabIndex: 0 }, element("table", {}, rows)),
  );
}

/** Scrolls each listing to its hottest line, without scrolling what is around it. */
export function scrollToHottest(parent: HTMLElement): void {
  for (const box of parent.querySelectorAll(".source")) {
    box.scrollTop = (box.querySelector<HTMLElement>(".hottest")?.offsetTop ?? 0) - box.clientHeight / 2;
  }
}
