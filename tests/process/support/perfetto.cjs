// node perfetto.cjs FOLDER: a pipe to the WebAssembly trace processor in that build of Perfetto's UI.
// Requests come on stdin, and replies go to stdout. The build expects to be a browser's worker.
const { readFileSync } = require("node:fs");
const { basename, join } = require("node:path");
const { runInNewContext } = require("node:vm");

const load = (url) => readFileSync(join(process.argv[2], basename(url)));

class XMLHttpRequest {
  open(_method, url) {
    this.response = Uint8Array.from(load(url)).buffer;
  }
  send() {}
}

const shared = ["URL", "TextDecoder", "TextEncoder", "Uint8Array", "crypto", "performance", "setTimeout", "clearTimeout"];
const worker = Object.fromEntries(shared.map((name) => [name, globalThis[name]]));
Object.assign(worker, { self: worker, XMLHttpRequest, WorkerGlobalScope: Object, location: { href: "file:///" } });
worker.console = new console.Console(process.stderr);
runInNewContext(load("engine_bundle.js").toString(), worker);

const channel = { postMessage: (reply) => process.stdout.write(Buffer.from(reply)) };
worker.onmessage({ data: channel });
process.stdin.on("data", (request) => channel.onmessage({ data: request }));
