// Hot spots, source and allocations of a real run.

import assert from "node:assert/strict";
import { button, frames, open, panel, part, sees, text, texts } from "./browser.js";

await open("work.html", async (page) => {
  const graph = part(page, "Flame graph");
  await sees(text(part(page, "Where the time went").getByRole("row").nth(1)), /^compute .* mostly in inside::churn/);
  await sees(text(page.locator("header")), /holds the source of \d functions that its rows show, and no other source/);
  await graph.getByRole("radio", { name: "Wall time" }).check();
  await sees(async () => (await frames(page)()).some((frame) => /^sleep [1-9]/.test(frame)), true);
  await graph.getByRole("radio", { name: "CPU" }).check();
  await sees(async () => (await frames(page)()).some((frame) => /^sleep [1-9]\d/.test(frame)), false);
  await sees(async () => (await frames(page)()).find((frame) => frame.startsWith("inside::churn")), / [567]\d$/);

  await button(graph, "inside::churn").click();
  await sees(text(panel(page).getByRole("heading").first()), "compute");
  await sees(text(part(panel(page), "Slowest calls")), /kind = "sums"/);
  const lines = await texts(part(panel(page), "Source").getByRole("row"))();
  const loop = lines.filter((line) => /0\.\.200_000|the hot line/.test(line));
  const share = loop.reduce((sum, line) => sum + Number(line.match(/^([.\d]+)%/)?.[1] ?? 0), 0);
  assert(loop.length === 2 && share > 90, lines.join("\n"));
});

await open("allocates.html", async (page) => {
  await page.getByRole("radio", { name: "Allocations" }).check();
  await button(part(page, "Flame graph"), "tiny").hover();
  await sees(text(page.getByRole("tooltip")), /Allocations: 200,000 /);
});

await open("bare.html", async (page) => {
  await sees(text(page.locator("header")), /holds no source/);
  await sees(() => part(panel(page), "Source").count(), 0);
});
