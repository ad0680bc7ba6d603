// The flame graph and its controls. d3-flame-graph lays the frames out. The zoom is ours, because it is in the address.

import flamegraph from "d3-flame-graph";
import { select } from "d3-selection";
import type { Weights } from "./data";
import { type Child, element, fill, note, searchBox, section } from "./dom";
import { type Drawn, neighbour, visible } from "./frames";
import { split } from "./names";
import { ROOT, type Tree } from "./tree";
import { amount, MEASURES, percent, plural } from "./units";
import { go, type View } from "./view";

const FRAME_HEIGHT = 22;

/** About how wide a letter of a label is. */
const LETTER_WIDTH = 6.5;

/** A frame after the library has placed it. Its two ends are shares of the width. */
interface Placed {
  data: Drawn;
  x0: number;
  x1: number;
}

export class Flame {
  readonly section: HTMLElement;
  readonly search = searchBox("Search the graph", (words) => this.#find(words));
  readonly #tree: Tree;
  readonly #switches = element("div", { className: "switches" });
  readonly #canvas = element("div", { className: "flame" });
  readonly #matches = element("span", { className: "note", role: "status" });
  readonly #tip = element("div", { className: "tip", role: "tooltip", hidden: true });
  readonly #elements = new Map<Drawn, SVGGElement>();
  #view?: View & { weights: Weights };
  #width = 0;
  #words = "";

  constructor(tree: Tree) {
    this.#tree = tree;
    const colours = tree.graph.weights[0]?.old
      ? "A red frame grew by more than the noise, and a blue one shrank, without the frames under it."
      : tree.graph.spots.length > 0 && "A grey frame is a hot spot: a function with no range, which sampling found.";
    const rest =
      " Calls that overlap, on threads or as tasks, are added up. Click to zoom, or use the arrow keys and Enter.";
    const controls = [this.#switches, element("div", { className: "finder" }, this.#matches, this.search)];
    this.section = section("Flame graph", controls, this.#canvas, this.#tip, note(colours, rest));
    this.search.onkeydown = ({ key }) => {
      if (key === "Enter") this.#zoomToLargestMatch();
    };
    this.#canvas.onkeydown = (event) => this.#press(event);
    new ResizeObserver(() => this.#canvas.clientWidth !== this.#width && this.#draw()).observe(this.#canvas);
  }

  show({ weights, ...rest }: View): void {
    if (!weights) return;
    const last = this.#view;
    this.#view = { weights, ...rest };
    if (last?.weights === weights && last.showsOld === rest.showsOld && last.zoom === rest.zoom) {
      this.#mark();
      return;
    }
    const choice = (group: string, label: string, checked: boolean, onchange: () => void) =>
      element("label", {}, element("input", { type: "radio", name: group, checked, onchange }), label);
    const group = (ariaLabel: string, choices: Child) => element("div", { role: "radiogroup", ariaLabel }, choices);
    const measures = this.#tree.graph.weights.map(({ measure }) =>
      choice("measure", MEASURES[measure], measure === weights.measure, () => go({ measure })),
    );
    const sides = [
      choice("side", "Before", rest.showsOld, () => go({ side: "old" })),
      choice("side", "After", !rest.showsOld, () => go({ side: undefined })),
    ];
    const focused = this.#switches.querySelector<HTMLInputElement>(":focus")?.name;
    fill(this.#switches, group("Measure", measures), weights.old && group("Runs", sides));
    this.#switches.querySelector<HTMLElement>(`[name="${focused}"]:checked`)?.focus();
    this.#draw();
  }

  /** The amounts that the widths stand for. */
  get #own(): number[] {
    return (this.#view?.showsOld ? this.#view.weights.old : null) ?? this.#view?.weights.own ?? [];
  }

  #draw(): void {
    if (!this.#view) return;
    const total = this.#tree.totals(this.#own);
    let zoom = this.#view.zoom ?? ROOT;
    while (zoom !== ROOT && total(zoom) === 0) zoom = this.#tree.parent(zoom);
    const hadFocus = this.#canvas.contains(document.activeElement);
    this.#width = this.#canvas.clientWidth;
    this.#tip.hidden = true;
    this.#elements.clear();
    if (total(zoom) === 0) {
      fill(this.#canvas, note("No call path has any of this measure."));
      return;
    }

    const all = visible(this.#tree, total, zoom, this.#width);
    const height = ((all.at(-1)?.depth ?? 0) + 1) * FRAME_HEIGHT;
    const chart = flamegraph().width(this.#width).height(height).cellHeight(FRAME_HEIGHT);
    const holder = select(element("div")).datum(all[0]).call(chart.inverted(true).transitionDuration(0));
    const paint = this.#painter(this.#view.weights);
    const start = all.find((drawn) => drawn.frame === zoom);
    const frames = holder.selectAll<SVGGElement, Placed>("g.frame").on("click mouseover mouseout", null);
    frames.each((placed, at, groups) => {
      const group = groups[at] as SVGGElement;
      this.#finish(group, placed);
      paint(group, placed.data);
      group.classList.toggle("above", placed.data.depth < (start?.depth ?? 0));
      group.tabIndex = placed.data === start ? 0 : -1;
      this.#elements.set(placed.data, group);
    });
    fill(this.#canvas, holder.node());
    this.#canvas.scrollTop = (start?.depth ?? 0) * FRAME_HEIGHT - this.#canvas.clientHeight / 3;
    this.#mark();
    if (hadFocus && start) this.#elements.get(start)?.focus({ preventScroll: true });
  }

  #name({ frame, narrow }: Drawn): string {
    return narrow ? plural(narrow, "narrow frame") : this.#tree.label(frame)[0];
  }

  /** The library would put the widths and the labels in later, after a transition. */
  #finish(group: SVGGElement, { data, x0, x1 }: Placed): void {
    const [width, name] = [(x1 - x0) * this.#width, this.#name(data)];
    const fits = (text: string) => text.length * LETTER_WIDTH < width;
    const [, own] = split(name);
    const text = [name, own].find(fits) ?? own.replace(/^[^:]+::(?!\{)/, "");
    group.querySelector("title")?.remove();
    group.querySelector("rect")?.setAttribute("width", String(width));
    group.querySelector("div")?.replaceWith(element("div", {}, fits("abcd") && text));
    Object.assign(group, { role: "button", ariaLabel: name });
    group.onclick = () => this.#zoom(data.frame);
    group.onpointermove = ({ clientX, clientY }) => this.#explain(data, clientX, clientY);
    group.onfocus = () => {
      const { left, bottom } = group.getBoundingClientRect();
      if (group.matches(":focus-visible")) this.#explain(data, left, bottom - 12);
    };
    group.onpointerleave = group.onblur = () => {
      this.#tip.hidden = true;
    };
  }

  /** A frame of one run has the colour of its module. One of a comparison has that of its change. */
  #painter({ own, old, noise }: Weights): (group: SVGGElement, drawn: Drawn) => void {
    const growth = (frame: number) => (this.#tree.isCompared(frame) ? (own[frame] ?? 0) - (old?.[frame] ?? 0) : 0);
    const rowGrowth = old && this.#tree.growth(own, old);
    const largest = own.reduce((most, _, frame) => Math.max(most, Math.abs(growth(frame))), 0);
    return (group, drawn) => {
      const row = this.#tree.row(drawn.frame);
      if (drawn.narrow || row === undefined) {
        group.classList.add(drawn.narrow ? "narrow" : drawn.frame === ROOT ? "plain" : "spot");
      } else if (!rowGrowth) {
        const module = this.#name(drawn).replace(/::[^:]*(::\{\{\w+\}\})*$/, "");
        const hash = [...module].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) % 360, 0);
        group.style.setProperty("--hue", String(hash));
      } else if (growth(drawn.frame) === 0 || Math.abs(rowGrowth.get(row) ?? 0) <= (noise[row] ?? 0)) {
        group.classList.add("plain");
      } else {
        group.classList.add(growth(drawn.frame) > 0 ? "grew" : "shrank");
        group.style.setProperty("--change", percent(Math.sqrt(Math.abs(growth(drawn.frame)) / largest)));
      }
    };
  }

  #explain(drawn: Drawn, x: number, y: number): void {
    if (!this.#view) return;
    const { measure, own, old } = this.#view.weights;
    const { frame, narrow } = drawn;
    const figures = (label: string, amounts: number[]) => {
      const total = this.#tree.totals(amounts);
      const value = narrow ? drawn.value : total(frame);
      const itself = !narrow && value !== amounts[frame] && `, ${amount(amounts[frame] ?? 0, measure)} in itself`;
      const share = ` (${percent(value / total(ROOT))})`;
      return element("div", {}, `${label}: `, element("b", {}, amount(value, measure)), share, itself);
    };
    const place = [this.#tree.isHotSpot(frame) && "A hot spot ", this.#tree.label(frame)[1]];
    fill(
      this.#tip,
      element("b", {}, this.#name(drawn)),
      !narrow && note(place),
      old && !narrow ? [figures("Before", old), figures("After", own)] : figures(MEASURES[measure], this.#own),
    ).hidden = false;
    const { offsetWidth, offsetHeight } = this.#tip;
    const left = Math.max(0, Math.min(x + 12, document.documentElement.clientWidth - offsetWidth - 8));
    this.#tip.style.translate = `${left}px ${y + 16 + offsetHeight < innerHeight ? y + 16 : y - offsetHeight - 16}px`;
  }

  /** A hot spot chooses the row that it is in. */
  #zoom(frame: number): void {
    const row = this.#tree.row(frame) ?? this.#tree.row(this.#tree.parent(frame));
    go(frame === ROOT ? { zoom: undefined } : { zoom: frame, row });
  }

  #press(event: KeyboardEvent): void {
    const from = [...this.#elements].find(([, group]) => group === event.target)?.[0];
    if (!from || event.altKey || event.metaKey || event.ctrlKey) return;
    if (event.key.startsWith("Arrow")) {
      this.#elements.get(neighbour([...this.#elements.keys()], from, event.key) ?? from)?.focus();
    } else if (event.key === "Enter" || event.key === " ") {
      this.#zoom(from.frame);
    } else if (event.key === "Escape" && this.#view?.zoom !== undefined) {
      this.#zoom(ROOT);
    } else {
      return;
    }
    event.preventDefault();
  }

  #isMatch(frame: number): boolean {
    return this.#words !== "" && frame !== ROOT && this.#tree.label(frame)[0].toLowerCase().includes(this.#words);
  }

  #find(words: string): void {
    this.#words = words;
    this.#mark();
  }

  #zoomToLargestMatch(): void {
    const total = this.#tree.totals(this.#own);
    const [largest] = this.#tree.outermost((frame) => this.#isMatch(frame)).sort((a, b) => total(b) - total(a));
    if (largest === undefined) return;
    // With the focus in the graph, the arrow keys and Escape work on the result.
    this.#canvas.querySelector<SVGGElement>('[tabindex="0"]')?.focus();
    this.#zoom(largest);
  }

  /** Marks the frames of the chosen row, and those that the search finds. */
  #mark(): void {
    this.#canvas.classList.toggle("searched", this.#words !== "");
    for (const [{ frame, narrow }, group] of this.#elements) {
      const row = narrow ? undefined : this.#tree.row(frame);
      group.classList.toggle("chosen", row !== undefined && row === this.#view?.row);
      group.classList.toggle("match", !narrow && this.#isMatch(frame));
    }
    const total = this.#tree.totals(this.#own);
    const found = this.#words ? this.#tree.outermost((frame) => this.#isMatch(frame)) : [];
    const share = found.reduce((sum, frame) => sum + total(frame), 0) / total(ROOT);
    fill(this.#matches, this.#words && (found.length > 0 ? `${percent(share)} matches` : "No match"));
  }
}
