// Numbers as the text report has them.

import type { Measure } from "./data";

const TIMES = { s: 1e9, ms: 1e6, µs: 1e3, ns: 1 };
const UNITS: Record<string, number> = { ...TIMES, TB: 1e12, GB: 1e9, MB: 1e6, kB: 1e3 };

export const MEASURES: Record<Measure, string> = {
  time: "Wall time",
  cpu: "CPU",
  gpu: "GPU",
  calls: "Calls",
  allocations: "Allocations",
};

/** It has three significant digits. */
export function time(nanos: number): string {
  const [unit, size] = Object.entries(TIMES).find(([, size]) => nanos >= size * 0.9995) ?? ["ns", 1];
  const value = nanos / size;
  return `${value.toFixed(size === 1 ? 0 : Number(value < 9.995) + Number(value < 99.95))} ${unit}`;
}

const counts = new Intl.NumberFormat("en");

export function count(value: number): string {
  return counts.format(value);
}

export function plural(value: number, noun: string): string {
  return `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
}

export function amount(value: number, measure: Measure): string {
  return measure === "calls" || measure === "allocations" ? count(value) : time(value);
}

export function percent(share: number): string {
  return `${(100 * share || 0).toFixed(1)}%`;
}

/** The number in a cell of the table. A cell with none is less than any other. */
export function cellValue(cell = ""): number {
  if (cell === "new") return Number.MAX_VALUE;
  if (cell === "gone") return -100;
  if (cell.startsWith("<")) return 0;
  const [digits = "", unit = ""] = cell.split(" ");
  const value = Number.parseFloat(digits) * (UNITS[unit] ?? 1);
  return Number.isNaN(value) ? -Number.MAX_VALUE : value;
}
