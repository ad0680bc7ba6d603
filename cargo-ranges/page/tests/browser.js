// Opens a page as a reader would: from a file, in a browser that has no network.

import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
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

/** Waits until `read` gives what is expected, or a text that matches it. A page reacts a moment after a click. */
export async function sees(read, expected) {
  for (let tries = 300; ; tries--) {
    const found = await read();
    try {
      return expected instanceof RegExp ? assert.match(found, expected) : assert.deepEqual(found, expected);
    } catch (error) {
      if (tries === 0) throw error;
    }
    await setTimeout(100);
  }
}

/** The part of `parent` that has this heading. */
export function part(parent, name) {
  return parent.getByRole("region", { name, exact: true });
}

export function button(parent, name) {
  return parent.getByRole("button", { name, exact: true });
}

export function panel(page) {
  return page.getByRole("complementary");
}

/** Reads the text of each element, with single spaces. */
export function texts(elements) {
  return async () => (await elements.allInnerTexts()).map((text) => text.replace(/\s+/g, " ").trim());
}

export function text(element) {
  return async () => (await texts(element)()).join("\n");
}

/** Reads each frame's name and its percentage of the width, from the top down. */
export function frames(page) {
  const read = (all) => {
    const width = (frame) => frame.querySelector("rect").getBBox().width;
    return all.map((frame) => `${frame.ariaLabel} ${Math.round((100 * width(frame)) / width(all[0]))}`);
  };
  return () => part(page, "Flame graph").getByRole("button").evaluateAll(read);
}

/** Reads the colour of a frame: "red", "blue" or "grey" if it is mostly that. */
export function colour(frame) {
  return () =>
    frame.locator("rect").evaluate((rect) => {
      const canvas = new OffscreenCanvas(1, 1).getContext("2d");
      canvas.fillStyle = getComputedStyle(rect).fill;
      canvas.fillRect(0, 0, 1, 1);
      const [red, , blue] = canvas.getImageData(0, 0, 1, 1).data;
      return Math.abs(red - blue) < 30 ? "grey" : red > blue ? "red" : "blue";
    });
}
