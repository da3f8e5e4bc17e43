// Lets a reader edit and run a chapter's visible cells. Neither Python nor the editor loads until they do.
"use strict";

(() => {
  /**
   * @typedef {{ id: string, code: string, visible: boolean, printed?: string }} Cell
   * @typedef {{ outcome: "ran" | "error" | "halted", text?: string, cell?: number, line?: number | null,
   *   used?: number[], plots?: import("./output.js").Plot[] }} Result
   */
  const work = minigradWork;
  const { element, download } = minigradDom;
  /** @type {{ page: string, cells: Cell[] }} */
  const { page, cells } = JSON.parse(document.querySelector(".mg-cells")?.textContent ?? "");
  const ROUNDING = "This is not quite what the book printed, which is below. The page's Python rounds some sums " +
    "differently, and a chaotic run turns a change in the last digit into a large one.";
  const SLOW = "It needs a long run from an earlier cell, which can take up to a minute…";
  const NOT_KEPT = "This browser would not store your edit. Download it before you leave the page.";

  /** @param {Cell} cell an edit is stored as an exercise's answer is */
  const saved = ({ id, code }) => ({ page, id: `cell-${id}`, starter: code });
  /** @type {(cell: Cell) => string} */
  const codeOf = (cell) => work.ownCode(saved(cell));
  /** @param {Cell} cell */
  const isEdited = (cell) => codeOf(cell) !== cell.code;
  /** @param {...(Node | string)} parts */
  const aside = (...parts) => element("p", { className: "mg-aside" }, ...parts);
  /** @type {(place: number, text: string) => HTMLElement} */
  const linkTo = (place, text) => element("a", { href: `#cell-${cells[place].id}` }, text);
  /** @type {Map<number, (line?: number | null) => void>} */
  const markers = new Map();

  /** @type {(cell: Cell, code: string) => void} */
  function keep(cell, code) {
    if (code === cell.code) work.setNote(saved(cell), "from", null);
    else if (!isEdited(cell)) work.setNote(saved(cell), "from", work.digest(cell.code));
    work.write(saved(cell), /** @type {any} */ ({ code }));
  }

  // The chapter's own notebook. A page that cannot fetch it, as from a file, still has its code.
  async function downloadEdits() {
    const path = page.replace(/\.html$/, ".ipynb");
    const blank = { cell_type: "code", metadata: {}, execution_count: null, outputs: [] };
    const notebook = await fetch(new URL(`_sources/${path}`, work.root)).then((reply) => reply.json()).catch(() => ({
      nbformat: 4,
      nbformat_minor: 5,
      metadata: { kernelspec: { name: "python3", display_name: "Python 3", language: "python" } },
      cells: cells.map(({ id, code }) => ({ ...blank, id, source: code })),
    }));
    for (const cell of cells.filter(isEdited)) {
      const stored = notebook.cells.find((/** @type {Cell} */ { id }) => id === cell.id);
      const edited = { ...blank, id: cell.id, metadata: stored?.metadata ?? {}, source: codeOf(cell) };
      if (stored) Object.assign(stored, edited);
      else notebook.cells.push(edited);
    }
    download(path.replace(/^.*\/(.*)\.ipynb$/, "$1-edited.ipynb"), JSON.stringify(notebook, null, 1));
  }

  /** @param {HTMLElement} box */
  function setUp(box) {
    const place = Number(box.dataset.cell);
    const cell = cells[place];
    const whole = /** @type {HTMLElement} */ (box.parentElement);
    const bar = /** @type {HTMLElement} */ (box.firstElementChild);
    const [run, edit] = box.querySelectorAll("button");
    const [stop, reset, save] = ["Stop", "Reset", "Download edits"]
      .map((label) => bar.appendChild(element("button", { type: "button", hidden: true }, label)));
    const progress = bar.appendChild(element("progress", { hidden: true, ariaLabel: "Earlier code" }));
    const status = bar.appendChild(element("span", { className: "mg-status", role: "status" }));
    const risk = box.appendChild(element("p", { className: "mg-risk", role: "status" }));
    const printed = box.appendChild(element("pre", { className: "mg-printed", tabIndex: 0, hidden: true }));
    const output = minigradOutput(printed);
    const said = box.appendChild(element("div", { className: "mg-verdict", ariaLive: "polite" }));
    const area = element("textarea", { ariaLabel: "The cell's code", spellcheck: false, autocapitalize: "off" });
    /** @type {ReturnType<typeof minigradEditor> | undefined} */
    let editor;
    /** @type {object | undefined} the run whose news is wanted */
    let running;
    /** @type {ReturnType<typeof setTimeout> | undefined} */
    let late;
    whole.id = `cell-${cell.id}`;
    area.setAttribute("autocorrect", "off");
    markers.set(place, (line) => editor?.markLine(line));

    function open() {
      if (editor) return editor;
      box.prepend(element("div", {}, area));
      whole.classList.add("mg-editing");
      edit.hidden = true;
      editor = minigradEditor(area, {
        changed: (code) => keep(cell, code),
        run: () => void start(),
        leave: () => (running ? stop : run).focus(),
      });
      editor.show(codeOf(cell));
      return editor;
    }

    function render() {
      const edited = isEdited(cell);
      if (edited || editor) open().show(codeOf(cell));
      save.hidden = !edited;
      reset.hidden = !edited && !box.dataset.outcome;
      run.disabled = Boolean(running);
      stop.hidden = !running;
      // What the book printed stays in sight, to compare with, unless the same text is above it.
      const repeated = box.dataset.outcome && printed.textContent === cell.printed;
      whole.dataset.stored = repeated ? "repeated" : edited || running || box.dataset.outcome ? "named" : "";
      const outdated = edited && work.note(saved(cell), "from") !== work.digest(cell.code);
      const warning = work.isUnsaved([saved(cell)])
        ? NOT_KEPT
        : outdated
        ? "The book has changed this cell since you edited it. Reset gives the new one."
        : "";
      if (risk.textContent !== warning) risk.textContent = warning; // a screen reader hears each write
    }

    function clear() {
      output.clear();
      said.replaceChildren();
      status.textContent = "";
      progress.hidden = true;
      editor?.markLine();
      delete box.dataset.outcome;
    }

    /** @param {{ status?: string, printed?: string }} message */
    function hear(message) {
      const news = message.printed ? JSON.parse(message.printed) : message;
      if (news.status) status.textContent = news.status;
      if (news.printed) output.print(news.printed);
      if (news.of === undefined) return;
      Object.assign(progress, { max: news.of || 1, value: news.done, hidden: news.done === news.of });
      const words = progress.hidden ? "Running…" : "Running what it needs from earlier cells…";
      if (status.textContent !== words) status.textContent = words;
      clearTimeout(late);
      if (!progress.hidden) late = setTimeout(() => progress.hidden || (status.textContent = SLOW), 4000);
    }

    /** @type {(result: Result, sent: string[]) => HTMLElement[]} */
    function explain({ outcome, text = "", cell: faulty = place, used = [] }, sent) {
      if (outcome === "halted") return [element("p", {}, text)];
      /** @type {HTMLElement[]} */
      const parts = outcome === "error" ? [element("pre", {}, text)] : [];
      const changed = used.filter((other) => sent[other] !== cells[other].code);
      if (faulty !== place && cells[faulty].visible) {
        return [...parts, aside("This cell needs ", linkTo(faulty, "an earlier one"), ", which failed.")];
      }
      for (const other of changed) parts.push(aside("This ran after ", linkTo(other, "a cell that you edited"), "."));
      const isTheBooks = outcome === "ran" && !changed.length && sent[place] === cell.code;
      return isTheBooks && printed.textContent !== cell.printed ? [aside(ROUNDING)] : parts;
    }

    async function start() {
      if (running) return;
      const [mine, hadFocus] = [running = {}, document.activeElement === run];
      const sent = cells.map(codeOf);
      const earlier = cells.slice(0, place).map(({ visible }, i) => ({ code: sent[i], visible }));
      clear();
      render();
      if (hadFocus) stop.focus(); // a disabled button drops the focus
      /** @type {Result} */
      const result = await minigradPython
        .call("minigrad.lab.page.chapter:run", [sent[place], earlier], hear)
        .catch((/** @type {Error} */ error) => ({ outcome: "halted", text: error.message }));
      if (running !== mine) return;
      const wasOnStop = document.activeElement === stop;
      running = undefined;
      progress.hidden = true;
      const isSilent = printed.hidden && !result.plots?.length;
      status.textContent = result.outcome !== "ran" ? "" : isSilent ? "Ran, and printed nothing." : "Ran.";
      output.draw(result.plots);
      said.append(...explain(result, sent));
      box.dataset.outcome = result.outcome;
      render();
      if (wasOnStop) run.focus();
      if (result.cell === place) open();
      if (result.cell !== undefined && sent[result.cell] === codeOf(cells[result.cell])) {
        markers.get(result.cell)?.(result.line);
      }
    }

    run.onclick = start;
    stop.onclick = () => minigradPython.stop();
    save.onclick = downloadEdits;
    edit.onclick = () => {
      open();
      area.setSelectionRange(0, 0);
      area.focus({ preventScroll: true });
    };
    reset.onclick = () => {
      if (isEdited(cell) && !confirm("Replace your edit with the book's code?")) return;
      if (running) minigradPython.stop();
      running = undefined;
      clear();
      keep(cell, cell.code);
      run.focus();
    };
    work.onChange(render);
    render();
  }

  for (const box of document.querySelectorAll(".mg-cell")) setUp(/** @type {HTMLElement} */ (box));
  addEventListener("beforeunload", (event) => work.isUnsaved(cells.map(saved)) && event.preventDefault());
})();
