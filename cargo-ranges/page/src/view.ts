// What the reader is looking at. It is kept after the `#` of the address, so Back undoes each step, and a reload keeps it.

import type { Page, Weights } from "./data";

export interface View {
  weights: Weights | undefined;
  /** Whether the widths of a comparison are those of the old runs. */
  showsOld: boolean;
  /** The frame that fills the width of the flame graph. */
  zoom: number | undefined;
  /** The row that the reader has chosen. */
  row: number | undefined;
}

type Step = Partial<Record<"measure" | "side" | "zoom" | "row", string | number | undefined>>;

export function current({ graph, table }: Page): View {
  const address = new URLSearchParams(location.hash.slice(1));
  const index = (name: string, list: unknown[]) => {
    const at = Number.parseInt(address.get(name) ?? "", 10);
    return at in list ? at : undefined;
  };
  const weights = (measure: string | null) => graph.weights.find((all) => all.measure === measure);
  return {
    weights: weights(address.get("measure")) ?? weights(graph.first) ?? graph.weights[0],
    showsOld: address.get("side") === "old",
    zoom: index("zoom", graph.rows),
    row: index("row", table.names),
  };
}

/** Changes some parts of the view. One that is given as `undefined` goes back to its default. */
export function go(step: Step): void {
  const address = new URLSearchParams(location.hash.slice(1));
  for (const [name, value] of Object.entries(step)) {
    if (value === undefined) address.delete(name);
    else address.set(name, String(value));
  }
  // With nothing after the `#`, a browser scrolls to the top.
  if (String(address) !== location.hash.slice(1)) location.hash = String(address) || "&";
}
