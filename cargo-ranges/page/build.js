// Bundles `src` into `dist/page.js`. With `--check`, it fails if that file is out of date.

import { readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const bundle = "dist/page.js";
const { outputFiles, metafile } = await build({
  entryPoints: ["src/main.ts"],
  outfile: bundle,
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  lineLimit: 500,
  // `page.css` has the style of the flame graph, in place of the library's.
  loader: { ".css": "empty" },
  metafile: true,
  write: false,
});

// Every page is a copy of the libraries, so it has to carry their licences.
const licences = new Map();
const inputs = Object.entries(metafile.outputs[bundle].inputs).filter(([, input]) => input.bytesInOutput > 0);
const packages = new Set(inputs.flatMap(([path]) => path.match(/^node_modules\/([^/]+)/)?.[1] ?? []));
for (const name of [...packages].sort()) {
  const text = readFileSync(`node_modules/${name}/LICENSE`, "utf8").trim();
  licences.set(text, [...(licences.get(text) ?? []), name]);
}
const notices = [...licences].map(([text, names]) => `/* The licence of ${names.join(", ")}:\n\n${text}\n*/\n`);
const script = outputFiles[0].text + notices.join("");

if (!process.argv.includes("--check")) {
  writeFileSync(bundle, script);
} else if (readFileSync(bundle, "utf8") !== script) {
  console.error(`${bundle} is out of date. Run \`npm run build\` in cargo-ranges/page.`);
  process.exit(1);
}
