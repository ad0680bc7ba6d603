// The figures of a page, as range-report's module `page` writes them. A *row* is an index into `Page.table`, and
// every time is in nanoseconds.

export interface Page {
  title: string;
  notes: string[];
  warnings: string[];
  /** A text table. */
  counters: string;
  /** The answer, which is at the top of the page. */
  lists: List[];
  table: Table;
  graph: Graph;
  /** A comparison has none, and a run with very many rows has them only for the largest. */
  details: Record<number, Details>;
  functions: SourceFunction[];
  /** The rows that may be a server's requests, the likeliest first. */
  requests: number[];
  kernels: [row: number, kernels: Table][];
}

export interface List {
  title: string;
  columns: string[];
  rows: number[];
  /** For each row of a list with shares, a hot spot that has most of that share. */
  spots: ([name: string, place: string] | null)[];
}

/** Each list has an item for each row, but `remarks` and a column's cells may end early. */
export interface Table {
  names: string[];
  places: string[];
  remarks: string[];
  columns: Column[];
}

export interface Column {
  title: string;
  cells: string[];
}

export type Measure = "time" | "cpu" | "gpu" | "calls" | "allocations";

/** A frame is a call path or a hot spot, and comes after its parent. */
export interface Graph {
  /** How many frames before each frame its parent is, or zero if it has none. */
  stepsToParent: number[];
  /** The row of each frame. For a hot spot, it is -1 less its index in `spots`. */
  rows: number[];
  spots: [name: string, place: string][];
  weights: Weights[];
  first: Measure | null;
}

export interface Weights {
  measure: Measure;
  /** Each frame's amount, without that of the frames under it. */
  own: number[];
  /** The same for the old runs of a comparison. */
  old: number[] | null;
  /** How much each row of a comparison may change by chance. */
  noise: number[];
}

export interface Details {
  durations: [from: number, to: number, count: number][];
  hasUntimed: boolean;
  slowest: Call[];
  hotSpots: [name: string, place: string, share: number][];
  listings: Listing[];
}

export interface Call {
  start: number;
  thread: string;
  fields: [name: string, value: string][];
  /** The call itself, and then the longest of the ranges under it. */
  bars: [Bar, ...Bar[]];
  /** How many timed ranges were under it. */
  inside: number;
}

export type Bar = [row: number, depth: number, start: number, nanos: number, busy: number | null];

export interface Listing {
  /** An index into `Page.functions`. */
  function: number;
  /** The line of the row's range, if that is in this function. */
  line: number | null;
  shares: Record<number, number>;
}

export interface SourceFunction {
  name: string;
  file: string;
  firstLine: number;
  lines: string[];
  isNewer: boolean;
}

/** Reads the figures, which the file holds as compressed JSON in base64. */
export async function load(): Promise<Page> {
  const bytes = await fetch(`data:;base64,${document.getElementById("data")?.textContent}`);
  return new Response(bytes.body?.pipeThrough(new DecompressionStream("gzip"))).json();
}
