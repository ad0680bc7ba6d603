// Before and after.

import { button, colour, frames, open, part, sees, text, texts } from "./browser.js";

await open("diff.html", async (page) => {
  const graph = part(page, "Flame graph");
  await sees(text(page.getByRole("heading", { level: 1 })), "old.json → new.json");
  const names = (title) => texts(part(page, title).getByRole("rowheader").getByRole("button"));
  await sees(names("What grew"), ["step", "added"]);
  await sees(names("What shrank"), ["load", "removed"]);
  await sees(text(part(page, "What grew").getByRole("row").nth(1)), /^step \(too slow\) 1 1 40.0 ms 70.0 ms \+75.0% /);

  await sees(frames(page), ["all 100", "main 100", "step 70", "load 15", "added 10", "same 5"]);
  for (const [name, expected] of Object.entries({
    step: "red",
    added: "red",
    load: "blue",
    same: "grey",
    main: "grey",
  })) {
    await sees(colour(button(graph, name)), expected);
  }
  await button(graph, "step").hover();
  await sees(text(page.getByRole("tooltip")), "step Before: 40.0 ms (40.0%) After: 70.0 ms (70.0%)");
  await graph.getByRole("radio", { name: "Before" }).check();
  await sees(frames(page), ["all 100", "main 100", "load 45", "step 40", "removed 10", "same 5"]);
  await sees(colour(button(graph, "removed")), "blue");
});

await open("same.html", (page) => sees(text(page.getByRole("main")), /No row grew or shrank by more than its noise/));
