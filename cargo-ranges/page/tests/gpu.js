// Each range's kernels.

import assert from "node:assert/strict";
import { frames, open, panel, part, sees, text } from "./browser.js";

await open("gpu.html", async (page) => {
  await sees(text(part(page, "Where the time went").getByRole("row").nth(1)), /^matmul .* 160 ms/);
  assert(await page.getByRole("radio", { name: "GPU" }).isChecked());
  await sees(
    async () => (await frames(page)()).filter((frame) => /^(matmul|norm)/.test(frame)),
    ["matmul 86", "norm 11"],
  );
  const gemm = /gemm<float> 2 160 ms 80.0 ms 80.0 ms/;
  await sees(text(part(page, "Kernels").getByRole("group").first()), gemm);
  await sees(text(part(panel(page), "Its kernels")), gemm);
});
