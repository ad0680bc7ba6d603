// The flame graph, by mouse.

import { button, frames, open, panel, part, sees, text, texts } from "./browser.js";

await open("run.html", async (page) => {
  const graph = part(page, "Flame graph");
  const whole = ["all 100", "main 100", "step 54", "load 30", "60 narrow frames 1", "parse 10", "parse 15", "read 10"];
  await sees(frames(page), whole);
  await button(graph, "step").hover();
  await sees(text(page.getByRole("tooltip")), "step Wall time: 54.0 ms (54.0%), 44.0 ms in itself");

  await button(graph, "load").click();
  const load = ["all 100", "main 100", "load 100", "parse 50", "read 33"];
  await sees(frames(page), load);
  await sees(text(panel(page).getByRole("heading").first()), "load");
  await graph.getByRole("radio", { name: "Calls" }).check();
  const calls = ["all 100", "main 100", "load 100", "parse 33", "read 33"];
  await sees(frames(page), calls);
  await page.reload();
  await sees(frames(page), calls);
  await page.goBack();
  await sees(frames(page), load);
  await page.goBack();
  await sees(frames(page), whole);
  await sees(texts(graph.getByRole("radiogroup").locator("label")), ["Wall time", "Calls"]);

  const [search, found] = [graph.getByRole("searchbox"), text(graph.getByRole("status"))];
  const bright = (all) => all.filter((one) => getComputedStyle(one).opacity === "1").map((one) => one.ariaLabel);
  await search.fill(" PARSE ");
  await sees(found, "25.0% matches");
  await sees(() => graph.getByRole("button").evaluateAll(bright), ["parse", "parse"]);
  await search.fill("(.*");
  await sees(found, "No match");
  // This frame is too narrow to be drawn.
  await search.fill("tiny 42");
  await search.press("Enter");
  await sees(frames(page), ["all 100", "main 100", "tiny 42 100"]);
  await page.keyboard.press("Escape");
  await sees(frames(page), whole);
  await button(graph, "60 narrow frames").click();
  await sees(async () => (await frames(page)()).at(-1), /^tiny \d+ 100$/);
  await button(graph, "all").click();
  await sees(frames(page), whole);
});
