// A range's name, its field and its thread's name all have markup, and so do its source and the page's title.

import { button, open, panel, part, sees, text } from "./browser.js";

await open("hostile.html", async (page) => {
  const shown = process.env.SHOWN;
  const content = (element) => () => element.textContent();
  await sees(() => page.title(), "<b>&amp;.pftrace");
  await sees(content(part(page, "All ranges").getByRole("rowheader").getByRole("button")), shown);
  await sees(content(button(part(page, "Flame graph"), shown)), shown);
  await sees(content(panel(page).getByRole("heading").first()), shown);
  await sees(content(part(panel(page), "Slowest calls").locator("code")), `text = "${shown.replace('"', '\\"')}"`);
  await sees(text(part(panel(page), "Source")), /as text: <\/script><img src=x onerror=alert\(1\)><!--/);
  await sees(() => page.locator("img, script").count(), 0);
});
