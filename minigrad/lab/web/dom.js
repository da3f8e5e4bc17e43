// What every script does to a page: make an element, and hand the reader a file.
"use strict";

globalThis.minigradDom = (() => {
  /**
   * A child that is a string stays text.
   * @template {keyof HTMLElementTagNameMap} Tag
   * @param {Tag} tag
   * @param {Partial<Omit<HTMLElementTagNameMap[Tag], "style">> & { style?: string }} properties
   * @param {(Node | string)[]} children
   * @returns {HTMLElementTagNameMap[Tag]}
   */
  function element(tag, properties = {}, ...children) {
    const made = document.createElement(tag);
    Object.assign(made, properties).append(...children);
    return made;
  }

  /**
   * @param {string} name
   * @param {BlobPart} content
   */
  function download(name, content) {
    // With a type that it knows, a browser may add a suffix of its own to the name.
    const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
    element("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60e3);
  }

  return { element, download };
})();
