// Finds the answers in a notebook, by the rules of course/submissions.py.
// tests/data/found-answers.json holds the two to the same cases.
"use strict";

/**
 * A cell that the student added has no name.
 * @typedef {{ name: string, source: string, isCode: boolean, passed: string | null }} Cell
 */

globalThis.minigradWorkbook = (() => {
  const CELL_NAME = /^exercise-\d+-\d+-(answer|check)$/;
  const MARKER = /^# Exercise (\d+)\.(\d+): (your answer|run this to check it)[ \t]*(?:\n|$)/m;
  const FENCE = /^```\w*[ \t]*(?:\n|$)/gm;

  /**
   * The cells that can hold an answer, named by their metadata or, failing that, by their marker.
   * Throws for what is not a notebook.
   * @param {string} text
   * @returns {Cell[]}
   */
  function cells(text) {
    /** @type {{ cell_type: string, source: string | string[], metadata?: any }[]} */
    const all = JSON.parse(text).cells;
    return all.flatMap(({ cell_type: type, source: lines, metadata }) => {
      const source = (Array.isArray(lines) ? lines.join("") : lines).replace(/\r\n?/g, "\n");
      const [label, marker] = [String(metadata?.nbgrader?.grade_id || ""), source.match(MARKER)];
      const role = marker?.[3] === "your answer" ? "answer" : "check";
      const name = marker && !CELL_NAME.test(label) ? `exercise-${Number(marker[1])}-${marker[2]}-${role}` : label;
      const isCode = type === "code"; // one key in Jupyter turns an answer into Markdown
      if (!isCode && !CELL_NAME.test(name)) return [];
      const passed = typeof metadata?.minigrad?.passed === "string" ? metadata.minigrad.passed : null;
      return { name, source: isCode ? source : source.replace(FENCE, ""), isCode, passed };
    });
  }

  /** @param {string} source */
  const codeIn = (source) => source.replace(/^\s*#.*/gm, "").trim().split(/\s+/).join(" ");

  /**
   * The cells of one answer, in the order in which to run them.
   * @param {Cell[]} all
   * @param {{ id: string, starter: string }} exercise
   */
  function answer(all, { id, starter }) {
    const name = `${id}-answer`;
    /** @param {Cell} cell */
    const isTouched = (cell) => !["", codeIn(starter)].includes(codeIn(cell.source));
    /** @param {Cell} cell */
    const isAttempt = (cell) => cell.name === name && isTouched(cell);
    const [first, last] = [all.findIndex((c) => c.name === name), all.findLastIndex((c) => c.name === name)];
    if (first < 0) return [];
    // Cells without a name that touch the answer are the student's own helpers.
    let [start, end] = [first, last + 1];
    while (start && !all[start - 1].name) start--;
    while (end < all.length && !all[end].name) end++;
    if (all[end]?.name !== `${id}-check`) end = last + 1;
    let own = all.slice(start, end).filter((cell) => ["", name].includes(cell.name));
    if (own.some((cell) => cell.isCode && isAttempt(cell))) own = own.filter((cell) => cell.isCode);

    // A starter must not replace the work above it. If it is the only copy, the work may need it.
    const work = own.findIndex(isTouched);
    const below = own.filter((cell, i) => work >= 0 && i > work && codeIn(cell.source) && !isTouched(cell));
    return [...(own.some(isAttempt) ? [] : below), ...own.filter((cell) => !below.includes(cell))];
  }

  /**
   * Those cells as one piece of code.
   * @param {Cell[]} parts
   */
  const joined = (parts) =>
    parts.map(({ source }) => source.replace(MARKER, "")).filter((code) => code.trim()).join("\n\n");

  return { cells, answer, joined };
})();
