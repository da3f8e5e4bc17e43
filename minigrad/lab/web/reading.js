// @ts-nocheck
// Three aids to reading: a question that waits for an answer, terms that explain themselves, and
// a page that prints as a handout.
(() => {
  "use strict";

  const { element } = minigradDom;

  // A question's choices are a list of "(a) ...", and its answer opens with the right letter.
  for (const box of document.querySelectorAll(".predict")) {
    const letter = (part) => part?.textContent.trim().match(/^\(([a-z])\)/)?.[1];
    const answer = box.querySelector("details");
    const right = letter(answer?.querySelector("p strong"));
    const items = [...box.querySelectorAll(":scope > ul > li")].filter(letter);
    if (!right || !items.some((item) => letter(item) === right)) continue;

    const verdict = element("p", { className: "mg-guess", role: "status" });
    answer.before(verdict);
    answer.classList.add("mg-withheld");
    items[0].parentElement.classList.add("mg-choices");
    const buttons = items.map((item) => {
      const button = element("button", { type: "button", ariaPressed: "false" });
      button.append(...(item.firstElementChild ?? item).childNodes);
      item.replaceChildren(button);
      button.addEventListener("click", () => {
        for (const other of buttons) {
          other.ariaPressed = other === button;
          other.classList.toggle("mg-right", letter(other) === right);
        }
        verdict.textContent = letter(button) === right ? "✓ Yes." : `✗ It is (${right}). Here is why.`;
        answer.classList.remove("mg-withheld");
        answer.open = true;
      });
      return button;
    });
  }

  // A term shows its definition on hover or focus. On a touch screen, a second tap follows it.
  const tip = element("div", { id: "mg-definition", role: "tooltip", hidden: true });
  const terms = document.querySelectorAll("a.mg-term");
  if (terms.length) document.querySelector("main").append(tip);
  let leaving;
  const hide = () => (tip.hidden = true);
  const hideSoon = () => (leaving = setTimeout(hide, 200)); // time to move on to the tip itself
  for (const term of terms) {
    const meaning = term.title;
    term.removeAttribute("title");
    term.ariaDescription = meaning;
    const show = () => {
      clearTimeout(leaving);
      Object.assign(tip, { textContent: meaning, hidden: false, term });
      window.MathJax?.typesetPromise?.([tip]);
      const { left, top, bottom } = term.getBoundingClientRect();
      const below = bottom + tip.offsetHeight + 8 < innerHeight;
      tip.style.left = `${Math.max(8, Math.min(left, innerWidth - tip.offsetWidth - 16))}px`;
      tip.style.top = `${below ? bottom + 4 : top - tip.offsetHeight - 4}px`;
    };
    let firstTap = false;
    term.addEventListener("pointerdown", (event) => {
      firstTap = event.pointerType === "touch" && (tip.hidden || tip.term !== term);
    });
    term.addEventListener("click", (event) => {
      if (firstTap) event.preventDefault();
      if (firstTap) show();
      firstTap = false;
    });
    term.addEventListener("pointerenter", (event) => event.pointerType === "touch" || show());
    term.addEventListener("pointerleave", (event) => event.pointerType === "touch" || hideSoon());
    term.addEventListener("focus", show);
    term.addEventListener("blur", hide);
  }
  tip.addEventListener("pointerenter", () => clearTimeout(leaving));
  tip.addEventListener("pointerleave", hideSoon);
  addEventListener("scroll", hide, { passive: true });
  addEventListener("keydown", (event) => event.key === "Escape" && hide());

  // Paper is light, and cannot be unfolded. Hints and solutions stay as the reader left them.
  let restore;
  function forPaper(printing) {
    if (!printing) return (restore = restore?.());
    if (restore) return;
    const { dataset } = document.documentElement;
    const theme = dataset.theme;
    const folds = [...document.querySelectorAll("details.sd-dropdown:not([open], .exercise *)")];
    // An editor keeps the height that it had on the screen, and cannot go on to another page.
    const copies = [...document.querySelectorAll("article textarea:not(.CodeMirror *)")]
      .filter((area) => area.value)
      .map((area) => area.parentElement.insertBefore(element("pre", {}, area.value), area));
    dataset.theme = "light";
    for (const fold of folds) fold.open = true;
    for (const image of document.images) image.loading = "eager";
    restore = () => {
      dataset.theme = theme;
      for (const fold of folds) fold.open = false;
      for (const copy of copies) copy.remove();
    };
  }
  addEventListener("beforeprint", () => forPaper(true));
  addEventListener("afterprint", () => forPaper(false));
  matchMedia("print").addEventListener("change", (event) => forPaper(event.matches));
})();
