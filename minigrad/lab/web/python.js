// @ts-nocheck
// Calls a function of minigrad.lab.page.answers, or any other of minigrad's by its dotted name, in a
// worker that starts on first use.
"use strict";

globalThis.minigradPython = (() => {
  const here = document.currentScript.src;
  const folder = new URL("../_runtime/", here);
  const FROM_A_FILE =
    "Python cannot start in a page that was opened as a file. Serve the book instead: run " +
    "“python run.py” in your copy of it, or “python -m http.server” in the folder of built pages.";
  const LEFT_OUT =
    "This copy of the book has no Python, which could not be fetched when it was built. Whoever " +
    "built it can run “python run.py” again, with the network on.";
  const jobs = []; // the first is running
  let located, worker, started;

  function load(tag, properties) {
    return new Promise((resolve, reject) => {
      const onerror = () => reject(new Error(`${properties.src ?? properties.href} did not load`));
      document.head.append(minigradDom.element(tag, { ...properties, onload: resolve, onerror }));
    });
  }

  // The address of "python" or "editor", or undefined if the build could not fetch it.
  async function address(part) {
    located ??= load("script", { src: new URL("where.js", folder) });
    await located.catch((error) => {
      located = undefined;
      throw error;
    });
    const place = minigradPython.where[part];
    return place && new URL(place, folder).href;
  }

  function stop(reason = "Stopped.") {
    worker?.terminate();
    [worker, started] = [undefined, false];
    for (const job of jobs.splice(0)) job.reject(new Error(reason));
  }

  const cannotLoad = (cause) =>
    `Python could not be loaded (${cause}). Check your connection, and try again.`;

  async function startNext() {
    const [job] = jobs;
    if (!job) return;
    const python = await address("python");
    if (jobs[0] !== job) return;
    if (!python) return stop(LEFT_OUT);
    worker ??= new Worker(new URL("python-worker.js", here), { type: "module" });
    worker.onerror = (event) => stop(cannotLoad(event.message ?? "its script is missing"));
    worker.onmessage = ({ data }) => {
      if ("result" in data) {
        jobs.shift().resolve(JSON.parse(data.result));
        startNext();
      } else if ("unloaded" in data) stop(cannotLoad(data.unloaded));
      else if ("crashed" in data) stop(`Python crashed, and will restart: ${data.crashed}`);
      else {
        started = true;
        if (!job.brief) job.listen(data);
      }
    };
    const name = job.name.includes(".") ? job.name : `minigrad.lab.page.answers:${job.name}`;
    worker.postMessage({ name, parameters: job.parameters, python, engine: `${folder}engine.zip` });
  }

  function enqueue(job) {
    if (location.protocol === "file:") return Promise.reject(new Error(FROM_A_FILE));
    return new Promise((resolve, reject) => {
      if (!started) job.listen({ status: "Loading Python (about 19 MB, once)…" });
      else if (jobs.some((other) => !other.brief)) job.listen({ status: "Waiting for your code to end…" });
      jobs.push({ ...job, resolve, reject });
      if (jobs.length === 1) startNext().catch((error) => stop(cannotLoad(error.message)));
    });
  }

  // `listen` hears { status } and { printed } as they come. A new call stops one that is running.
  function call(name, parameters, listen) {
    if (jobs.some((job) => !job.brief)) stop();
    return enqueue({ name, parameters, listen });
  }

  // For work that takes a moment, such as a figure's: it waits its turn, and stops nothing.
  const ask = (name, parameters, listen) => enqueue({ name, parameters, listen, brief: true });

  return { call, ask, stop, address, load };
})();
