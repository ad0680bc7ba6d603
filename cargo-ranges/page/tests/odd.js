// Runs that are out of the ordinary, and a page that is damaged.

import assert from "node:assert/strict";
import { button, frames, open, panel, part, sees, text, texts } from "./browser.js";

await open("empty.html", async (page) => {
  await sees(text(page.getByRole("main")), /This run has no ranges/);
  await sees(() => page.getByRole("table").or(panel(page)).count(), 0);
});

await open("one.html", async (page) => {
  await sees(frames(page), ["all 100", "only 100"]);
  await sees(texts(part(page, "Where the time went").getByRole("row").last()), ["only 100.0% 7.00 ms 1"]);
  await page.goto(`${page.url()}#row=9&zoom=-3&measure=gpu`);
  await sees(frames(page), ["all 100", "only 100"]);
});

await open("deep.html", async (page) => {
  await page.getByRole("searchbox").first().fill("level 90");
  await page.keyboard.press("Enter");
  await sees(text(panel(page).getByRole("heading").first()), "level 90");
  const [graph, frame] = await Promise.all(
    [page.locator(".flame"), button(part(page, "Flame graph"), "level 90")].map((one) => one.boundingBox()),
  );
  assert(frame.y > graph.y && frame.y < graph.y + graph.height, JSON.stringify([graph, frame]));
});

await open("instant.html", (page) => sees(text(page.locator("body")), /^(?!.*(NaN|undefined|Infinity)).*blink/));

await open("killed.html", async (page) => {
  await sees(text(page.locator("header")), /cut short/);
  await sees(() => button(part(page, "Flame graph"), "model").count(), 1);
});

await open("damaged.html", (page) => sees(text(page.locator("body")), /figures can't be read/));
