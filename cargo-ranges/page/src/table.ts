// Tables of rows: the short ones at the top of the page, and the one that sorts and filters.

import type { Column, Page, Table } from "./data";
import { type Child, element, fill, note, searchBox, section } from "./dom";
import { name, place, rowLink } from "./names";
import { cellValue, count, plural } from "./units";

/** The table shows this many rows at first, and this many more at each request. */
const STEP = 50;

/** A page goes to people who have not read the manual. */
const MEANINGS: Record<string, string> = {
  share: "The part of the run that the row itself accounts for, without the ranges under it",
  time: "The time in the row's calls, with recursion counted once",
  self: "The time in the row's calls, less the time in the ranges inside them",
  cpu: "The time on a core, with that of the ranges under the row",
  "cpu self": "The time on a core, without that of the ranges under the row",
  blocked: "The part of the self time that was not on a core",
  busy: "The time in a future's polls",
  waiting: "The time in which a future was not being polled, and none of its children ran",
  gpu: "The time on the GPU of the work that the row and the ranges under it launched",
  "gpu self": "The time on the GPU of the work that the row itself launched",
  allocs: "The row's own allocations",
  bytes: "The sum of the sizes of the row's own allocations",
  noise: "How much the row may change by chance",
  "own growth": "How much the row grew, without the ranges under it",
};

/** Puts commas in a count. */
export function cellText(cell = ""): string {
  return /^\d{5,15}$/.test(cell) ? count(Number(cell)) : cell;
}

function cell({ title, cells }: Column, row: number): HTMLElement {
  const text = cells[row] ?? "";
  const made = element("td", {}, cellText(text));
  if (title === "share" && text) {
    made.className = "share";
    made.style.setProperty("--share", text);
  } else if (/change|growth/.test(title) && /[1-9]|new|gone/.test(text)) {
    made.className = cellValue(text) > 0 ? "grew" : "shrank";
  }
  return made;
}

function header(title: string, ...children: Child[]): HTMLElement {
  return element("th", { scope: "col", title: MEANINGS[title] ?? "" }, children);
}

function line(table: Table, row: number, columns: Column[], label: Child, below?: Child): HTMLElement {
  const remark = table.remarks[row] && element("span", { className: "remark" }, table.remarks[row]);
  const first = element("div", { className: "label" }, label, remark, place(table.places[row]));
  const cells = columns.map((column) => cell(column, row));
  return element("tr", {}, element("th", { scope: "row" }, first, below), cells);
}

function frame(headers: Child, body: HTMLElement): HTMLElement {
  const table = element("table", {}, element("thead", {}, element("tr", {}, headers)), body);
  return element("div", { className: "scrolls" }, table);
}

function fixed(first: string, columns: Column[], lines: Child): HTMLElement {
  const headers = [first, ...columns.map((column) => column.title)].map((title) => header(title, title));
  return frame(headers, element("tbody", {}, lines));
}

/** The few rows that matter. */
export function lists({ lists, table }: Page): HTMLElement[] {
  return lists.map((list) => {
    const columns = list.columns.flatMap((title) => table.columns.filter((column) => column.title === title));
    const lines = list.rows.map((row, at) => {
      const spot = list.spots[at];
      const below = spot && element("div", { className: "label below" }, "mostly in", name(spot[0]), place(spot[1]));
      return line(table, row, columns, rowLink(table, row), below);
    });
    return section(list.title, null, fixed("range", columns, lines));
  });
}

export function kernelTable(table: Table): HTMLElement {
  const lines = table.names.map((text, row) => line(table, row, table.columns, name(text)));
  return fixed("kernel, copy or fill", table.columns, lines);
}

/** Every row. At first they have the order of the lists. */
export function fullTable(table: Table): HTMLElement {
  const [body, footer] = [element("tbody"), note()];
  let [ordered, words, shown] = [[...table.names.keys()], "", STEP];

  const draw = () => {
    const fits = (row: number) => `${table.names[row]} ${table.places[row]}`.toLowerCase().includes(words);
    const rows = words ? ordered.filter(fits) : ordered;
    fill(
      body,
      rows.slice(0, shown).map((row) => line(table, row, table.columns, rowLink(table, row))),
    );
    const isCut = rows.length > shown;
    fill(footer, isCut && `${count(shown)} of `, plural(rows.length, "row"), isCut && more);
  };
  const more = element("button", {}, "Show more");
  more.onclick = () => {
    shown += STEP;
    draw();
    body.rows[shown - STEP]?.querySelector("button")?.focus();
  };
  const filter = searchBox("Filter the rows", (typed) => {
    [words, shown] = [typed, STEP];
    draw();
  });

  const headers = [undefined, ...table.columns].map((column) => {
    const title = column?.title ?? "range";
    const button = element("button", { className: "link" }, title);
    const own = header(title, button);
    button.onclick = () => {
      const isDescending = own.ariaSort ? own.ariaSort === "ascending" : column !== undefined;
      for (const other of headers) other.ariaSort = null;
      own.ariaSort = isDescending ? "descending" : "ascending";
      const keys = table.names.map((text, row) => (column ? cellValue(column.cells[row]) : text.toLowerCase()));
      const isLess = (a: number, b: number) => Number((keys[a] ?? 0) < (keys[b] ?? 0));
      ordered = [...keys.keys()].sort((a, b) => (isDescending ? 1 : -1) * (isLess(a, b) - isLess(b, a)));
      draw();
    };
    return own;
  });
  draw();
  return section("All ranges", filter, frame(headers, body), footer);
}
