// @ts-nocheck
// A text area that becomes a code editor once CodeMirror has loaded, and stays if it cannot.
"use strict";

globalThis.minigradEditor = (() => {
  const { element } = minigradDom;
  const INDENTING = { Tab: "indentMore", "Shift-Tab": "indentLess" };
  let loaded;

  function load() {
    loaded ??= minigradPython.address("editor").then(async (folder) => {
      if (!folder) throw new Error("The editor was not fetched.");
      await Promise.all([
        minigradPython.load("link", { rel: "stylesheet", href: `${folder}lib/codemirror.css` }),
        minigradPython.load("script", { src: `${folder}lib/codemirror.js` }),
      ]);
      await minigradPython.load("script", { src: `${folder}mode/python/python.js` });
    });
    return loaded;
  }

  // `changed(code)` hears what the student types. `run` and `leave` answer Shift+Enter and Escape.
  /**
   * @param {HTMLTextAreaElement} area
   * @param {{ changed: (code: string) => void, run: () => void, leave: () => void }} handlers
   */
  return function editorOf(area, { changed, run, leave }) {
    const keys = element("p", { className: "mg-keys" });
    let editor, marked, faulty;
    area.parentElement.classList.add("mg-editor");

    // Tab indents only for someone who is editing. Anyone else is on their way through the page.
    function setEditing(now) {
      editor.removeKeyMap(INDENTING);
      if (now) editor.addKeyMap(INDENTING);
      keys.textContent = now ? "Esc leaves the editor · Shift+Enter runs" : "Tab moves on until you type";
    }

    /** @param {number | null} [line] */
    function markLine(line) {
      faulty = line; // the editor may be on its way
      if (marked) editor.removeLineClass(marked, "background", "mg-faulty");
      marked = line && editor?.addLineClass(line - 1, "background", "mg-faulty");
    }

    async function upgrade() {
      try {
        await load();
      } catch {
        return;
      }
      if (editor) return;
      const [focused, cursor] = [document.activeElement === area, area.selectionStart];
      editor = CodeMirror.fromTextArea(area, {
        mode: "python",
        theme: "minigrad",
        lineNumbers: true,
        lineWrapping: true,
        indentUnit: 4,
        viewportMargin: Infinity,
        screenReaderLabel: `${area.ariaLabel}. Escape leaves the editor.`,
        extraKeys: { Tab: false, "Shift-Tab": false, Esc: leave, "Shift-Enter": run },
      });
      editor.getWrapperElement().after(keys);
      setEditing(false);
      markLine(faulty);
      editor.on("change", (_, { origin }) => {
        editor.save();
        markLine();
        if (origin !== "setValue") changed(area.value);
      });
      editor.on("mousedown", () => setEditing(true));
      editor.on("cursorActivity", () => editor.hasFocus() && setEditing(true));
      editor.on("blur", () => document.hasFocus() && setEditing(false)); // not for another window
      if (focused) {
        editor.setCursor(editor.posFromIndex(cursor));
        editor.focus();
      }
    }

    function show(code) {
      if (code === area.value) return;
      area.value = code;
      area.rows = code.split("\n").length; // so the page does not jump when the editor arrives
      const cursor = editor?.getCursor();
      editor?.operation(() => {
        editor.setValue(code);
        editor.setCursor(cursor, null, { scroll: false });
      });
    }

    area.addEventListener("input", () => changed(area.value));
    area.addEventListener("focus", upgrade);
    new IntersectionObserver(([entry]) => entry.isIntersecting && upgrade()).observe(area.parentElement);

    return { show, markLine };
  };
})();
