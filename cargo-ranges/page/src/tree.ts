// The frames as a tree, and the sums that the page takes over it.

import type { Graph, Page } from "./data";

/** The frame above those that have no parent. */
export const ROOT = -1;

/** An amount for each of some rows. */
export type ByRow = Map<number | undefined, number>;

export class Tree {
  readonly graph: Graph;
  readonly #page: Page;
  readonly #children = new Map<number, number[]>();
  readonly #totals = new Map<number[], (frame: number) => number>();

  constructor(page: Page) {
    this.#page = page;
    this.graph = page.graph;
    for (const frame of this.graph.rows.keys()) {
      const siblings = this.#children.get(this.parent(frame));
      if (siblings) siblings.push(frame);
      else this.#children.set(this.parent(frame), [frame]);
    }
  }

  parent(frame: number): number {
    const steps = this.graph.stepsToParent[frame];
    return steps ? frame - steps : ROOT;
  }

  children(frame: number): number[] {
    return this.#children.get(frame) ?? [];
  }

  /** A hot spot and `ROOT` have none. */
  row(frame: number): number | undefined {
    const row = this.graph.rows[frame] ?? -1;
    return row < 0 ? undefined : row;
  }

  isHotSpot(frame: number): boolean {
    return frame !== ROOT && this.row(frame) === undefined;
  }

  label(frame: number): [name: string, place: string] {
    const row = this.graph.rows[frame];
    if (row === undefined) return ["all", ""];
    return this.graph.spots[-1 - row] ?? [this.#page.table.names[row] ?? "", this.#page.table.places[row] ?? ""];
  }

  /** Gives a frame's amount together with those of the frames under it. */
  totals(own: number[]): (frame: number) => number {
    const known = this.#totals.get(own);
    if (known) return known;
    const sums = new Float64Array(own.length + 1);
    sums.set(own, 1);
    const total = (frame: number) => sums[frame + 1] ?? 0;
    for (let frame = own.length - 1; frame >= 0; frame--) {
      sums[this.parent(frame) + 1] = total(this.parent(frame)) + total(frame);
    }
    this.#totals.set(own, total);
    return total;
  }

  /** The frames that pass a test, without those that are under such a frame. */
  outermost(test: (frame: number) => boolean): number[] {
    const isCovered = new Uint8Array(this.graph.rows.length);
    const found = [];
    for (const frame of this.graph.rows.keys()) {
      if (!isCovered[this.parent(frame)]) {
        if (!test(frame)) continue;
        found.push(frame);
      }
      isCovered[frame] = 1;
    }
    return found;
  }

  /** Splits a row's amount by its callers. Under recursion, the outermost call decides. */
  callers(row: number, own: number[]): ByRow {
    const [total, found]: [(frame: number) => number, ByRow] = [this.totals(own), new Map()];
    for (const frame of this.outermost((frame) => this.row(frame) === row)) {
      add(found, this.row(this.parent(frame)), total(frame));
    }
    return found;
  }

  /** Splits what is under a row by its children. Under recursion, the innermost call decides. */
  childRows(row: number, own: number[]): ByRow {
    const found: ByRow = new Map();
    const through: (number | undefined)[] = [];
    for (const frame of this.graph.rows.keys()) {
      const parent = this.parent(frame);
      const child = this.row(parent) === row ? this.row(frame) : through[parent];
      through.push(this.row(frame) === row ? undefined : child);
      if (through[frame] !== undefined) add(found, child, own[frame] ?? 0);
    }
    return found;
  }

  /** Counts the calls from each caller of a row, or the row's calls to each of its children. */
  calls(row: number, own: number[], side: "callers" | "children"): ByRow {
    const found: ByRow = new Map();
    for (const [frame, calls] of own.entries()) {
      const [caller, child] = [this.row(this.parent(frame)), this.row(frame)];
      if (side === "callers" && child === row) add(found, caller, calls);
      if (side === "children" && caller === row && child !== undefined) add(found, child, calls);
    }
    return found;
  }

  /** Whether a comparison has figures for a frame's row. It has none for the waits for a GPU, for example. */
  isCompared(frame: number): boolean {
    return (this.row(frame) ?? Infinity) < (this.#page.table.columns[0]?.cells.length ?? 0);
  }

  /** How much each row's own amount has grown, over all its frames. */
  growth(own: number[], old: number[]): ByRow {
    const found: ByRow = new Map();
    for (const [frame, amount] of own.entries()) add(found, this.row(frame), amount - (old[frame] ?? 0));
    return found;
  }
}

function add(sums: ByRow, row: number | undefined, amount: number): void {
  sums.set(row, (sums.get(row) ?? 0) + amount);
}
