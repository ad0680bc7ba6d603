// A run with 100,000 call paths.

import { frames, open, panel, part, sees, text, texts } from "./browser.js";

await open("large.html", async (page) => {
  const graph = part(page, "Flame graph");
  await sees(text(part(page, "All ranges")), /50 of 100,000 rows/);
  await graph.getByRole("searchbox").fill("path 98765");
  await graph.getByRole("searchbox").press("Enter");
  const names = ["all", "path 0", "path 9", "path 98", "path 987", "path 9876", "path 98765"];
  await sees(
    frames(page),
    names.map((name) => `${name} 100`),
  );
  await sees(texts(part(panel(page), "Callers").getByRole("button")), ["path 9876"]);
});
