// Runs Pyodide off the page's thread, so that the page can end it at any time. Grading runs this
// same file, in runtime/sandbox.js.

/** @typedef {(name: string, send: (text: string) => void, parameters: unknown[]) => string} Call */

/** @type {Call | undefined} */
let call;

/** @param {string} url */
async function download(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url} gave status ${response.status}`);
  return new Uint8Array(await response.arrayBuffer());
}

// If a part of it does not arrive whole, Pyodide only logs that, and may wait for ever.
function brokenPart() {
  const instantiate = WebAssembly.instantiateStreaming;
  return new Promise((_, reject) => {
    self.onunhandledrejection = (event) => {
      event.preventDefault();
      reject(event.reason);
    };
    WebAssembly.instantiateStreaming = (source, imports) => {
      const made = instantiate(source, imports);
      made.catch(reject);
      return made;
    };
  });
}

/** @param {string} indexURL */
async function load(indexURL) {
  const [{ loadPyodide }, { default: createPyodideModule }] = await Promise.all([
    import(`${indexURL}pyodide.js`),
    import(`${indexURL}pyodide.asm.js`),
  ]);
  const env = { PYTHONHASHSEED: "0" }; // or a set of strings has a new order each time
  const jsglobals = {}; // or `import js` would let an answer post its own verdict
  return Promise.race([brokenPart(), loadPyodide({ indexURL, createPyodideModule, env, jsglobals })]);
}

/**
 * @param {{python: string, engine: string}} addresses
 * @returns {Promise<Call>}
 */
async function start({ python, engine }) {
  const [pyodide, ...archives] = await Promise.all([
    load(python),
    download(`${python}numpy.zip`),
    download(engine),
  ]);
  pyodide.FS.writeFile("/lib/numpy.zip", archives[0], { canOwn: true });
  pyodide.FS.writeFile("/lib/engine.zip", archives[1], { canOwn: true });
  return pyodide.runPython(`
import sys
sys.path += ["/lib/engine.zip", "/lib/numpy.zip"]
import start
sys.meta_path.append(start.Extensions("/lib/numpy.zip"))
import numpy
lambda name, send, parameters: start.call(name, send, parameters.to_py())
`);
}

/** @param {unknown} error */
const lastLine = (error) => String(Object(error).message ?? error).trim().split("\n").pop();

self.onmessage = async ({ data }) => {
  try {
    call ??= await start(data);
  } catch (error) {
    return postMessage({ unloaded: lastLine(error) });
  }
  postMessage({ status: "Running…" });
  try {
    const result = call(data.name, (printed) => postMessage({ printed }), data.parameters);
    postMessage({ result });
  } catch (error) {
    postMessage({ crashed: lastLine(error) });
  }
};
