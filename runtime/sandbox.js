/// <reference lib="deno.ns" />
// Stands in for the page, under Deno: python-worker.js runs in a worker, and its messages are lines
// of JSON on the standard streams. Deno's permissions are the wall. This thread runs no answer, so
// it can always end the process.

const OUT_OF_MEMORY = 77;
const [script, megabytes] = Deno.args;

async function supervise() {
  setInterval(() => {
    if (Deno.memoryUsage().rss > Number(megabytes) * 2 ** 20) Deno.exit(OUT_OF_MEMORY);
  }, 10);
  const worker = new Worker(import.meta.url, { type: "module" });
  await new Promise((resolve) => (worker.onmessage = resolve));
  worker.onmessage = ({ data }) => console.log(JSON.stringify(data));
  let rest = "";
  for await (const text of Deno.stdin.readable.pipeThrough(new TextDecoderStream())) {
    const lines = (rest + text).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines) worker.postMessage(JSON.parse(line));
  }
  Deno.exit(); // whoever started us is gone
}

async function work() {
  const { permissions, readFile } = Deno;
  const post = self.postMessage;
  // Pyodide then takes this for a browser, and runs as it does there.
  for (const name of ["Deno", "process", "Worker", "caches", "localStorage"]) Reflect.deleteProperty(globalThis, name);
  const headers = { "Content-Type": "application/wasm" }; // the one type that is looked at
  self.fetch = async (url) => new Response(await readFile(new URL(String(url))), { headers });
  // What Python writes to its own streams must not pass for a message.
  for (const name of Object.keys(console)) Reflect.set(console, name, () => {});
  await import(script);
  // The worker's first message says that Python has loaded, and comes before any code runs.
  self.postMessage = (/** @type {unknown} */ message) => {
    permissions.revokeSync({ name: "read" });
    self.postMessage = post;
    post(message);
  };
  post("ready");
}

await ("WorkerGlobalScope" in globalThis ? work() : supervise());
