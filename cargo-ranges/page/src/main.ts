// Puts the page together, and keeps it in step with the address.

import { requests } from "./calls";
import { load, type Page } from "./data";
import { showDetails } from "./details";
import { element, fill, note, section } from "./dom";
import { Flame } from "./flame";
import { fullTable, kernelTable, lists } from "./table";
import { Tree } from "./tree";
import { plural } from "./units";
import { current, go } from "./view";

/** The page lists the kernels of this many ranges, and only the first few are unfolded. */
const LISTED_LAUNCHERS = 20;
const OPEN_LAUNCHERS = 3;

function heading({ title, notes, warnings, functions }: Page, isComparison: boolean): HTMLElement {
  const source =
    functions.length > 0
      ? `This page holds the source of ${plural(functions.length, "function")} that its rows show, and no other source.`
      : "This page holds no source.";
  const facts = [...notes.slice(0, isComparison ? 2 : 1), source].map((fact) => note(fact));
  const alerts = warnings.map((warning) => element("p", { className: "warning" }, warning));
  return element("header", {}, element("div", { className: "heading" }, element("h1", {}, title), facts), alerts);
}

function kernels({ kernels, table }: Page): HTMLElement {
  const groups = kernels.slice(0, LISTED_LAUNCHERS).map(([row, own], at) => {
    const summary = element("summary", { className: "call" }, element("b", {}, table.names[row]));
    return element("details", { open: at < OPEN_LAUNCHERS }, summary, kernelTable(own));
  });
  const rest = kernels.length - groups.length;
  const more = rest > 0 && note(`and ${plural(rest, "more range")}. Choose one in the table to see its kernels.`);
  return section("Kernels", note("The GPU work that each range launched"), groups, more);
}

function show(page: Page): void {
  const tree = new Tree(page);
  const flame = new Flame(tree);
  const panel = element("aside", { ariaLabel: "The chosen row", tabIndex: -1 });
  const [hasRows, isComparison] = [page.table.names.length > 0, Boolean(page.graph.weights[0]?.old)];
  const nothing = isComparison ? "No row grew or shrank by more than its noise." : "This run has no ranges.";
  const notes = page.notes.slice(isComparison ? 2 : 1).map((line) => note(line));
  const main = element(
    "main",
    {},
    heading(page, isComparison),
    page.lists.length > 0 ? lists(page) : element("p", { className: "empty" }, nothing),
    page.graph.rows.length > 0 && flame.section,
    page.requests.length > 0 && requests(page),
    page.kernels.length > 0 && kernels(page),
    hasRows && fullTable(page.table),
    page.counters && section("Counters", null, element("pre", { className: "scrolls" }, page.counters)),
    notes.length > 0 && section("About this run", null, notes),
  );
  document.title = page.title;
  fill(document.body, main, hasRows && panel);

  // A keyboard's focus goes into the panel with the row, and comes back when the panel is closed.
  let opener: HTMLElement | undefined;
  const update = () => {
    const view = current(page);
    const focused = document.activeElement;
    const wasInPanel = panel.contains(focused);
    panel.classList.toggle("chosen", view.row !== undefined);
    if (hasRows) showDetails(panel, page, tree, view.row ?? page.lists[0]?.rows[0] ?? 0, view.weights);
    flame.show(view);
    if (view.row === undefined) {
      if (wasInPanel) opener?.focus();
    } else if (wasInPanel) {
      panel.focus({ preventScroll: true });
    } else if (focused instanceof HTMLElement && focused.dataset.row === String(view.row)) {
      opener = focused;
      panel.focus({ preventScroll: true });
    }
  };
  addEventListener("hashchange", update);
  addEventListener("keydown", (event) => {
    if (event.defaultPrevented || event.target instanceof HTMLInputElement) return;
    if (event.key === "Escape") go({ row: undefined });
    if (event.key !== "/") return;
    flame.search.focus();
    event.preventDefault();
  });
  update();
}

load().then(show, (error) => {
  fill(document.body, element("p", { className: "warning" }, `This page's figures can't be read. ${error}`));
});
