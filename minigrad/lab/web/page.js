// @ts-nocheck
// Repairs to the theme's pages.
(() => {
  "use strict";

  // Without this, some servers and browsers show a notebook's JSON in a new tab.
  for (const link of document.querySelectorAll("a.btn-download-source-button")) {
    link.download = "";
    link.removeAttribute("target");
  }

  // The references are a list, but a screen reader finds no items in it under their old role.
  for (const entry of document.querySelectorAll("[role=doc-biblioentry]")) entry.role = "listitem";

  // The keyboard must reach whatever scrolls sideways. The theme sees to code and tables, but
  // misses formulas, and anything that was folded away when the page loaded.
  const observer = new ResizeObserver((entries) => {
    for (const { target } of entries) {
      if (target.scrollWidth > target.clientWidth) target.tabIndex = 0;
      else target.removeAttribute("tabindex");
    }
  });
  const boxes = "article :is(pre, div.math, div.math mjx-container, .pst-scrollable-table-container)";
  addEventListener("load", async () => {
    await window.MathJax?.startup?.promise;
    for (const box of document.querySelectorAll(boxes)) observer.observe(box);
  });
})();
