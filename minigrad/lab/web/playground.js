// @ts-nocheck
// The playground's form and buttons. The training is in minigrad/lab/playground.
"use strict";

(() => {
  const { element, download } = minigradDom;
  const { number } = minigradPaint;
  const KEPT = 4; // earlier runs
  const box = document.querySelector(".mg-playground");
  const part = (selector) => box.querySelector(selector);
  const button = (name) => part(`[data-do="${name}"]`);
  const { settings, needs, limits, presets, colors, example } = JSON.parse(part("script").textContent);
  const drawCharts = minigradRunCharts(part(".mg-charts"), colors);
  const [area, status] = [part("textarea"), part(".mg-status")];
  const defaults = Object.fromEntries(Object.entries(settings).map(([name, one]) => [name, one.default]));

  let setup = { setting: defaults, changes: [], text: "" }; // all that the address holds
  let runs = [{ ...example, name: "Example", color: colors[1], setup }];
  let run; // the one under way, which is the last of `runs` once it has taken a step
  let wishes = []; // changes that have no step yet, because Python is in the middle of some
  let [stepsWanted, busy, made, addressTimer] = [0, false, 0];

  const ask = (name, parameters) =>
    minigradPython.ask(`minigrad.lab.playground.page:${name}`, parameters, (news) => say(news.status));
  const taken = () => run?.columns?.step.length ?? 0;
  const applies = (name, setting) => !needs[name] || needs[name][1].includes(setting[needs[name][0]]);
  const readsText = ({ model, task }) => model === "RNN" || (model === "transformer" && task === "text");

  function say(text, failed = false) {
    status.textContent = text;
    status.classList.toggle("mg-failed", failed);
  }

  // Showing

  function summary({ setup: { setting, changes, text }, columns, dead }) {
    const always = ["optimizer", "rate", "clip", "threshold"];
    const words = Object.keys(settings)
      .filter((name) => name !== "model" && applies(name, setting))
      .filter((name) => always.includes(name) || setting[name] !== defaults[name])
      .map((name) => `${settings[name].label.replace(/ \(.*/, "")} ${setting[name]}`);
    if (text && readsText(setting)) words.push("your text");
    if (changes.length) words.push("changed on the way");
    const ending = dead ? `Dead at step ${columns.step.at(-1)}` : `Loss ${number(columns.loss.at(-1))}`;
    return `${words.join(", ")}. ${ending}.`;
  }

  function showRuns() {
    const shown = runs.filter((one) => one.setup.setting.model === setup.setting.model);
    drawCharts(shown);
    part(".mg-runs").replaceChildren(...shown.map((one) => {
      const swatch = element("i", { className: "mg-swatch", style: `background: ${one.color}` });
      const remove = element("button", { type: "button", ariaLabel: `Remove ${one.name}`, hidden: one === run }, "✕");
      remove.onclick = () => {
        runs = runs.filter((other) => other !== one);
        showRuns();
        button("start").focus();
      };
      return element("li", {}, element("span", {}, swatch, element("b", {}, one.name), `: ${summary(one)}`), remove);
    }));
    box.dataset.steps = taken();
  }

  function showForm() {
    for (const [name, { row, show }] of Object.entries(rows)) {
      const past = [...setup.changes.filter(([step]) => step <= taken()), ...wishes];
      const value = past.findLast(([, what]) => what === name)?.[2] ?? setup.setting[name];
      if (row.dataset.shown !== `${value}` || !row.contains(document.activeElement)) show(value);
      row.dataset.shown = value;
      row.hidden = !applies(name, setup.setting);
    }
    area.parentElement.hidden = !readsText(setup.setting);
    const told = setup.changes.map(([step, what, value]) => `${what === "bad" ? "a bad batch" : `${what} ${value}`} at step ${step}`);
    part(".mg-changes").hidden = !told.length;
    part(".mg-changes span").textContent = `Changes on the way: ${told.length > 6 ? "…, " : ""}${told.slice(-6).join(", ")}.`;
    button("start").textContent = stepsWanted > 1 ? "Pause" : taken() && !run.over ? "Go on" : "Start";
    button("log").disabled = button("script").disabled = !taken();
    button("bad").disabled = Boolean(run?.over);
    status.ariaLive = stepsWanted > 1 ? "off" : "polite";
    box.dataset.state = run?.dead ? "dead" : run?.over ? "over" : busy ? "running" : "paused";
  }

  function writeAddress() {
    clearTimeout(addressTimer);
    history.replaceState(null, "", minigradAddress.write(setup));
  }

  function change(parts) {
    setup = { ...setup, ...parts };
    if (run) run.setup = setup;
    clearTimeout(addressTimer);
    addressTimer = setTimeout(writeAddress, 350); // Safari allows only a few changes a second
  }

  // Running

  function reset(parts = {}) {
    [run, stepsWanted, wishes] = [undefined, 0, []];
    change(parts);
    say("Press Start.");
    minigradChart.zoom("playground");
    showForm();
    showRuns();
  }

  function dateWishes() {
    if (!wishes.length) return;
    const dated = new Map(wishes.splice(0).map(([, what, ...value]) => [what, [taken(), what, ...value]]));
    const others = setup.changes.filter(([step, what]) => step !== taken() || !dated.has(what));
    const changes = [...others, ...dated.values()].sort((a, b) => a[0] - b[0]);
    if (changes.length <= minigradAddress.MAX_CHANGES) change({ changes });
  }

  function wish(what, ...value) {
    wishes.push([undefined, what, ...value]);
    if (!busy) dateWishes();
    showForm();
  }

  function begin() {
    runs = runs.filter((one) => one.name !== "Example").slice(-KEPT);
    const { clip, constraint } = setup.setting;
    const order = clip !== "none" ? [1, 2, 5, 3, 4] : constraint !== "none" ? [2, 5, 3, 4, 1] : [0, 4, 3, 2, 5];
    const color = order.map((i) => colors[i]).find((one) => !runs.some((other) => other.color === one));
    runs.push(Object.assign(run, { name: `Run ${++made}`, color }));
  }

  function record({ columns, ...news }) {
    if (!run.columns) begin();
    const joined = Object.entries(columns).map(([name, values]) => [name, [...(run.columns?.[name] ?? []), ...values]]);
    Object.assign(run, news, { columns: Object.fromEntries(joined) });
    stepsWanted = run.over ? 0 : Math.max(stepsWanted - columns.step.length, 0);
    const [step, loss, norm] = ["step", "loss", "grad_norm"].map((name) => columns[name].at(-1));
    if (run.dead) say(`This run died at step ${step}: its gradient or update was not finite.`, true);
    else say(`${run.over ? "Finished. " : ""}Step ${step}: loss ${number(loss)}, raw norm ${number(norm)}.`);
  }

  async function train(steps) {
    if (run?.over) reset();
    run ??= { setup };
    stepsWanted = steps;
    if (busy) return showForm();
    busy = true;
    while (stepsWanted) {
      dateWishes();
      showForm();
      const [mine, text] = [run, readsText(setup.setting) ? setup.text : ""];
      const news = await ask("advance", [{ ...setup, text }, taken(), Math.min(stepsWanted, 20)])
        .catch((error) => ({ error: error.message }));
      if (mine !== run) continue;
      if (news.error) {
        stepsWanted = 0;
        say(news.error, true);
      } else record(news);
      showRuns();
    }
    busy = false;
    dateWishes();
    showForm();
  }

  async function save(kind, name) {
    const files = await ask("files", []).catch((error) => ({ error: error.message }));
    if (files.error) return say(files.error, true);
    download(name, files[kind]);
  }

  // Choosing

  function explain(preset) {
    for (const one of part(".mg-presets").children) one.ariaPressed = one.textContent === preset?.name;
    const link = preset && document.querySelector(`nav a[href^="${String(preset.chapter).padStart(2, "0")}-"]`);
    const chapter = link ? [" See ", element("a", { href: link.href }, `chapter ${preset.chapter}`), "."] : [];
    part(".mg-watch").replaceChildren(preset?.watch ?? "Each failure is followed by its cures. Try them in order.", ...chapter);
  }

  function choose(name, value) {
    rows[name].show(value);
    const underWay = run && !run.over && (busy || taken());
    if (underWay && ["rate", "threshold"].includes(name)) return wish(name, value);
    explain();
    reset({ setting: { ...setup.setting, [name]: value } });
  }

  function readAddress() {
    if (!location.hash.includes("=")) return; // a heading
    const read = minigradAddress.read(location.hash, settings, limits[1]);
    area.value = read.setup.text;
    explain();
    reset({ ...read.setup, text: area.value });
    if (read.mended.length) say(`The link had unusable values for ${read.mended.join(", ")}. They were replaced or left out.`, true);
  }

  const rows = {};
  for (const group of box.querySelectorAll("[data-settings]")) {
    for (const name of group.dataset.settings.split(" ")) {
      rows[name] = minigradControls.control(settings[name], (value) => choose(name, value), true);
      group.append(rows[name].row);
    }
  }
  part(".mg-presets").append(...presets.map((preset) => element("button", {
    type: "button",
    onclick() {
      area.value = "";
      explain(preset);
      reset({ setting: { ...defaults, ...preset.setting }, changes: preset.changes, text: "" });
      train(Infinity);
    },
  }, preset.name)));
  area.previousElementSibling.append(` (${limits[0]} to ${limits[1].toLocaleString("en")} characters)`);
  area.oninput = () => {
    const text = area.value.toWellFormed();
    const tooLong = [...text].length > limits[1];
    explain();
    reset({ text: tooLong ? [...text].slice(0, limits[1]).join("") : text });
    if (!tooLong) return;
    area.value = setup.text;
    say(`Only the first ${limits[1].toLocaleString("en")} characters of your text were kept.`, true);
  };

  button("start").onclick = () => train(stepsWanted > 1 ? 0 : Infinity);
  button("step").onclick = () => train(1);
  button("reset").onclick = () => reset();
  button("bad").onclick = () => wish("bad");
  button("forget").onclick = () => reset({ changes: [] });
  button("log").onclick = () => save("log", "playground-log.csv");
  button("script").onclick = () => save("script", "playground_run.py");
  button("link").onclick = async () => {
    writeAddress();
    try {
      await navigator.clipboard.writeText(location.href);
      say("The link is copied.");
    } catch {
      say("Copy the link from your browser's address bar.");
    }
  };
  addEventListener("hashchange", readAddress);

  explain();
  say("Press Start. The charts show a run of this set-up.");
  showForm();
  showRuns();
  readAddress();
})();
