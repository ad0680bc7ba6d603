// The page with no mouse, in a narrow window, and in the dark.

import assert from "node:assert/strict";
import { button, frames, open, panel, part, sees, text } from "./browser.js";

const narrow = { viewport: { width: 380, height: 700 } };
await open(
  "run.html",
  async (page) => {
    const focus = () => page.evaluate(() => document.activeElement.ariaLabel);
    const press = async (key, expected) => {
      await page.keyboard.press(key);
      await sees(focus, expected);
    };
    const fits = () => page.evaluate(() => document.documentElement.scrollWidth <= innerWidth);
    await sees(() => panel(page).isVisible(), false);
    await press("Tab", "step");
    await press("Tab", "parse");
    await press("Enter", "The chosen row");
    await sees(text(panel(page)), /^parse Close/);
    await sees(fits, true);
    await press("Escape", "parse");
    await sees(() => panel(page).isVisible(), false);

    await press("/", "Search the graph");
    await page.keyboard.type("read");
    await sees(text(page.getByRole("status")), "10.0% matches");
    await press("Tab", "all");
    await press("ArrowDown", "main");
    await press("ArrowDown", "step");
    await press("ArrowRight", "load");
    await sees(text(page.getByRole("tooltip")), /^load Wall time: 30.0 ms/);
    await press("Enter", "load");
    await sees(frames(page), ["all 100", "main 100", "load 100", "parse 50", "read 33"]);
    await press("ArrowUp", "main");
    await press("Escape", "all");
    await sees(async () => (await frames(page)())[2], "step 54");

    await press("Shift+Tab", "Search the graph");
    await page.keyboard.press("Shift+Tab");
    await page.keyboard.press("ArrowRight");
    await sees(async () => (await frames(page)())[2], "step 24");
    await page.keyboard.press("ArrowLeft");
    await sees(async () => (await frames(page)())[2], "step 54");

    await page.setViewportSize({ width: 800, height: 700 });
    await sees(async () => (await button(part(page, "Flame graph"), "all").boundingBox()).width > 700, true);
    await sees(fits, true);
  },
  narrow,
);

for (const [colorScheme, isDark] of [
  ["light", false],
  ["dark", true],
]) {
  await open(
    "run.html",
    async (page) => {
      const reds = await page.evaluate(() => {
        const { color, backgroundColor } = getComputedStyle(document.body);
        return [color, backgroundColor].map((rgb) => Number(rgb.match(/\d+/)));
      });
      assert(isDark ? reds[0] - reds[1] > 180 : reds[1] - reds[0] > 180, `${colorScheme}: ${reds}`);
    },
    { colorScheme },
  );
}
