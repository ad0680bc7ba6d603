// The slowest requests.

import assert from "node:assert/strict";
import { button, open, panel, part, sees, text, texts } from "./browser.js";

await open("requests.html", async (page) => {
  // `serve` only waits for its requests, and that time counts once.
  await page.getByRole("radio", { name: "Wall time" }).check();
  await button(part(page, "Flame graph"), "serve").hover();
  await sees(text(page.getByRole("tooltip")), /^serve .*, (\d\d?(\.\d+)? ms|[.\d]+ [µn]s) in itself$/);

  const requests = part(page, "The slowest requests");
  await sees(() => requests.locator("option:checked").textContent(), "handle");
  await sees(text(requests.locator("summary").first()), /^[.\d]+ m?s ?user = 1 ?status = 200 ?busy for/);
  const lines = requests.getByRole("listitem");
  await sees(texts(lines.getByRole("button")), ["handle", "query", "audit"]);
  const [handle, query, audit] = await Promise.all([0, 1, 2].map((at) => lines.nth(at).locator(".bar").boundingBox()));
  assert(query.width > handle.width / 2 && audit.x >= query.x + query.width - 1, JSON.stringify([query, audit]));

  await requests.locator("summary").last().click();
  await sees(() => lines.count(), 6);
  await button(lines.nth(1), "query").click();
  await sees(text(panel(page)), /^query .* waiting /);
});
