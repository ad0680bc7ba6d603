// Single calls: how long they took, and what the slowest ones did.

import type { Call, Details, Page, Table } from "./data";
import { element, fill, note, section } from "./dom";
import { rowLink } from "./names";
import { count, percent, plural, time } from "./units";

/** A bar's height goes by the root of its count, so that a rare slow call still shows. */
export function histogram(durations: Details["durations"]): HTMLElement {
  const most = Math.max(...durations.map(([, , calls]) => calls));
  const bars = durations.map(([from, to, calls]) => {
    const title = `${plural(calls, "call")} of ${time(from)} to ${time(to)}`;
    const bar =
      calls > 0 && element("div", { className: "count", style: `height: ${percent(Math.sqrt(calls / most))}` });
    return element("div", { className: "bucket", title, role: "img", ariaLabel: title }, bar);
  });
  const ticks = [durations[0]?.[0], durations[durations.length >> 1]?.[0], durations.at(-1)?.[1]];
  return element("div", {}, element("div", { className: "histogram" }, bars), axis(ticks));
}

function axis(ticks: (number | undefined)[]): HTMLElement {
  const labels = ticks.map((nanos) => element("span", {}, time(nanos ?? 0)));
  return element("div", { className: "axis" }, labels);
}

/** Each range under a call is a bar on the call's own time axis. Work that the call spawned may end after it. */
function waterfall(table: Table, { bars, inside }: Call): HTMLElement {
  const from = Math.min(...bars.map(([, , start]) => start));
  const span = Math.max(1, ...bars.map(([, , start, nanos]) => start + nanos - from));
  const lines = bars.map(([row, depth, start, nanos, busy]) => {
    const style = `margin-left: ${percent((start - from) / span)}; width: ${percent(nanos / span)}`;
    const isWaiting = busy !== null && busy < nanos / 2;
    const title = `${time(nanos)} from ${time(start - from)}${busy === null ? "" : `, busy for ${time(busy)}`}`;
    return element(
      "li",
      { title },
      element("div", { className: "label", style: `padding-left: ${Math.min(depth, 8)}em` }, rowLink(table, row)),
      element("div", { className: "track" }, element("div", { className: isWaiting ? "bar waits" : "bar", style })),
      element("span", {}, time(nanos)),
    );
  });
  const isCut = inside >= bars.length;
  return element(
    "div",
    { className: "waterfall" },
    element("ol", {}, lines),
    isCut && note(`These are the longest ${bars.length - 1} of the ${count(inside)} timed ranges under this call.`),
  );
}

/** `opened` of the calls show their waterfalls at once. */
export function slowest(table: Table, calls: Call[], opened: number): HTMLElement[] {
  return calls.map((call, at) => {
    const [, , , nanos, busy] = call.bars[0];
    const fields = call.fields.map(([name, value]) => element("code", {}, `${name} = ${value}`));
    const facts = `${busy === null ? "" : `busy for ${time(busy)}, `}at ${time(call.start)} on ${call.thread}`;
    const line = [element("b", {}, time(nanos)), fields, element("span", { className: "note" }, facts)];
    if (call.bars.length === 1) return element("div", { className: "call" }, line);
    const summary = element("summary", { className: "call" }, line);
    return element("details", { open: at < opened }, summary, waterfall(table, call));
  });
}

export function requests({ requests, table, details }: Page): HTMLElement {
  const options = requests.map((row) => element("option", { value: String(row) }, table.names[row]));
  const choice = element("select", { ariaLabel: "The range of a request" }, options);
  const calls = element("div");
  const draw = () => fill(calls, slowest(table, details[Number(choice.value)]?.slowest ?? [], 1));
  choice.onchange = draw;
  const legend = note("A striped bar is a future that spent most of its time waiting, and not in its polls.");
  return section("The slowest requests", choice, draw(), legend);
}
