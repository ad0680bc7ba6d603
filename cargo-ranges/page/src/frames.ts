// Picks the frames that are wide enough to draw. A run may have far more paths than a screen has pixels.

import { ROOT, type Tree } from "./tree";

const MIN_PIXELS = 2;

/** A browser draws this many frames in a fraction of a second. */
const MAX_FRAMES = 3000;

/** A frame as d3-flame-graph takes it. */
export interface Drawn {
  frame: number;
  value: number;
  children: Drawn[];
  parent?: Drawn;
  depth: number;
  /** If it is not zero, this stands for so many narrow frames, of which `frame` is the widest. */
  narrow: number;
}

/** The path to `zoom` fills the width. The root comes first, and each level runs from left to right. */
export function visible(tree: Tree, total: (frame: number) => number, zoom: number, pixels: number): Drawn[] {
  const all: Drawn[] = [];
  const add = (parent: Drawn | undefined, frame: number, value: number, narrow = 0) => {
    const drawn = { frame, value, narrow, children: [], parent, depth: parent ? parent.depth + 1 : 0 };
    parent?.children.push(drawn);
    all.push(drawn);
  };
  const path = [zoom];
  for (let frame = zoom; frame !== ROOT; frame = tree.parent(frame)) path.unshift(tree.parent(frame));
  for (const frame of path) add(all.at(-1), frame, total(zoom));

  const isWide = wideEnough(tree, total, zoom, pixels);
  // The loop also reaches the frames that it adds.
  for (const [at, parent] of all.entries()) {
    if (at < path.length - 1 || parent.narrow) continue;
    const children = tree.children(parent.frame).filter((frame) => total(frame) > 0);
    children.sort((a, b) => total(b) - total(a));
    const narrow = children.filter((frame) => !isWide(total(frame)));
    for (const frame of children.slice(0, children.length - narrow.length)) add(parent, frame, total(frame));
    const rest = narrow.reduce((sum, frame) => sum + total(frame), 0);
    if (narrow[0] !== undefined && isWide(rest)) add(parent, narrow[0], rest, narrow.length);
  }
  return all;
}

function wideEnough(tree: Tree, total: (frame: number) => number, zoom: number, pixels: number) {
  const least = (total(zoom) * MIN_PIXELS) / pixels;
  const wide = [zoom];
  for (const parent of wide) wide.push(...tree.children(parent).filter((frame) => total(frame) > least));
  const floor = wide.map(total).sort((a, b) => b - a)[MAX_FRAMES] ?? least;
  return (amount: number) => amount > floor || amount === total(zoom);
}

/** Where an arrow key leads. */
export function neighbour(all: Drawn[], from: Drawn, key: string): Drawn | undefined {
  if (key === "ArrowUp") return from.parent;
  if (key === "ArrowDown") return from.children[0];
  const beside = all[all.indexOf(from) + (key === "ArrowLeft" ? -1 : 1)];
  return beside?.depth === from.depth ? beside : undefined;
}
