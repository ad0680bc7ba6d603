// The library has no types of its own. These are for the part that the page uses.
declare module "d3-flame-graph" {
  interface Chart {
    (selection: unknown): void;
    width(pixels: number): Chart;
    height(pixels: number): Chart;
    cellHeight(pixels: number): Chart;
    inverted(rootIsOnTop: boolean): Chart;
    transitionDuration(milliseconds: number): Chart;
  }

  export default function flamegraph(): Chart;
}
