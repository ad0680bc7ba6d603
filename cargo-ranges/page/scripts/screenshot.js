// `node screenshot.js PAGE IMAGE` takes the picture for scripts/screenshot.

import { open } from "../tests/browser.js";

const [file, path] = process.argv.slice(2);
await open(file, (page) => page.screenshot({ path }), {
  viewport: { width: 1440, height: 810 },
  deviceScaleFactor: 1.5,
});
