// Opens a page as a reader would: from a file, in a browser that has no network.

import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

/** Runs `visit` on the page in `file`. It fails if the page logs an error, shows a dialog or asks for a resource. */
export async function open(file, visit, options = {}) {
  assert(process.env.CHROMIUM, "CHROMIUM has to be the path of a browser; scripts/test sets it");
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
  try {
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, offline: true, ...options });
    const [address, faults] = [pathToFileURL(file).href, []];
    page.setDefaultTimeout(120_000);
    page.on("pageerror", (error) => faults.push(error));
    page.on("dialog", (dialog) => faults.push(dialog.message()));
    page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
    page.on("request", (request) => request.url().startsWith(address) || faults.push(request.url().slice(0, 100)));
    await page.goto(address);
    await page.locator("main, .warning").first().waitFor();
    await visit(page).finally(() => assert.deepEqual(faults, []));
  } finally {
    await browser.close();
  }
}
