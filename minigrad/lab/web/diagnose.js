// @ts-nocheck
// Chapter 15's log reader. The file goes to a worker in this browser, and nowhere else.
"use strict";

(() => {
  const { element, download } = minigradDom;
  const MAX_BYTES = 200e6; // less than the command's limit: a tab has less memory
  const STYLE =
    "body{font:15px/1.5 sans-serif;max-width:50rem;margin:2rem auto;padding:0 1rem}img{max-width:100%}" +
    "td,th{text-align:left;vertical-align:top;padding:.4rem;border-top:1px solid #ccc}dt{font-weight:600}" +
    "small{display:block;font-weight:400}caption{text-align:left;font-weight:600}dd{margin:0 0 .4rem}";
  const root = new URL("../", document.currentScript.src);
  const box = document.querySelector(".mg-diagnose");
  const field = (name) => box.querySelector(`[name="${name}"]`);
  const [status, verdict, charts, details] = ["status", "verdict", "charts", "details"].map((name) =>
    box.querySelector(`.mg-${name}`),
  );
  let source; // a file's bytes, or the name of a sample
  let isRead = false;
  let isBusy = false;
  let waiting;
  let drawn = [];

  const python = (name, ...parameters) =>
    minigradPython.call(`minigrad.lab.log_reader.${name}`, parameters, (news) => {
      status.textContent = news.status ?? "";
    });
  const settings = () => [field("threshold").valueAsNumber || 0, field("optimizer").value];

  // A new call would stop Python and lose the log, so only the latest wish waits its turn.
  async function inTurn(job) {
    waiting = job;
    if (isBusy) return;
    isBusy = true;
    while (waiting) {
      const next = waiting;
      waiting = undefined;
      await next().catch((error) => fail(error.message));
    }
    isBusy = false;
    status.textContent = "";
  }

  function fail(message) {
    isRead = false;
    box.dataset.status = "";
    verdict.replaceChildren(element("pre", {}, message));
    details.replaceChildren();
  }

  async function update() {
    if (source === undefined) return;
    const isNew = !isRead;
    if (isNew) {
      isRead = true;
      const names = ["column", "loss", "pattern"].map((name) => field(name).value);
      const { error } = await python("read", source, ...names);
      if (error) return fail(error);
    }
    const report = await python("examine", ...settings());
    if (report.error) return fail(report.error);
    show(report, isNew);
  }

  function table(findings) {
    const said = new Set();
    const rows = findings.map(([level, kind, steps, text, advice, passage, link]) => {
      const what = element("th", { scope: "row" }, kind, element("small", {}, ` ${steps}`));
      const more = element("td", {}, text);
      if (!said.has(kind)) {
        const read = element("a", { href: new URL(link, root), target: "_blank" }, passage);
        more.append(element("p", {}, element("b", {}, "What to do: "), `${advice} `, read));
      }
      said.add(kind);
      return element("tr", { className: `mg-${level}` }, what, more);
    });
    const caption = rows.length > 1 ? `${rows.length} findings, the worst first` : "One finding";
    const all = element("table", {}, element("caption", {}, caption), ...rows);
    return element("div", { className: "mg-findings", tabIndex: 0 }, all);
  }

  function show(report, isNew) {
    box.dataset.status = report.status;
    verdict.replaceChildren(element("h3", {}, report.headline), report.summary);
    if (isNew || drawn.length !== report.charts.length) {
      minigradChart.zoom("steps");
      charts.replaceChildren();
      drawn = report.charts.map(() => new minigradChart.Chart(charts));
    }
    report.charts.forEach((chart, at) => drawn[at].draw(chart));
    if (isNew && report.threshold) centreSlider(report.threshold);
    const rows = report.rows.flatMap(([name, text]) => [element("dt", {}, name), element("dd", {}, text)]);
    details.replaceChildren(...(report.findings.length ? [table(report.findings)] : []), element("dl", {}, ...rows));
  }

  function centreSlider(threshold) {
    const power = Math.log10(threshold);
    Object.assign(field("slider"), { min: Math.round(power) - 3, max: Math.round(power) + 3 });
    field("slider").value = power;
    field("slider").ariaValueText = threshold;
  }

  async function save() {
    if (!isRead) await update();
    // In an img, a picture can hold no script or markup that the page would act on.
    const src = `data:image/svg+xml,${encodeURIComponent(await python("picture", ...settings()))}`;
    const picture = element("img", { src, alt: "The run's curves against the step." });
    const body = verdict.innerHTML + picture.outerHTML + details.innerHTML;
    const head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>Diagnosis</title>';
    const page = `<!doctype html><html lang="en">${head}<style>${STYLE}</style>${body}`;
    download("diagnosis.html", page);
  }

  async function bytesOf(file) {
    if (file.size > MAX_BYTES) throw new Error("The file is over this page's limit of 200 MB. Use the command below.");
    const changed = "The file has changed since you chose it, as a running trainer's log does. Choose it again.";
    return new Uint8Array(await file.arrayBuffer().catch(() => Promise.reject(new Error(changed))));
  }

  // There is one source at a time, so that the form always shows where the report came from.
  async function take(name) {
    const { files, value } = field(name);
    if (!value.trim()) return;
    for (const other of ["log", "pasted", "sample"]) if (other !== name) field(other).value = "";
    try {
      source = name === "sample" ? value : await bytesOf(files?.[0] ?? new Blob([value]));
    } catch (error) {
      source = undefined;
      field(name).value = "";
      return fail(error.message);
    }
    isRead = false;
    inTurn(update);
  }

  box.addEventListener("input", ({ target }) => {
    if (target.name === "slider") {
      target.ariaValueText = field("threshold").value = Number((10 ** target.value).toPrecision(2));
    } else if (target.name === "threshold") {
      const isFine = !target.validity.badInput && !(target.valueAsNumber <= 0);
      if (!isFine) return void (status.textContent = "The threshold must be a positive number.");
      if (target.value) centreSlider(target.valueAsNumber);
    } else if (target.name === "pasted" || target.name === "sample") return take(target.name);
    else if (target.name !== "optimizer") return;
    inTurn(update);
  });
  box.addEventListener("change", ({ target }) => {
    if (target.name === "log") take("log");
    if (!["column", "loss", "pattern"].includes(target.name)) return;
    isRead = false;
    inTurn(update);
  });
  field("log").addEventListener("cancel", () => take("log")); // the same file, which may have grown
  field("save").addEventListener("click", () => inTurn(save));
  // Going back restores the form, but not what was made from it.
  addEventListener("pageshow", ({ persisted }) => {
    if (!persisted) setTimeout(() => ["log", "pasted", "sample"].forEach(take));
  });
})();
