// What a reader's code printed and drew, in a cell or an exercise. All of it is set as text.
"use strict";

/** @typedef {{ panel: any, words: string }} Plot what `minigrad.lab.plot` sends */

globalThis.minigradOutput = (() => {
  const { element } = minigradDom;

  /** @param {HTMLElement} printed a <pre>. The plots go after it. */
  return function outputOf(printed) {
    const plots = element("div", { className: "mg-plots" });
    printed.after(plots);

    function clear() {
      printed.textContent = "";
      printed.hidden = true;
      plots.replaceChildren();
    }

    /** @param {string} text */
    function print(text) {
      printed.hidden = false;
      printed.append(text);
    }

    /** @param {Plot[]} all */
    function draw(all = []) {
      for (const { panel, words } of all) {
        const box = plots.appendChild(element("div"));
        const chart = new minigradChart.Chart(box);
        chart.draw(panel);
        chart.canvas.ariaLabel = `${panel.title || "A plot"}. The arrow keys read its values.`;
        box.append(element("p", { className: "mg-aside" }, words));
      }
    }

    return { clear, print, draw };
  };
})();
