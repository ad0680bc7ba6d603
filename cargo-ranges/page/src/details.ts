// The panel that shows all that is known of one row.

import { histogram, slowest } from "./calls";
import type { Page, Weights } from "./data";
import { type Child, element, fill, note, section } from "./dom";
import { name, place, rowLink } from "./names";
import { listing, scrollToHottest } from "./source";
import { cellText, kernelTable } from "./table";
import type { ByRow, Tree } from "./tree";
import { amount, count, MEASURES, percent } from "./units";
import { go } from "./view";

/** The most callers, and the most children, that the panel lists. */
const MAX_NEIGHBOURS = 12;

function bar(share: number, label: Child, figure: string): HTMLElement {
  const style = `--share: ${percent(share)}`;
  return element("li", { style }, element("div", { className: "label" }, label), element("span", {}, figure));
}

/** Lists callers or children, by the measure of the flame graph. */
function neighbours(page: Page, title: string, weights: Weights, sums: (own: number[]) => ByRow): Child {
  const [own, old] = [sums(weights.own), weights.old && sums(weights.old)];
  const all = [...own].sort(([, a], [, b]) => b - a);
  const whole = all.reduce((sum, [, value]) => sum + value, 0);
  const lines = all.slice(0, MAX_NEIGHBOURS).map(([row, value]) => {
    const before = old ? `${amount(old.get(row) ?? 0, weights.measure)} → ` : "";
    const label = row === undefined ? note("No range") : rowLink(page.table, row);
    return bar(value / whole, label, before + amount(value, weights.measure));
  });
  const rest = all.length > lines.length && note(`and ${count(all.length - lines.length)} more`);
  const list = element("ul", { className: "bars" }, lines);
  return lines.length > 0 && section(title, note(MEASURES[weights.measure]), list, rest);
}

function figures({ table }: Page, row: number): HTMLElement {
  const measured = table.columns.filter(({ cells }) => cells[row] && cells[row] !== "-");
  const items = measured.map(({ title, cells }) =>
    element("div", {}, element("dt", {}, title), element("dd", {}, cellText(cells[row]))),
  );
  return element("dl", {}, items);
}

export function showDetails(panel: HTMLElement, page: Page, tree: Tree, row: number, weights?: Weights): void {
  const { table, functions } = page;
  const details = page.details[row];
  const { hotSpots = [], listings = [], durations = [], slowest: calls = [] } = details ?? {};
  const kernels = page.kernels.find(([launcher]) => launcher === row)?.[1];
  const spots = hotSpots.map(([text, at, share]) => bar(share, [name(text), place(at)], percent(share)));
  const source = listings.map((own) => {
    const text = functions[own.function];
    return text && listing(text, own);
  });
  const hasShares = listings.some(({ shares }) => Object.keys(shares).length > 0);
  const ofOwnTime = () => note("Share of the row's own CPU time");
  const isCalls = weights?.measure === "calls";
  const callers = (own: number[]) => (isCalls ? tree.calls(row, own, "callers") : tree.callers(row, own));
  const children = (own: number[]) => (isCalls ? tree.calls(row, own, "children") : tree.childRows(row, own));
  const close = element("button", { className: "close", onclick: () => go({ row: undefined }) }, "Close");
  fill(
    panel,
    element("div", { className: "heading" }, element("h2", { className: "title" }, table.names[row]), close),
    note(table.places[row], " ", table.remarks[row]),
    figures(page, row),
    kernels && section("Its kernels", null, kernelTable(kernels)),
    spots.length > 0 && section("Hot spots", ofOwnTime(), element("ul", { className: "bars" }, spots)),
    source.length > 0 && section("Source", hasShares && ofOwnTime(), source),
    weights && [neighbours(page, "Callers", weights, callers), neighbours(page, "Children", weights, children)],
    durations.length > 1 && section("Durations", null, histogram(durations)),
    calls.length > 0 && section("Slowest calls", null, slowest(table, calls, 0)),
    details?.hasUntimed && note("Some calls were only counted. The durations and the slowest calls leave those out."),
    !details && 0 in page.details && note("The page has single calls and source only for the largest rows."),
  ).scrollTop = 0;
  scrollToHottest(panel);
}
