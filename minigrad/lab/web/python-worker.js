// @ts-nocheck
// Runs Pyodide off the page's thread, so that the page can end it at any time.

let call;

async function start({ python, modules, numpy, engine }) {
  const { loadPyodide } = await import(`${python}pyodide${modules}`);
  const { default: createPyodideModule } = await import(`${python}pyodide.asm${modules}`);
  const [pyodide, archive] = await Promise.all([
    loadPyodide({ indexURL: python, createPyodideModule }),
    fetch(engine),
  ]);
  if (!archive.ok) throw new Error(`${engine} gave status ${archive.status}`);
  await pyodide.loadPackage(numpy, { messageCallback() {} });
  pyodide.unpackArchive(await archive.arrayBuffer(), "zip");
  return pyodide.runPython(`
import json
from pkgutil import resolve_name

def call(name, send, parameters):
    function = resolve_name(name if name.startswith("minigrad.") else f"minigrad.lab.in_page:{name}")
    return json.dumps(function(send, *parameters.to_py()))

call
`);
}

const lastLine = (error) => String(error.message ?? error).trim().split("\n").pop();

self.onmessage = async ({ data }) => {
  try {
    call ??= await start(data);
  } catch (error) {
    return postMessage({ unloaded: lastLine(error) });
  }
  postMessage({ status: "Running…" });
  try {
    postMessage({ result: call(data.name, (printed) => postMessage({ printed }), data.parameters) });
  } catch (error) {
    postMessage({ crashed: lastLine(error) });
  }
};
