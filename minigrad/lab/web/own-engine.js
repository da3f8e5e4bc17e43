// @ts-nocheck
// Chapter 20: hands the reader's steps to the live figure, and downloads them as one file.
"use strict";

(() => {
  const box = document.querySelector(".mg-own-engine");
  const TAKEN = "# The reference was taken for this step.\n"; // grading looks for this
  const figure = () => document.querySelector("mg-live");
  const steps = () => minigradWork.steps(20);
  const given = () => JSON.stringify({ steps: steps().map(({ number, code }) => [number, code]) });
  const list = (some) => new Intl.ListFormat("en-GB").format(some.map(({ number }) => number));
  let drawnFrom; // the steps that trained what the figure shows

  box.innerHTML = `<div class="mg-buttons">
    <button type="button" data-do="check">Train my engine</button>
    <button type="button">Stop</button>
    <button type="button">Download my engine</button>
    </div><p class="mg-status"></p><p role="status"></p>`;
  const [train, stop, download] = box.querySelectorAll("button");
  const [progress, note] = box.querySelectorAll("p");

  function showProgress() {
    const all = steps();
    const taken = all.filter(({ status }) => status === "reference");
    const open = all.filter(({ status }) => status !== "passed" && status !== "reference");
    progress.textContent = [
      open.length === all.length && "No step has passed its check yet.",
      open.length && open.length < all.length && `Still to pass: ${list(open)}.`,
      !open.length && "Every step is ready.",
      taken.length && `The reference stands in for ${list(taken)}.`,
      drawnFrom && figure().setting.engine === "yours" && drawnFrom !== given() && "Your code has changed since the figure was drawn.",
    ].filter(Boolean).join(" ");
  }

  // On a book's first build, the figure arrives after the page.
  function connect() {
    const view = figure();
    train.disabled = stop.disabled = !view;
    if (!view) return;
    view.ask = async (request, listen) => {
      const yours = request.setting?.engine === "yours" && given();
      const reply = await Object.getPrototypeOf(view).ask.call(view, { ...request, ...(yours && { given: yours }) }, listen);
      if (reply.scene) {
        drawnFrom = yours;
        showProgress();
      }
      return reply;
    };
    view.parentElement.addEventListener("mg-change", showProgress);
    const follow = () => (stop.disabled = view.dataset.state !== "working");
    new MutationObserver(follow).observe(view, { attributeFilter: ["data-state"] });
    follow();
  }

  train.onclick = () => {
    const view = figure();
    view.move({ engine: "yours", attempt: view.setting.attempt + 1 });
    view.scrollIntoView({ block: "nearest" });
  };
  stop.onclick = () => {
    minigradPython.stop();
    train.focus(); // a disabled button drops the focus
  };
  download.onclick = async () => {
    const parts = steps().map(({ number, code, reference }) => [number, (reference ? TAKEN : "") + code]);
    try {
      const listen = (news) => (note.textContent = news.status);
      const file = await minigradPython.ask("minigrad.lab.own_engine.steps:file_for_page", [parts], listen);
      if (file.text) minigradDom.download(file.name, file.text);
      note.textContent = file.note;
    } catch (error) {
      note.textContent = error.message;
    }
  };

  document.addEventListener("mg-ready", ({ target }) => target.querySelector("mg-live") && connect(), true);
  minigradWork.onChange(showProgress);
  connect();
  showProgress();
})();
