// `node bench.js PAGE` prints the milliseconds that it takes to open a page, zoom, switch the measure, search and sort.
// Each lasts until the browser has drawn the result.

import { open } from "../tests/browser.js";

async function measure() {
  const drawn = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  const times = [await drawn().then(() => performance.now())];
  const time = async (act, event) => {
    const start = performance.now();
    const reacted = event && new Promise((done) => addEventListener(event, done, { once: true }));
    act();
    await reacted;
    await drawn();
    times.push(performance.now() - start);
  };
  await time(() => document.querySelectorAll(".frame")[2].dispatchEvent(new Event("click")), "hashchange");
  await time(() => document.querySelector(".switches input:not(:checked)").click(), "hashchange");
  const search = document.querySelector(".finder input");
  await time(() => Object.assign(search, { value: "ab" }).dispatchEvent(new Event("input")));
  await time(() => document.querySelector("th:last-child button").click());
  return times;
}

await open(process.argv[2], async (page) => console.log((await page.evaluate(measure)).join(" ")));
