// The answer at the top, the table, and the panel of a row.

import { button, open, panel, part, sees, text, texts } from "./browser.js";

await open("run.html", async (page) => {
  await sees(texts(part(page, "Where the time went").getByRole("row")), [
    "range share self calls",
    "step 44.0% 44.0 ms 10",
    "parse 25.0% 25.0 ms 11",
    "main 15.4% 15.4 ms 1",
    "read 10.0% 10.0 ms 1",
    "load 5.0% 5.00 ms 1",
  ]);
  await sees(
    text(page.getByRole("banner").or(page.locator("header"))),
    /^run.json wall time: 100 ms .*holds no source/,
  );

  const table = part(page, "All ranges");
  const names = texts(table.getByRole("rowheader"));
  const first = async () => (await names()).slice(0, 3);
  await sees(async () => (await names()).length, 50);
  await button(table, "Show more").click();
  await sees(async () => (await names()).length, 65);
  // The order goes by the values, and not by the digits: 10.0 ms is more than 10.0 µs.
  await button(table, "time").click();
  await sees(first, ["main", "step", "load"]);
  await button(table, "time").click();
  await sees(async () => (await names()).slice(-6), ["tiny 59", "read", "parse", "load", "step", "main"]);
  await button(table, "range").click();
  await sees(first, ["load", "main", "parse"]);
  await table.getByRole("searchbox").fill(" AD");
  await sees(names, ["load", "read"]);

  const items = (title) => texts(part(panel(page), title).getByRole("listitem"));
  await button(table, "load").click();
  await sees(items("Children"), ["parse 15.0 ms", "read 10.0 ms"]);
  await button(part(panel(page), "Children"), "parse").click();
  await sees(items("Callers"), ["load 15.0 ms", "step 10.0 ms"]);
  await button(part(panel(page), "Callers"), "step").click();
  await sees(text(part(panel(page), "Slowest calls")), /^Slowest calls 9.00 ms ?at 84.0 ms on .* 5.00 ms ?at 30.0 ms/);
  const bars = await part(panel(page), "Durations")
    .getByRole("img")
    .evaluateAll((all) => all.map((bar) => bar.title));
  await sees(
    () => bars.join("\n"),
    /^9 calls of 4[.\d]+ ms to 5[.\d]+ ms\n(0 calls .*\n)+1 call of 8[.\d]+ ms to 9[.\d]+ ms$/,
  );
  await page.goBack();
  await sees(items("Callers"), ["load 15.0 ms", "step 10.0 ms"]);
  await page.getByRole("radio", { name: "Calls" }).check();
  await sees(items("Callers"), ["step 10", "load 1"]);
  await button(table, "load").click();
  await sees(items("Callers"), ["main 1"]);
});

// `walk` and `visit` call each other, and no time counts twice.
await open("recursion.html", async (page) => {
  await button(part(page, "All ranges"), "walk").click();
  await sees(texts(part(panel(page), "Callers").getByRole("listitem")), ["No range 10.0 ms"]);
  await sees(texts(part(panel(page), "Children").getByRole("listitem")), ["visit 4.00 ms"]);
});
